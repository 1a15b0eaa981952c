// Changes to machine code that take away one barrier, one wait or one wait state.
#pragma once

#include <cstdint>
#include <map>
#include <span>
#include <string>
#include <vector>

#include "model/isa/instruction.hpp"
#include "model/target/target.hpp"

namespace wavecheck::mutation {

// By the offset in the loaded code object.
using Listing = std::map<std::uint64_t, isa::Instruction>;

struct Mutant {
  enum class Kind { barrier, wait, wait_state, vector_nop, alu_wait, translation_wait };

  Kind kind;
  std::string description;
  Listing changes;  // each as long as what it replaces
};

Listing listing_of(const Target& target, std::span<const std::byte> code_object);

// What a wait asks: how many operations each counter may still have, by its name.
std::map<std::string, int> limits_of(const isa::Instruction& instruction);

// Each barrier is deleted, and so is each half of a split one. Each wait is deleted, and each of
// its counts is raised by one. Each v_nop is deleted. Each s_nop is shortened by one wait state,
// unless it has only one.
std::vector<Mutant> mutants_of(const Target& target, const Listing& listing);

std::vector<std::byte> mutated(std::span<const std::byte> code_object, const Mutant& mutant);

}  // namespace wavecheck::mutation
