// The table of checkers. A new one is a file of its own and a row in checkers.cpp.
#pragma once

#include <memory>
#include <vector>

#include "model/check/selection.hpp"
#include "model/check/sink.hpp"
#include "model/target/target.hpp"
#include "model/wave/address_space.hpp"
#include "model/wave/observer.hpp"

namespace wavecheck::check {

class Streams;

// What a checker is given. All that it refers to outlives the checker.
struct Context {
  const Target& target;
  const wave::AddressSpace& memory;
  Sink& sink;
  Selection selection;
  const Streams* streams = nullptr;  // null: all work is in one stream
};

std::vector<std::unique_ptr<wave::Observer>> make_checkers(const Context& context);

}  // namespace wavecheck::check
