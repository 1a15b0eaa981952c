#include "harness/model_runner.hpp"

#include <cstring>
#include <stdexcept>

#include "model/runtime/device.hpp"
#include "model/saved/saver.hpp"

namespace wavecheck::harness {
namespace {

using Addresses = std::vector<std::uint64_t>;

// Their results depend on the order of the waves.
struct FloatAtomics : wave::Observer {
  std::unique_ptr<const wave::Note> study(const wave::Operation& operation) override {
    are_used |= operation.effects.memory.on_floats;
    return nullptr;
  }

  bool are_used = false;
};

Addresses upload(runtime::Device& device, const std::vector<Buffer>& buffers) {
  Addresses addresses;
  for (const Buffer& buffer : buffers) {
    addresses.push_back(device.allocate(runtime::MemoryKind::device, buffer.size, buffer.name));
    for (const Buffer::Piece& piece : buffer.pieces)
      device.write(addresses.back() + piece.offset, piece.bytes);
  }
  return addresses;
}

void start(runtime::Device& device, runtime::Module& module, const Launch& launch,
           const Addresses& addresses) {
  const runtime::Kernel* kernel = device.find_kernel(module, launch.kernel);
  if (kernel == nullptr)
    throw std::invalid_argument("the job's text defines no kernel " + launch.kernel);
  Bytes arguments = launch.arguments;
  for (const auto& [offset, buffer] : launch.pointers) {
    if (offset + sizeof(std::uint64_t) > arguments.size() || buffer >= addresses.size())
      throw std::invalid_argument("a pointer of " + launch.kernel + " has no place or no buffer");
    std::memcpy(&arguments[offset], &addresses[buffer], sizeof(std::uint64_t));
  }
  const auto dim3 = [](const auto& xyz) { return runtime::Dim3{xyz[0], xyz[1], xyz[2]}; };
  device.launch(*kernel, {dim3(launch.workgroups), dim3(launch.threads), launch.dynamic_lds_bytes},
                arguments);
}

}  // namespace

struct ModelRunner::State {
  State(std::string_view code_object, const Target& target, std::uint64_t seed,
        const Checks& checks, saved::Saver* saver)
      : device(target, options_of(seed, checks, saver)),
        module(device.load_module(std::as_bytes(std::span(code_object)))) {}

  runtime::Device::Options options_of(std::uint64_t seed, const Checks& checks,
                                      saved::Saver* saver) {
    runtime::Device::Options options{.threads = 1,
                                     .seed = seed,
                                     .checks = check::Selection::parse(checks.kinds),
                                     .filter = checks.filter,
                                     .observers = {&float_atomics}};
    if (saver != nullptr) saver->attach(options);
    return options;
  }

  FloatAtomics float_atomics;
  runtime::Device device;
  runtime::Module& module;
};

ModelRunner::ModelRunner(std::string_view code_object, const Target& target,
                         std::uint64_t schedule_seed, const Checks& checks, saved::Saver* saver)
    : state_(std::make_unique<State>(code_object, target, schedule_seed, checks, saver)) {}

ModelRunner::~ModelRunner() = default;

Outcome ModelRunner::run(const Job& job, const std::stop_token& time_is_up) {
  runtime::Device& device = state_->device;
  const std::stop_callback on_time(time_is_up, [&] { device.time_is_up(); });
  const Addresses addresses = upload(device, job.buffers);

  Outcome outcome{.buffers = job.buffers};
  try {
    for (const Launch& launch : job.launches) start(device, state_->module, launch, addresses);
  } catch (const runtime::KernelAborted& aborted) {
    outcome.abort = aborted.what();
  }
  for (std::size_t i = 0; i < addresses.size(); ++i)
    for (Buffer::Piece& piece : outcome.buffers[i].pieces)
      device.read(piece.bytes, addresses[i] + piece.offset);
  outcome.findings = device.take_findings();
  outcome.is_exact = device.approximate_instructions().empty() && !state_->float_atomics.are_used;
  for (const std::uint64_t address : addresses) device.discard(address);
  return outcome;
}

Outcome run_on_model(const Job& job, std::string_view code_object, const Target& target,
                     std::uint64_t schedule_seed, const std::stop_token& time_is_up,
                     const Checks& checks) {
  return ModelRunner(code_object, target, schedule_seed, checks).run(job, time_is_up);
}

std::optional<Failure> fault_in(const Outcome& outcome) {
  std::optional<Failure> errors;
  for (const finding::Finding& found : outcome.findings) {
    if (found.suppressed || severity_of(found) == finding::Severity::warning) continue;
    if (!errors) errors = Failure{Failure::Kind::finding, "", found.kind};
    errors->report += finding::to_text(found);
  }
  if (errors) return errors;
  if (outcome.abort) return Failure{Failure::Kind::abort, *outcome.abort + '\n'};
  return std::nullopt;
}

std::optional<Failure> CaseRun::failure() const {
  if (auto fault = fault_in({.findings = findings, .abort = abort})) return fault;
  if (mismatch) return Failure{Failure::Kind::mismatch, *mismatch};
  return std::nullopt;
}

CaseRun run_case(const Family& family, const Case& tested, std::string_view code_object,
                 const std::stop_token& time_is_up, const Checks& checks) {
  ModelRunner runner(code_object, *tested.machine->target, tested.schedule_seed, checks);
  return run_case(family, tested, runner, time_is_up);
}

CaseRun run_case(const Family& family, const Case& tested, ModelRunner& runner,
                 const std::stop_token& time_is_up) {
  const Job job = family.job(tested);
  Outcome outcome = runner.run(job, time_is_up);
  CaseRun run{std::move(outcome.findings), outcome.abort, {}, job.launches.size()};
  for (const Launch& launch : job.launches) run.kernels.insert(launch.kernel);
  if (!run.abort) run.mismatch = compare(job, outcome.buffers, family.expectations(tested, job));
  // Cases overflow on purpose. A NaN or an infinity that the reference has too is a right result.
  if (!run.mismatch)
    std::erase_if(run.findings, [](const finding::Finding& found) {
      return found.kind == finding::Kind::invalid_float;
    });
  return run;
}

std::optional<Failure> check_case(const Family& family, const Case& tested,
                                  std::string_view code_object, const std::stop_token& time_is_up) {
  return run_case(family, tested, code_object, time_is_up).failure();
}

}  // namespace wavecheck::harness
