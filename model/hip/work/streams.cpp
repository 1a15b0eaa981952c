#include "model/hip/work/streams.hpp"

#include <algorithm>
#include <array>
#include <set>
#include <utility>

#include "model/hip/call.hpp"
#include "model/hip/work/shared_event.hpp"

namespace wavecheck::hip {

StreamHandle Streams::create(bool blocking, int priority, std::vector<u32> compute_unit_mask) {
  const u64 number = hip_.new_handle();
  streams_[StreamHandle{number}] = {
      {blocking ? Timeline::Kind::blocking : Timeline::Kind::non_blocking, hip_.call.device,
       number},
      priority,
      std::move(compute_unit_mask)};
  return StreamHandle{number};
}

void Streams::destroy(StreamHandle handle) {
  require(handle > StreamHandle::per_thread, Error::invalid_handle,
          "a default stream cannot be destroyed");
  const Stream stream = (*this)[handle];
  if (const auto& capture = stream.frontier.capture; capture && capture->origin == handle) {
    for (auto& [other, member] : streams_)
      if (member.frontier.capture == capture) member.frontier = {};
    std::erase(captures_, capture);
  }
  streams_.erase(handle);
  if (!hip_.has_device()) return;
  hip_.queue.wait_for(hip_.queue.graph().last_of(stream.timeline));
  hip_.queue.graph().forget(stream.timeline);
}

void Streams::clear(u32 device) {
  std::erase_if(streams_,
                [&](const auto& entry) { return entry.second.timeline.device == device; });
  std::erase_if(captures_,
                [&](const auto& capture) { return !streams_.contains(capture->origin); });
  for (auto& [handle, stream] : streams_)
    if (!is_capturing(stream.frontier)) stream.frontier = {};
}

StreamHandle Streams::resolve(StreamHandle handle) {
  if (handle == StreamHandle::null && hip_.call.null_stream_is_per_thread)
    handle = StreamHandle::per_thread;
  if (handle != StreamHandle::per_thread)
    return handle == StreamHandle::legacy ? StreamHandle::null : handle;
  thread_local std::array<StreamHandle, spool::kMaxDevices> of_thread{};
  StreamHandle& own = of_thread[hip_.call.device];
  if (!streams_.contains(own)) own = create(true, 0);
  return own;
}

void Streams::require_alive(StreamHandle handle, Error otherwise) const {
  require(handle <= StreamHandle::per_thread || streams_.contains(handle), otherwise,
          "the stream has been destroyed, or was never created");
}

Stream& Streams::operator[](StreamHandle handle) {
  require_alive(handle);
  handle = resolve(handle);
  if (handle != StreamHandle::null) return streams_.at(handle);
  Stream& null = null_streams_[hip_.call.device];
  null.timeline.device = hip_.call.device;
  return null;
}

void Streams::spoil(Capture& capture, Error error, const char* reason) {
  capture.invalidated = true;
  throw Failure{error, reason};
}

Timeline Streams::uncaptured(StreamHandle handle) {
  const Stream& stream = (*this)[handle];
  if (captures_.empty()) return stream.timeline;
  if (stream.is_captured()) {
    spoil(*stream.frontier.capture, Error::capture_unsupported,
          "this cannot be done to a stream that is being captured");
  }
  if (Capture* capture = stream.is_null() ? blocking_capture() : nullptr) {
    spoil(*capture, Error::capture_implicit,
          "the null stream would wait for a stream that is being captured");
  }
  return stream.timeline;
}

Capture* Streams::blocking_capture() const {
  for (const auto& capture : captures_) {
    const Timeline& origin = streams_.at(capture->origin).timeline;
    if (origin.is_blocking() && origin.device == hip_.call.device) return capture.get();
  }
  return nullptr;
}

Ticket Streams::awaited(StreamHandle handle) {
  const Timeline timeline = uncaptured(handle);
  runtime::WorkGraph& graph = hip_.queue.graph();
  return abi_major() == 5 || timeline.kind == Timeline::Kind::null
             ? graph.all_before_next_of(timeline)
             : graph.last_of(timeline);
}

void Streams::submit(StreamHandle handle, Work work) {
  if ((*this)[handle].is_captured()) return capture(handle, action_of(std::move(work)));
  hip_.queue.submit(uncaptured(handle), std::move(work));
}

void Streams::capture(StreamHandle handle, Action action) {
  Frontier& frontier = (*this)[handle].frontier;
  probe(!frontier.capture->invalidated, Answer::capture_failed);
  frontier.nodes = {hip_.graphs.add(frontier.capture->graph, std::move(action), frontier.nodes)};
}

void Streams::record(EventHandle event, StreamHandle handle) {
  Event& recorded = hip_.event(event);
  const Stream& stream = (*this)[handle];
  Ticket ticket;
  if (!stream.is_captured()) {
    require(recorded.device == stream.timeline.device, Error::invalid_handle,
            "the event was created on another device than the stream");
    ticket = hip_.queue.graph().submit(uncaptured(handle),
                                       recorded.shared ? recorded.shared->record() : nullptr);
  }
  recorded.ticket = std::move(ticket);
  recorded.frontier = stream.frontier;
}

Ticket Streams::latest_recording(Event& event) {
  if (std::unique_ptr<runtime::Task> wait = event.shared ? event.shared->await_others() : nullptr)
    event.ticket = hip_.queue.graph().submit(
        {.kind = Timeline::Kind::branch, .key = hip_.new_handle()}, std::move(wait));
  return event.ticket;
}

void Streams::wait_for(EventHandle event, StreamHandle handle) {
  Event& awaited = hip_.event(event);
  latest_recording(awaited);
  Stream& stream = (*this)[handle];
  Frontier& own = stream.frontier;
  if (!is_capturing(awaited.frontier)) {
    // Work that has ended is before every launch of a graph anyway.
    if (awaited.ticket == nullptr || (own.capture != nullptr && awaited.ticket->is_done)) return;
    if (own.capture != nullptr)
      spoil(*own.capture, Error::capture_isolation, "the event is not of this stream's capture");
    hip_.queue.mark(uncaptured(handle), {awaited.ticket});
    return;
  }
  const std::shared_ptr<Capture>& capture = awaited.frontier.capture;
  if (stream.is_null())
    spoil(*capture, Error::capture_implicit, "the null stream cannot join a capture");
  if (own.capture != nullptr && own.capture != capture)
    spoil(*own.capture, Error::capture_merge, "the event is of another capture");
  own.capture = capture;
  for (const NodeHandle node : awaited.frontier.nodes)
    if (std::ranges::find(own.nodes, node) == own.nodes.end()) own.nodes.push_back(node);
}

void Streams::begin_capture(StreamHandle handle, CaptureMode mode, GraphHandle graph,
                            Nodes dependencies) {
  Stream& stream = (*this)[handle];
  require(mode <= CaptureMode::relaxed, "the mode of capture is unknown");
  if (stream.is_null())
    throw Failure{Error::capture_unsupported, "the null stream cannot be captured"};
  require(!stream.is_captured(), Error::illegal_state, "the stream is being captured already");
  const bool owns_graph = graph == GraphHandle{};
  captures_.push_back(std::make_shared<Capture>(
      Capture{hip_.new_handle(), owns_graph ? hip_.graphs.create() : graph, owns_graph,
              resolve(handle), mode, std::this_thread::get_id()}));
  stream.frontier = {captures_.back(), std::move(dependencies)};
}

GraphHandle Streams::end_capture(StreamHandle handle) {
  const Frontier last = (*this)[handle].frontier;
  require(last.capture != nullptr, Error::illegal_state, "the stream is not being captured");
  const Capture& capture = *last.capture;
  require(capture.origin == resolve(handle), Error::capture_unmatched,
          "the capture began in another stream");
  require(capture.mode == CaptureMode::relaxed || capture.thread == std::this_thread::get_id(),
          Error::capture_wrong_thread, "the capture began in another thread");

  // The work of each stream that joined must lead to the end of the first.
  const Graph& graph = hip_.graphs.graph(capture.graph);
  std::set<NodeHandle> joined;
  for (Nodes open = last.nodes; !open.empty();) {
    const auto node = graph.nodes.find(open.back());
    open.pop_back();
    if (node == graph.nodes.end() || !joined.insert(node->first).second) continue;
    open.insert(open.end(), node->second.dependencies.begin(), node->second.dependencies.end());
  }
  bool all_joined = true;
  for (auto& [other, member] : streams_) {
    if (member.frontier.capture != last.capture) continue;
    for (const NodeHandle node : std::exchange(member.frontier, {}).nodes)
      all_joined = all_joined && joined.contains(node);
  }
  std::erase(captures_, last.capture);

  if (all_joined && !capture.invalidated) return capture.graph;
  if (capture.owns_graph) hip_.graphs.destroy(capture.graph);
  probe(!capture.invalidated, Answer::capture_failed);
  throw Failure{Error::capture_unjoined, "a stream that joined the capture was not waited for"};
}

bool Streams::is_capturing(const Frontier& frontier) const {
  return std::ranges::find(captures_, frontier.capture) != captures_.end();
}

void Streams::require_no_capture() {
  const CaptureMode mode = thread_capture_mode();
  for (const auto& capture : captures_) {
    if (mode == CaptureMode::relaxed || capture->mode == CaptureMode::relaxed) continue;
    if (capture->thread == std::this_thread::get_id() ||
        (mode == CaptureMode::global && capture->mode == CaptureMode::global))
      spoil(*capture, Error::capture_unsupported, "this cannot be done while a stream is captured");
  }
}

CaptureMode& Streams::thread_capture_mode() {
  thread_local CaptureMode mode = CaptureMode::global;
  return mode;
}

}  // namespace wavecheck::hip
