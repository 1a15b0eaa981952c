#include "properties/mutation/subject.hpp"

#include "model/isa/image.hpp"
#include "model/runtime/arguments.hpp"

namespace wavecheck::mutation {

std::vector<Target> benchmark_targets() {
  const isa::Bytes program = isa::map_file(WAVECHECK_BENCH_DIR "/saxpy.O2");
  std::vector<Target> targets;
  for (const std::string& id : isa::target_ids_in(program.span))
    targets.push_back(target_named(id));
  return targets;
}

std::vector<Subject> benchmark_subjects(const Target& target) {
  const auto words = [](std::size_t count) { return Buffer{4 * count}; };
  std::vector<Subject> subjects{
      {"saxpy", "", {{2}, {256}}, {words(300), words(300), 0, 300}},
      {"transpose", "", {{2, 2}, {32, 8}}, {words(40 * 50), words(40 * 50), 40, 50}},
      {"reduce", "", {{2}, {256}}, {words(300), words(1), 300}},
      {"maxpool", "", {{2}, {256}}, {words(5 * 5 * 32), words(288), 5, 5, 32, 3, 3, 288}},
      {"softmax", "", {{1}, {256}}, {words(1000), words(1000), 1000}},
      {"sgemm", "", {{1}, {16, 16}}, {words(64 * 48), words(48 * 64), words(64 * 64), 64, 48}},
  };
  if (target.generation == Generation::cdna3)
    subjects.push_back({"mfma_gemm",
                        "",
                        {{1}, {256}},
                        {words(128 * 48), words(128 * 48), words(128 * 128), 128, 96}});
  for (Subject& subject : subjects) subject.file = WAVECHECK_BENCH_DIR "/" + subject.name + ".O2";

  const auto add_attention = [&](const std::string& name) {
    subjects.push_back({name,
                        WAVECHECK_FIXTURES "/" + name + "." + std::string(target.name) + ".hsaco",
                        {{1}, {32}},
                        {words(4 * 32 * 8), words(4 * 32 * 8), words(32), 3}});
  };
  if (target.major >= 11) add_attention("attention");
  if (target.major >= 12) add_attention("expert_attention");
  return subjects;
}

std::vector<std::byte> code_object_of(const Subject& subject, const Target& target) {
  const isa::Bytes code = isa::code_objects_for(isa::map_file(subject.file), target).at(0);
  return {code.span.begin(), code.span.end()};
}

std::vector<finding::Finding> run(const Subject& subject, const Target& target,
                                  std::span<const std::byte> code_object,
                                  runtime::Device::Options options) {
  runtime::Device device(target, std::move(options));
  std::vector<u64> values;  // an int is the low half of one
  for (const auto& argument : subject.arguments) {
    if (const auto* buffer = std::get_if<Buffer>(&argument)) {
      values.push_back(device.allocate(runtime::MemoryKind::device, buffer->bytes, "a buffer"));
      device.write(values.back(), std::vector<std::byte>(buffer->bytes));
    } else {
      values.push_back(static_cast<u64>(std::get<int>(argument)));
    }
  }
  std::vector<const void*> pointers;
  pointers.reserve(values.size());
  for (const u64& value : values) pointers.push_back(&value);

  runtime::Module& module = device.load_module(code_object);
  try {
    for (const std::string& name : device.kernel_names(module)) {
      const runtime::Kernel& launched = *device.find_kernel(module, name);
      device.launch(launched, subject.shape, runtime::arguments_at(launched, pointers.data()));
    }
  } catch (const runtime::KernelHung&) {
    if (device.findings().empty()) throw;  // a deadlock is a finding as well
  }
  std::vector<finding::Finding> findings = device.take_findings();
  std::erase_if(findings, [](const finding::Finding& one) { return is_warning(one.kind); });
  return findings;
}

}  // namespace wavecheck::mutation
