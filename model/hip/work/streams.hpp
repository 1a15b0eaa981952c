// The program's streams, and where their work goes: to the queue, or into a graph that is being
// captured.
#pragma once

#include <memory>
#include <thread>
#include <unordered_map>
#include <vector>

#include "model/hip/work/graph.hpp"
#include "model/hip/work/queue.hpp"

namespace wavecheck::hip {

constexpr u32 kStreamNonBlocking = 1;

enum class CaptureMode : u32 { global, thread_local_only, relaxed };

struct Capture {
  u64 id = 0;
  GraphHandle graph{};
  bool owns_graph = true;
  StreamHandle origin{};
  CaptureMode mode = CaptureMode::global;
  std::thread::id thread;
  bool invalidated = false;
};

// A place in a capture.
struct Frontier {
  std::shared_ptr<Capture> capture;  // null: outside of any
  Nodes nodes;                       // what the next node depends on
};

struct Stream {
  Timeline timeline;
  int priority = 0;
  std::vector<u32> compute_unit_mask;  // empty: all
  Frontier frontier;

  [[nodiscard]] bool is_null() const { return timeline.kind == Timeline::Kind::null; }
  [[nodiscard]] bool is_captured() const { return frontier.capture != nullptr; }
};

class SharedEvent;

struct Event {
  u32 flags = 0;
  u32 device = 0;
  Ticket ticket;  // of its latest recording, unless that was captured
  Frontier frontier;
  std::shared_ptr<SharedEvent> shared;  // with hipEventInterprocess
};

class Streams {
 public:
  explicit Streams(ProcessState& hip) : hip_(hip) {}

  StreamHandle create(bool blocking, int priority, std::vector<u32> compute_unit_mask = {});
  void destroy(StreamHandle handle);
  void clear(u32 device);

  // The default streams have several names, and this is the one that is the same for all threads.
  StreamHandle resolve(StreamHandle handle);
  // Most calls answer a stream that is gone with hipErrorContextIsDestroyed.
  void require_alive(StreamHandle handle, Error otherwise = Error::context_is_destroyed) const;
  Stream& operator[](StreamHandle handle);

  void submit(StreamHandle handle, Work work);
  // For a stream that is being captured.
  void capture(StreamHandle handle, Action action);
  // The timeline of a stream, for a call that cannot be captured.
  Timeline uncaptured(StreamHandle handle);
  // What a call means that waits for the stream, or asks whether it is done.
  Ticket awaited(StreamHandle handle);
  void record(EventHandle event, StreamHandle handle);
  // What has to end for the event to have happened, even if another process has recorded it.
  Ticket latest_recording(Event& event);
  void wait_for(EventHandle event, StreamHandle handle);

  void begin_capture(StreamHandle handle, CaptureMode mode, GraphHandle graph, Nodes dependencies);
  GraphHandle end_capture(StreamHandle handle);
  [[nodiscard]] bool is_capturing(const Frontier& frontier) const;
  // A capture that the current device's null stream would wait for, or null.
  [[nodiscard]] Capture* blocking_capture() const;
  // Fails, and spoils the captures, if the modes forbid this thread to wait for the whole device.
  void require_no_capture();
  // Fails with this error and a message, and spoils the capture.
  [[noreturn]] static void spoil(Capture& capture, Error error, const char* reason);

  static CaptureMode& thread_capture_mode();

 private:
  ProcessState& hip_;
  std::unordered_map<u32, Stream> null_streams_;  // by device
  std::unordered_map<StreamHandle, Stream> streams_;
  std::vector<std::shared_ptr<Capture>> captures_;
};

}  // namespace wavecheck::hip
