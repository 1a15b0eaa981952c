#include "python/session.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <future>
#include <sstream>
#include <tuple>
#include <utility>

#include "model/memory/memory_shadow.hpp"
#include "model/target/unsupported.hpp"

namespace wavecheck::python {
namespace {

using finding::Finding;
using finding::Frame;

constexpr std::chrono::milliseconds kPollPeriod(20);
// A device with more is closed, which frees their translations.
constexpr std::size_t kMostModules = 256;

runtime::Dim3 dim3_of(const Json& xyz) { return {xyz.at(0), xyz.at(1), xyz.at(2)}; }

Frame frame_of(const Json& frame) {
  return {frame.at("function"), frame.at("file"), frame.at("line")};
}

// The message of a host's finding does if the interpreter's C has symbols.
bool names_its_call(const Finding& found) { return found.message.starts_with(found.call + ": "); }

std::vector<Frame> stack_of(const Json& request) {
  std::vector<Frame> stack;
  for (const Json& frame : request.at("stack")) stack.push_back(frame_of(frame));
  return stack;
}

}  // namespace

Json for_python(const Finding& found) {
  return {{"kind", finding::name_of(found.kind)},
          {"is_warning", severity_of(found) == finding::Severity::warning},
          {"file", found.location.source.file},
          {"line", found.location.source.line},
          {"text", finding::to_text(found)}};
}

void attempt(Json& reply, const std::function<void()>& work) {
  try {
    work();
  } catch (const runtime::KernelHung&) {
    reply["hung"] = true;  // a finding says where
  } catch (const runtime::KernelAborted& trap) {
    reply["aborted"] = trap.what();
  } catch (const Unsupported& gap) {
    reply["unsupported"] = gap.what();
    spool::Writer::of_this_process().append({.unsupported = {gap.what()}});
  } catch (const std::exception& error) {
    reply["invalid"] = error.what();
  }
}

const runtime::Kernel& kernel_in(runtime::Device& device, runtime::Module& module,
                                 const std::string& name) {
  const runtime::Kernel* kernel = device.find_kernel(module, name);
  if (kernel == nullptr) throw std::invalid_argument("the code object has no kernel " + name);
  return *kernel;
}

Session::Session(spool::Settings settings)
    : recorder_(std::move(settings)), device_(target_named(recorder_.settings().arch), options()) {
  recorder_.note_target(device_.target());
}

runtime::Device::Options Session::options() {
  runtime::Device::Options options = recorder_.device_options();
  filter_ = options.filter;
  checks_ = options.checks;
  options.on_finding = nullptr;  // they get their context first
  options.on_print = [this](runtime::Device::Stream stream, std::string_view text) {
    (stream == runtime::Device::Stream::output ? output_ : errors_) += text;
  };
  options.own_checker = [this](const check::CheckerSetup& setup) {
    return std::make_unique<ViewChecker>(setup, writable_);
  };
  return options;
}

const runtime::Kernel& Session::load(const Json& request) {
  const std::span<const std::byte> code = host_bytes(request.at("code"));
  runtime::Module*& module = modules_[{reinterpret_cast<const char*>(code.data()), code.size()}];
  if (module == nullptr) module = &device_.load_module(code);
  return kernel_in(device_, *module, request.at("kernel"));
}

void Session::run(const Json& request) {
  storages_.apply(request.at("memory"));
  const runtime::Kernel& kernel = load(request);
  const LaunchMemory arguments(device_, request);
  for (const Json& argument : request.at("arguments"))
    if (argument.value("is_undefined", false))
      storages_.make_undefined(view_of(argument.at("view")));
  writable_ = arguments.writable();
  latest_launches_[kernel.display_name] = {request.at("config"), stack_of(request),
                                           arguments.operands()};
  {
    std::optional<spool::Recorder::Launch> counted;
    if (!is_repeat) counted.emplace(recorder_, kernel);
    device_.launch(kernel,
                   {.grid = dim3_of(request.at("grid")),
                    .workgroup = dim3_of(request.at("workgroup")),
                    .dynamic_lds_bytes = request.at("lds_bytes"),
                    .cooperative = request.at("cooperative"),
                    .cluster = {request.at("cluster")}},
                   arguments.packed_for(kernel));
  }
  // The host has these arrays now, and the checkers hear of that.
  for (const u64 address : arguments.lent()) {
    const memory::Allocation& array = *device_.find(address);
    if (array.writable || (array.shadow != nullptr && array.shadow->may_be_reported(0, array.size)))
      device_.hand_back(std::bit_cast<u64>(array.data), address, array.size, "the launch");
  }
}

Json Session::launch(const Json& request, const std::atomic<Stop>& stop) {
  const spool::Clock::time_point deadline = recorder_.settings().deadline;
  Stop stopped = Stop::no;
  std::future<void> running = std::async(std::launch::async, [&] { run(request); });
  while (running.wait_for(kPollPeriod) != std::future_status::ready) {
    const bool is_late = deadline != spool::Clock::time_point() && spool::Clock::now() > deadline;
    if (stopped == Stop::no) stopped = is_late ? Stop::time_is_up : stop.load();
    if (stopped != Stop::no) device_.time_is_up();
  }
  Json reply{{"stdout", std::exchange(output_, {})}, {"stderr", std::exchange(errors_, {})}};
  bool ended = false;
  attempt(reply, [&] {
    running.get();
    ended = true;
  });
  reply["is_reusable"] = ended && stopped == Stop::no && modules_.size() < kMostModules;

  std::vector<Finding> findings = take_findings();
  if (stopped == Stop::abandoned)
    std::erase_if(findings, [](const Finding& found) { return found.kind == finding::Kind::hang; });
  publish(std::move(findings), request, reply);

  const spool::Results totals = spool::results_of(device_);
  recorder_.save(totals);
  reply["approximate_instructions"] = totals.approximate_instructions;
  return reply;
}

Json Session::answer(std::string_view name, const Json& request) {
  Json reply = Json::object();
  if (name == "close") {
    reply["undefined"] = Json::array();
    for (const Json& address : request.at("live"))
      reply["undefined"].push_back(storages_.undefined_runs(address));
    return reply;
  }
  storages_.apply(request.at("memory"));
  const auto mask = [&] { return host_bytes(request.at("mask"), 0).data(); };
  if (name == "examine") {
    reply["kinds"] = storages_.suspects_in(request.at("address"));
  } else if (name == "find_suspects") {
    const Suspect kind = request.at("kind");
    const TensorView view = view_of(request.at("view"));
    const auto first = storages_.find(kind, view, mask());
    reply["source"] = first ? source_of(kind, view, *first) : Json();
  } else if (name == "spread_garbage") {
    storages_.spread_garbage(view_of(request.at("view")), mask(),
                             request.at("source").at("origin"));
  } else if (name == "report_suspect") {
    report_suspect(request, reply);
  } else if (name == "report_mismatch") {
    publish(mismatch_of(request), request, reply);
  } else {
    throw std::invalid_argument("no such request: " + std::string(name));
  }
  return reply;
}

std::vector<Finding> Session::findings_of_copy(Storages::Run run) {
  std::vector<std::byte> host(run.bytes);
  std::ignore = device_.copy(std::bit_cast<u64>(host.data()), run.address, run.bytes, "PyTorch");
  return take_findings();
}

// Garbage is found again wherever it has spread. The others may be gone when what depends on them
// reaches the host, so Python keeps their finding.
Json Session::source_of(Suspect kind, const TensorView& view, Storages::Run run) {
  if (kind == Suspect::garbage)
    return {{"address", run.address},
            {"bytes", run.bytes},
            {"origin", storages_.origin_of_garbage(run)}};
  std::vector<Finding> findings = findings_of_copy(run);
  const finding::Kind wanted =
      kind == Suspect::invalid ? finding::Kind::invalid_float : finding::Kind::unwritten_output;
  std::erase_if(findings, [&](const Finding& found) { return found.kind != wanted; });
  if (findings.empty()) return {};
  if (findings.size() == 1)
    findings.front().message += fmt::format("; that is element {} of a tensor with the shape {}",
                                            view.index_text(run.address), view.shape_text());
  return {{"findings", spool::to_json_lines({.findings = std::move(findings)})}};
}

void Session::report_suspect(const Json& request, Json& reply) {
  const Json& source = request.at("source");
  spool::Results held;
  if (source.contains("findings")) {
    std::istringstream lines(source.at("findings").get<std::string>());
    for (std::string line; std::getline(lines, line);) spool::add_json_line(held, line);
  } else {
    held.findings = findings_of_copy({source.at("address"), source.at("bytes")});
  }
  const std::string call = "PyTorch's " + request.at("call").get<std::string>();
  for (Finding& found : held.findings) {
    if (names_its_call(found)) found.message.replace(0, found.call.size(), call);
    if (!found.call.empty()) found.call = call;
    for (finding::Note& note : found.notes)
      if (!note.call.empty()) note.call = call;
  }
  publish(std::move(held.findings), request, reply);
}

std::vector<Finding> Session::mismatch_of(const Json& request) const {
  if (!checks_.contains(finding::Kind::config_mismatch)) return {};
  const Frame source = frame_of(request.at("source"));
  const TensorView view = view_of(request.at("view"));
  const u64 byte = Footprint(view).begin() + request.at("offset").get<u64>();
  Finding found{.kind = finding::Kind::config_mismatch,
                .message = request.at("name").get<std::string>() + view.index_text(byte) + " " +
                           request.at("message").get<std::string>(),
                .location = {.source = source, .symbol = source.function},
                .kernel = source.function,
                .launched_from = stack_of(request)};
  filter_.apply(found);
  return {found};
}

std::vector<Finding> Session::take_findings() {
  std::vector<Finding> findings = device_.take_findings();
  for (Finding& found : findings) add_context(found);
  return findings;
}

void Session::add_context(Finding& found) const {
  const auto launch = latest_launches_.find(found.kernel);
  if (launch == latest_launches_.end()) return;
  const Context& context = launch->second;
  found.config = context.config;
  found.launched_from = context.stack;
  const auto name_element = [&](auto& party) {
    if (!party.access) return;
    if (const std::string text = element_text(context.operands, *party.access); !text.empty())
      party.message += "; that is " + text;
  };
  name_element(found);
  if (!found.access) std::ranges::for_each(found.notes, name_element);
}

// The model sees only the interpreter's C where the host has done something.
void Session::locate_host(Finding& found, const Frame& line) const {
  for (finding::Note& note : found.notes)
    if (!note.call.empty()) {
      note.location = {.source = line};
      note.message = note.call + " hands it to the host";
    }
  if (found.call.empty() || !found.kernel.empty()) return;
  found.location = {.source = line};
  if (!names_its_call(found)) found.message = found.call + ": " + found.message;
  if (!found.suppressed) filter_.apply(found);
}

void Session::publish(std::vector<Finding> findings, const Json& request, Json& reply) {
  if (findings.empty()) return;
  const std::vector<Frame> stack = stack_of(request);
  for (Finding& found : findings) {
    if (!stack.empty()) locate_host(found, stack.front());
    // It has cut the program short, so nothing may hide it.
    if (found.kind == finding::Kind::hang) found.suppressed = false;
    if (!found.suppressed) reply["findings"].push_back(for_python(found));
  }
  if (!is_repeat) recorder_.writer().append({.findings = std::move(findings)});
}

}  // namespace wavecheck::python
