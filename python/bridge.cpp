// The C functions behind python/wavecheck. Each takes a JSON request and gives a JSON reply, and
// each launch has a device of its own: so nothing is kept between calls, and a kernel that traps or
// hangs costs only its launch. Both sides are installed together, so the form is no promise.
#include <algorithm>
#include <atomic>
#include <bit>
#include <cstring>
#include <future>
#include <nlohmann/json.hpp>

#include "model/runtime/device.hpp"
#include "model/spool/recorder.hpp"
#include "model/target/unsupported.hpp"
#include "python/spare_loads.hpp"

namespace wavecheck::python {
namespace {

using Json = nlohmann::json;
using Bytes = std::vector<std::byte>;

// Device allocations are aligned, and Triton compiles for what a pointer leaves modulo this.
constexpr u64 kKeptAlignment = 16;
constexpr std::chrono::milliseconds kPollPeriod(20);

std::span<std::byte> host_range(const Json& range) {
  return {std::bit_cast<std::byte*>(range.at("address").get<u64>()), range.at("bytes").get<u64>()};
}

runtime::Dim3 dim3_of(const Json& xyz) { return {xyz.at(0), xyz.at(1), xyz.at(2)}; }

// What the request leaves open is as `wavecheck run` says.
spool::Settings settings_for(const Json& request) {
  spool::Settings settings = spool::Settings::from_environment();
  settings.arch = request.value("arch", settings.arch.empty() ? "gfx942" : settings.arch);
  settings.checks = request.value("check", settings.checks);
  settings.seed = request.value("seed", settings.seed);
  settings.threads = request.value("threads", settings.threads);
  return settings;
}

Json describe(const Json& request) {
  const spool::Settings settings = settings_for(request);
  check::Selection::parse(settings.checks);
  const Target& target = target_named(settings.arch);
  spool::Writer::of_this_process().require_reachable();
  return {{"arch", target.name},
          {"warpSize", target.wave_size},
          {"max_shared_mem", target.lds_bytes},
          {"max_num_regs", target.vector_registers_per_simd * target.wave_size},
          {"max_threads_per_sm",
           target.simds_per_compute_unit * target.waves_per_simd * target.wave_size},
          {"multiprocessor_count", target.compute_units}};
}

const runtime::Kernel& load_kernel(runtime::Device& device, const Json& request) {
  runtime::Module& module = device.load_module(host_range(request.at("code")));
  const std::string name = request.at("kernel");
  const runtime::Kernel* kernel = device.find_kernel(module, name);
  if (kernel == nullptr) throw std::invalid_argument("the code object has no kernel " + name);
  return *kernel;
}

Json inspect(const Json& request) {
  runtime::Device device(target_named(settings_for(request).arch));
  const isa::KernelInfo& info = load_kernel(device, request).info;
  return {{"registers", info.vgprs},
          {"spills", info.scratch_bytes / sizeof(u32)},
          {"most_threads", info.max_workgroup_size}};
}

// The device's copy of a range of the host's memory.
struct Copy {
  std::span<std::byte> host;
  u64 address = 0;
};

Copy upload(runtime::Device& device, const Json& buffer) {
  const std::span<std::byte> host = host_range(buffer);
  const auto start = std::bit_cast<u64>(host.data());
  const u64 lead = start % kKeptAlignment;
  if (host.empty()) return {};
  const u64 address =
      device.allocate(runtime::MemoryKind::device, lead + host.size(), buffer.at("name")) + lead;
  for (const Json& defined : buffer.at("defined"))
    device.write(address + (defined.at("address").get<u64>() - start), host_range(defined));
  return {host, address};
}

void download(runtime::Device& device, const Copy& copy, const Json& buffer) {
  if (copy.host.empty()) return;
  Bytes after(copy.host.size());
  device.read(after, copy.address);
  // An input may be a mapped file, which must not be touched.
  if (std::memcmp(after.data(), copy.host.data(), after.size()) == 0) return;
  if (!buffer.at("writable")) {
    throw std::invalid_argument("the kernel changed " + buffer.at("name").get<std::string>() +
                                ", which is read-only");
  }
  std::memcpy(copy.host.data(), after.data(), after.size());
}

// An argument is its bytes. Where it holds an offset into a buffer, that becomes an address.
Bytes pack(const runtime::Kernel& kernel, const Json& arguments, const std::vector<Copy>& copies) {
  const std::vector<isa::Argument>& places = kernel.info.arguments;
  const auto fits = [](const isa::Argument& place, const Json& argument) {
    return place.size == argument.at("bytes").size();
  };
  if (!std::equal(places.begin(), places.end(), arguments.begin(), arguments.end(), fits))
    throw Unsupported("the way in which this Triton passes the arguments of " +
                      kernel.display_name);

  Bytes packed(kernel.info.explicit_bytes());
  for (std::size_t i = 0; i < places.size(); ++i) {
    const Json& argument = arguments[i];
    std::byte* const place = &packed[places[i].offset];
    std::memcpy(place, argument.at("bytes").get<Bytes>().data(), places[i].size);
    if (!argument.contains("buffer")) continue;
    std::byte* const pointer = place + argument.at("pointer_at").get<std::size_t>();
    u64 address = 0;
    std::memcpy(&address, pointer, sizeof address);
    address += copies.at(argument.at("buffer")).address;
    std::memcpy(pointer, &address, sizeof address);
  }
  return packed;
}

void run(runtime::Device& device, spool::Recorder& recorder, const Json& request) {
  const runtime::Kernel& kernel = load_kernel(device, request);
  for (const Json& shared : request.at("shared")) {
    const std::span<std::byte> host = host_range(shared);
    device.register_host_memory(host.data(), host.size(), shared.at("name"), shared.at("writable"));
  }
  const Json& buffers = request.at("buffers");
  std::vector<Copy> copies;
  for (const Json& buffer : buffers) copies.push_back(upload(device, buffer));
  const spool::Recorder::Launch counted(recorder, kernel);
  device.launch(kernel,
                {.grid = dim3_of(request.at("grid")),
                 .workgroup = dim3_of(request.at("workgroup")),
                 .dynamic_lds_bytes = request.at("lds_bytes"),
                 .cooperative = request.at("cooperative")},
                pack(kernel, request.at("arguments"), copies));
  for (std::size_t i = 0; i < copies.size(); ++i) download(device, copies[i], buffers[i]);
}

bool is_racing_load(const finding::Finding& found) {
  return found.kind == finding::Kind::global_race &&
         (found.message.starts_with("read ") ||
          found.message.find(" races with a read ") != std::string::npos);
}

Json to_json(const finding::Finding& found) {
  return {{"kind", finding::name_of(found.kind)},
          {"is_warning", finding::is_warning(found.kind)},
          {"file", found.location.source.file},
          {"line", found.location.source.line},
          {"text", finding::to_text(found)}};
}

// Puts the cause of an exception into the reply, under the name of its kind.
void attempt(Json& reply, const std::function<void()>& work) {
  try {
    work();
  } catch (const runtime::KernelHung&) {
    reply["hung"] = true;  // a finding says where
  } catch (const runtime::KernelAborted& trap) {
    reply["aborted"] = trap.what();
  } catch (const Unsupported& gap) {
    reply["unsupported"] = gap.what();
  } catch (const std::exception& error) {
    reply["invalid"] = error.what();
  }
}

Json launch(const Json& request, const std::atomic<bool>& stop) {
  spool::Recorder recorder(settings_for(request));
  const spool::Settings& settings = recorder.settings();
  std::string output, errors;
  SpareLoads spare_loads;
  runtime::Device::Options options = recorder.device_options();
  if (options.checks.contains(finding::Kind::global_race)) options.observers = {&spare_loads};
  options.on_finding = nullptr;  // some are taken back below
  options.on_print = [&](runtime::Device::Stream stream, std::string_view text) {
    (stream == runtime::Device::Stream::output ? output : errors) += text;
  };
  runtime::Device device(target_named(settings.arch), std::move(options));
  recorder.note_target(device.target());

  std::future<void> running =
      std::async(std::launch::async, [&] { run(device, recorder, request); });
  while (running.wait_for(kPollPeriod) != std::future_status::ready) {
    const bool late =
        settings.deadline != spool::Clock::time_point() && spool::Clock::now() > settings.deadline;
    if (stop || late) device.time_is_up();
  }
  Json reply{{"stdout", output}, {"stderr", errors}, {"findings", Json::array()}};
  bool ended = false;
  attempt(reply, [&] {
    running.get();
    ended = true;
  });

  spool::Results results = spool::results_of(device);
  if (ended && std::ranges::any_of(results.findings, is_racing_load) &&
      spare_loads.explain_every_racing_load())
    std::erase_if(results.findings, is_racing_load);
  recorder.save(results);
  if (reply.contains("unsupported"))
    recorder.writer().append({.unsupported = {reply["unsupported"].get<std::string>()}});
  for (const finding::Finding& found : results.findings)
    if (!found.suppressed) reply["findings"].push_back(to_json(found));
  reply["approximate_instructions"] = results.approximate_instructions;
  return reply;
}

// The text lasts until this thread's next call.
const char* answer(const char* request, const std::function<Json(const Json&)>& work) {
  thread_local std::string text;
  Json reply = Json::object();
  attempt(reply, [&] { reply = work(Json::parse(request)); });
  text = reply.dump(-1, ' ', true, Json::error_handler_t::replace);
  return text.c_str();
}

}  // namespace

#pragma GCC visibility push(default)

extern "C" const char* wavecheck_describe(const char* request) { return answer(request, describe); }

extern "C" const char* wavecheck_inspect(const char* request) { return answer(request, inspect); }

// Another thread sets `stop` to end the launch as a hang.
extern "C" const char* wavecheck_launch(const char* request, const std::atomic<bool>* stop) {
  return answer(request, [&](const Json& parsed) { return launch(parsed, *stop); });
}

#pragma GCC visibility pop

}  // namespace wavecheck::python
