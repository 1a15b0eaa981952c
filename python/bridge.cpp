// The C function behind python/wavecheck, which takes a request and gives a reply.
#include <memory>
#include <utility>

#include "model/runtime/limits.hpp"
#include "model/saved/folder.hpp"
#include "model/target/unsupported.hpp"
#include "python/runtime_news.hpp"
#include "python/session.hpp"

namespace wavecheck::python {
namespace {

// What the request leaves open is as `wavecheck run` says.
spool::Settings settings_for(const Json& request) {
  spool::Settings settings = spool::Settings::from_environment();
  settings.arch = request.value("arch", settings.arch.empty() ? "gfx942" : settings.arch);
  settings.checks = request.value("check", settings.checks);
  settings.seed = request.value("seed", settings.seed);
  settings.threads = request.value("threads", settings.threads);
  if (request.contains("repeat_into")) {
    settings.save = saved::Quota{request.at("repeat_into").get<std::string>()}.to_text();
    settings.profile = settings.coverage = false;
  }
  return settings;
}

Json describe(const Json& request) {
  const spool::Settings settings = settings_for(request);
  check::Selection::parse(settings.checks);
  const Target& target = target_named(settings.arch);
  spool::Writer::of_this_process().require_reachable();
  const std::string name(target.name);
  const bool is_first_of_all =
      settings.arch_is_optional && spool::Settings::from_environment().arch.empty();
  return {{"arch", name},
          {"is_first_of_all", is_first_of_all && !request.contains("arch")},
          {"target_id", name + (target.major == 9 ? ":sramecc+:xnack-" : "")},
          {"major", target.major},
          {"minor", target.minor},
          {"memory_bytes", target.memory_bytes},
          {"seed", settings.seed},
          {"configs", request.value("configs", settings.configs)},
          // The rest are named as Triton's driver names them. The model has no clocks or buses.
          {"sm_clock_rate", 1'000'000},
          {"mem_clock_rate", 1'000'000},
          {"mem_bus_width", 1024},
          {"warpSize", target.wave_size},
          {"max_shared_mem", target.lds_bytes},
          {"max_num_regs", target.vector_registers_per_simd * target.wave_size},
          {"max_threads_per_sm", runtime::units_per_multiprocessor(target) *
                                     target.simds_per_compute_unit * target.waves_per_simd *
                                     target.wave_size},
          {"multiprocessor_count", runtime::multiprocessors(target)}};
}

Json inspect(const Json& request) {
  runtime::Device device(target_named(settings_for(request).arch));
  runtime::Module& module = device.load_module(host_bytes(request.at("code")));
  const isa::KernelInfo& info = kernel_in(device, module, request.at("kernel")).info;
  return {{"registers", info.vgprs},
          {"spills", info.scratch_bytes / sizeof(u32)},
          {"most_threads", info.max_workgroup_size}};
}

Json targets() {
  Json names = Json::array();
  for (const Target& target : all_targets()) names.push_back(std::string(target.name));
  return {{"names", names}};
}

// The run's summary names those that no process runs on, and `--arch all` goes on to them.
void offer_targets(const Json& request) {
  spool::Names names;
  for (const Json& name : request.at("names"))
    names.emplace(target_named(name.get<std::string>()).name);
  spool::Writer& writer = spool::Writer::of_this_process();
  writer.append({.built_for = {{writer.program(), names}}});
}

Json runtime_news() {
  const spool::Results news = take_runtime_news();
  Json findings = Json::array();
  for (const finding::Finding& found : news.findings)
    if (!found.suppressed) findings.push_back(for_python(found));
  return {{"launches", news.launches}, {"findings", findings}};
}

// Python holds a lock around the requests that use this. It is never destroyed at exit, and one
// that a forked child inherits is left alone, since that child lacks its threads.
Session* session = nullptr;

Json dispatch(std::string_view name, const Json& request, const std::atomic<Stop>* stop) {
  if (name == "describe") return describe(request);
  if (name == "inspect") return inspect(request);
  if (name == "runtime_news") return runtime_news();
  if (name == "targets") return targets();
  if (name == "refuse") throw Unsupported(request.at("cause").get<std::string>());
  if (name == "note") {
    spool::Writer::of_this_process().append({.notes = {request.at("text").get<std::string>()}});
  } else if (name == "offer_targets") {
    offer_targets(request);
  } else if (name == "open") {
    session = new Session(settings_for(request));
    session->is_repeat = request.contains("repeat_into");
  } else if (name == "close") {
    return std::unique_ptr<Session>(std::exchange(session, nullptr))->answer(name, request);
  } else {
    return name == "launch" ? session->launch(request, *stop) : session->answer(name, request);
  }
  return Json::object();
}

}  // namespace

// The reply lasts until this thread's next call. Only a launch has a `stop`.
extern "C" [[gnu::visibility("default")]] const char* wavecheck_call(
    const char* name, const char* request, const std::atomic<Stop>* stop) {
  thread_local std::string text;
  Json reply = Json::object();
  attempt(reply, [&] { reply = dispatch(name, Json::parse(request), stop); });
  text = reply.dump(-1, ' ', true, Json::error_handler_t::replace);
  return text.c_str();
}

}  // namespace wavecheck::python
