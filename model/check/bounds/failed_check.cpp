// A failed check shows in one of two ways. With <wavecheck/bounds_checks.h> it is a trap with a
// mark. Without, it is the same instruction as a failed assert, and only its place in the source
// tells: clang gives it the line and column of the access that it guards.
#include "model/check/bounds/failed_check.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cctype>
#include <mutex>

#include "model/finding/source_line.hpp"

namespace wavecheck::check {
namespace {

using wave::Addressing;
using wave::Operation;
using Accesses = std::vector<const Operation*>;
using Role = wave::MemoryEffect::Role;

struct TrapNote : wave::Note {
  std::shared_ptr<const Accesses> nearby;  // those of the code around the trap

  // Found when a wave first comes here.
  mutable std::once_flag examined;
  mutable const Operation* guarded = nullptr;  // null if no instruction has its place
  mutable bool is_check = false;
};

// Whether the source at a trap's place is an access. `a[i]` is one; a member or an operator is if
// some memory instruction has that place too. A call or a macro may hold a trap of the program's
// own.
bool is_access_in_source(const finding::Frame& frame, bool has_instruction) {
  const std::string line = finding::source_line(frame).value_or("");
  if (frame.column == 0 || frame.column > line.size()) return false;
  const std::size_t start = frame.column - 1;
  std::size_t end = start;
  while (std::isalnum(static_cast<unsigned char>(line[end])) != 0 || line[end] == '_') ++end;
  if (end == start) return has_instruction;
  const std::string_view before = std::string_view(line).substr(0, start);
  const bool is_member = before.ends_with('.') || before.ends_with("->");
  return line[end] == '[' || (has_instruction && is_member && line[end] != '(');
}

std::optional<finding::Space> space_of(const wave::MemoryEffect& access) {
  switch (access.addressing) {
    case Addressing::lds: return finding::Space::lds;
    // Before gfx942, scratch is reached through a buffer. An array in global memory never is.
    case Addressing::buffer:
    case Addressing::scratch: return finding::Space::scratch;
    case Addressing::scalar:
    case Addressing::global: return finding::Space::global;
    case Addressing::flat:
    case Addressing::tensor:
    case Addressing::none: break;
  }
  return std::nullopt;
}

Sink::Description description_of(const Operation* guarded) {
  // If the access leaves LDS or scratch as well, that finding can give its offset.
  Sink::Description description{.yields_to_others = true};
  const char* verb = "access";
  const char* array = "array";
  if (guarded != nullptr) {
    using finding::AccessKind;
    const wave::MemoryEffect& access = guarded->effects.memory;
    const AccessKind kind = access.role == Role::load    ? AccessKind::read
                            : access.role == Role::store ? AccessKind::write
                                                         : AccessKind::atomic;
    verb = kind == AccessKind::read    ? "read"
           : kind == AccessKind::write ? "write"
                                       : "atomic update";
    if (const std::optional<finding::Space> space = space_of(access)) {
      description.access = finding::Access{.kind = kind, .space = *space};
      array = space == finding::Space::lds       ? "__shared__ array"
              : space == finding::Space::scratch ? "local array"
                                                 : "variable";
    }
  }
  description.message =
      fmt::format("{} outside its {}, as the compiler's bounds check found", verb, array);
  return description;
}

class Follower : public wave::InstructionObserver {
 public:
  explicit Follower(Sink& sink) : sink_(sink) {}

  void instruction(const wave::Site& site, const wave::Note& note, wave::LaneMask exec) override {
    if (exec == 0) return;
    const auto& trap = static_cast<const TrapNote&>(note);
    std::call_once(trap.examined, [&] { examine(site.operation, trap); });
    if (trap.is_check)
      sink_.report({.kind = finding::Kind::out_of_bounds, .site = site, .lanes = exec},
                   [&] { return description_of(trap.guarded); });
  }

 private:
  void examine(const Operation& trap, const TrapNote& note) const {
    const finding::Location place = sink_.location_of({trap.address});
    const auto is_there = [&](const Operation* access) {
      const finding::Location other = sink_.location_of({access->address});
      return other.source == place.source && other.callees == place.callees &&
             other.callers == place.callers;
    };
    const finding::Frame& innermost = place.callees.empty() ? place.source : place.callees.front();
    if (innermost.line != 0) {
      // `a[i] += 1` reads before it writes, and the read is what fails first.
      const auto access = std::ranges::find_if(*note.nearby, is_there);
      if (access != note.nearby->end()) note.guarded = *access;
    }
    note.is_check = trap.effects.trap == wave::Trap::failed_bounds_check ||
                    is_access_in_source(innermost, note.guarded != nullptr);
  }

  Sink& sink_;
};

class FailedCheckChecker : public wave::Observer {
 public:
  explicit FailedCheckChecker(Sink& sink) : sink_(sink) {}

  void survey(std::span<const Operation* const> operations) override {
    accesses_ = std::make_shared<Accesses>();
    for (const Operation* operation : operations) {
      const Role role = operation->effects.memory.role;
      if (role == Role::load || role == Role::store || role == Role::atomic)
        accesses_->push_back(operation);
    }
  }

  std::unique_ptr<const wave::Note> study(const Operation& operation) override {
    if (operation.effects.trap == wave::Trap::none) return nullptr;
    auto note = std::make_unique<TrapNote>();
    note->before = true;
    note->nearby = accesses_;
    return note;
  }

  std::unique_ptr<wave::WorkgroupObserver> follow_workgroups() override {
    return std::make_unique<Follower>(sink_);
  }

 private:
  Sink& sink_;
  std::shared_ptr<Accesses> accesses_;
};

}  // namespace

std::unique_ptr<wave::Observer> make_failed_check_checker(const CheckerSetup& setup) {
  return std::make_unique<FailedCheckChecker>(setup.sink);
}

}  // namespace wavecheck::check
