// Instructions and code objects. Where an input is machine code, its first byte picks the target
// and whether the checks are on.
#include <algorithm>
#include <cstring>
#include <future>
#include <stdexcept>

#include "model/isa/decoder.hpp"
#include "model/isa/image.hpp"
#include "model/runtime/device.hpp"
#include "model/wave/instructions/repertoire.hpp"
#include "properties/hostile/subjects.hpp"
#include "toolchain/files.hpp"

namespace wavecheck::hostile {
namespace {

constexpr char kUnchecked = 0x40;
constexpr std::size_t kBufferBytes = 4096, kHoleBytes = 256;
constexpr std::string_view kNop("\0\0\x80\xbf", 4);
constexpr std::chrono::milliseconds kLongestRun(50);

std::span<const std::byte> bytes_of(std::string_view text) {
  return std::as_bytes(std::span(text));
}

const Target& target_of(std::string_view input) {
  if (input.empty()) throw std::invalid_argument("no target");
  return representative_targets()[static_cast<std::size_t>(input[0] & (kUnchecked - 1)) %
                                  representative_targets().size()];
}

std::string fixture(const std::string& name, const Target& target) {
  return toolchain::read_file(WAVECHECK_FIXTURES "/" + name + '.' + std::string(target.name) +
                              ".hsaco");
}

// Each 8 bytes of the arguments point into a buffer, but the second, which is an address of the
// host that no kernel may reach.
void run_kernels(std::string_view image, const Target& target, bool is_checked) {
  runtime::Device device(target,
                         {.checks = is_checked ? check::Selection::all() : check::Selection{},
                          .on_print = [](auto, auto) {}});
  runtime::Module& module = device.load_module(bytes_of(image));
  const u64 buffer = device.allocate(runtime::MemoryKind::device, kBufferBytes, "the buffer");
  const std::vector<char> host(kBufferBytes, 1);
  device.write(buffer, std::as_bytes(std::span(host)).first(kBufferBytes / 2));
  std::vector<u64> arguments(8, buffer);
  arguments[1] = reinterpret_cast<u64>(host.data());

  std::promise<void> ended;
  const std::future<void> alarm = std::async(std::launch::async, [&, end = ended.get_future()] {
    if (end.wait_for(kLongestRun) == std::future_status::timeout) device.time_is_up();
  });
  std::exception_ptr error;
  try {
    for (const std::string& name : device.kernel_names(module))
      device.launch(*device.find_kernel(module, name), {{2, 1, 1}, {80, 1, 1}},
                    std::as_bytes(std::span(arguments)));
  } catch (...) {
    error = std::current_exception();
  }
  ended.set_value();
  alarm.wait();
  if (std::ranges::count(host, 1) != std::ssize(host))
    throw std::logic_error("a kernel has written to the host's memory");
  for (const finding::Finding& found : device.take_findings()) finding::to_text(found);
  if (error) std::rethrow_exception(error);
}

Inputs sample_encodings() {
  Inputs inputs;
  for (char number = 0; const Target& target : representative_targets()) {
    for (const auto& [mnemonic, sample] : wave::repertoire_of(target)) {
      std::string code(std::max<std::size_t>(sample.size, sizeof sample.bits), '\0');
      std::memcpy(code.data(), &sample.bits, sizeof sample.bits);
      inputs.push_back(number + code.substr(0, sample.size));
    }
    ++number;
  }
  return inputs;
}

Inputs sample_texts() {
  Inputs inputs;
  for (const Target& target : representative_targets())
    for (const auto& [mnemonic, sample] : wave::repertoire_of(target))
      inputs.push_back(sample.text);
  return inputs;
}

void parse_text(std::string_view text) {
  isa::Instruction instruction = isa::parse_instruction(text);
  isa::select_vgpr_banks(instruction, static_cast<std::uint32_t>(text.size() & 0xff));
}

void decode_and_lower(std::string_view input) {
  const Target& target = target_of(input);
  const isa::Instruction instruction = isa::Decoder(target).decode(bytes_of(input.substr(1)));
  if (instruction.valid) wave::fidelity_of(target, instruction);
}

// The code goes into the hole of no-ops in carrier.hip.
void run_in_carrier(std::string_view input) {
  const Target& target = target_of(input);
  std::string image = fixture("hostile_carrier", target), nops;
  while (nops.size() < kHoleBytes) nops += kNop;
  const std::string_view code = input.substr(1, kHoleBytes);
  run_kernels(image.replace(image.find(nops), code.size(), code), target,
              (input[0] & kUnchecked) == 0);
}

Inputs sample_objects() {
  Inputs inputs;
  for (const Target& target : representative_targets())
    inputs.push_back(fixture("hostile_kernels", target));
  return inputs;
}

void run_image(std::string_view image) {
  const Target* target = isa::best_target_for(isa::target_ids_in(bytes_of(image)));
  run_kernels(image, target != nullptr ? *target : isa::default_target(), true);
}

}  // namespace

Subject instruction_text() { return {"instruction_text", sample_texts, parse_text}; }
Subject encodings() { return {"encodings", sample_encodings, decode_and_lower}; }
Subject machine_code() { return {"machine_code", sample_encodings, run_in_carrier}; }
Subject code_objects() { return {"code_objects", sample_objects, run_image}; }

}  // namespace wavecheck::hostile
