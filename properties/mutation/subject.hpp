// A kernel to mutate, and one small launch of it.
#pragma once

#include <cstddef>
#include <string>
#include <variant>
#include <vector>

#include "model/runtime/device.hpp"

namespace wavecheck::mutation {

struct Buffer {
  std::size_t bytes;  // all zero
};

struct Subject {
  std::string name;
  std::string file;  // a program or a code object
  runtime::LaunchShape shape;
  std::vector<std::variant<Buffer, int>> arguments;
};

// Those that the benchmarks are built for.
std::vector<Target> benchmark_targets();

// The kernels of bench/ that are built for the target, and attention.hip. Their branches and
// addresses depend on the sizes alone, and these sizes give each loop several trips and each tile a
// ragged edge.
std::vector<Subject> benchmark_subjects(const Target& target);

std::vector<std::byte> code_object_of(const Subject& subject, const Target& target);

// Launches each kernel of the code object, and gives the findings of the kinds that are errors.
std::vector<finding::Finding> run(const Subject& subject, const Target& target,
                                  std::span<const std::byte> code_object,
                                  runtime::Device::Options options = {});

}  // namespace wavecheck::mutation
