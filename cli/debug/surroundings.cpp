// The stack, the source, the code, and the lists of `info`.
#include <fmt/core.h>

#include <algorithm>
#include <stdexcept>

#include "cli/debug/inspection.hpp"
#include "model/finding/text.hpp"
#include "model/saved/pointers.hpp"
#include "model/trace/value_text.hpp"
#include "model/trace/variables.hpp"

namespace wavecheck::cli::debug {
namespace {

constexpr u32 kLinesAround = 5;
constexpr u64 kInstructionsShown = 10;

void print_locals(Navigator& navigator) {
  const trace::Moment& now = navigator.moment();
  const u64 address = now.operation->address;
  const std::size_t frame = navigator.code().line_at(address).location.callees.size();
  bool has_any = false;
  for (const isa::SourceVariable& variable : navigator.code().variables_at(address)) {
    if (variable.is_global || variable.frame != frame) continue;
    has_any = true;
    fmt::print(
        "{} = {}\n", finding::printable(variable.name),
        trace::variable_text(variable, "", navigator.replay(), *now.state, navigator.lane()));
  }
  if (!has_any) fmt::print("No variables; they need -g, and most need -O0.\n");
}

// Those of the instruction that is next, since a wave may have hundreds.
void print_registers(Navigator& navigator, Request request) {
  const wave::Operation& operation = *navigator.moment().operation;
  std::vector<wave::RegisterRange> ranges = operation.reads;
  ranges.insert(ranges.end(), operation.writes.begin(), operation.writes.end());
  std::vector<std::string> names{"exec"};
  for (const trace::Register each : trace::registers_in(ranges)) names.push_back(name_of(each));
  if (request.arguments.size() > 1)
    names.assign(request.arguments.begin() + 1, request.arguments.end());
  for (const std::string& name : names) {
    request.arguments = {name.starts_with('$') ? name : '$' + name};
    print(navigator, request);
  }
}

void print_buffers(const saved::Launch& launch) {
  for (const saved::Anchor& anchor : anchors_of(launch))
    fmt::print("{}: {}{}\n", anchor.text(),
               finding::bytes_text(anchor.buffer->address + anchor.buffer->size - anchor.address),
               anchor.buffer->freed ? ", freed" : "");
}

void print_launch(const saved::Replay& replay) {
  const saved::Launch& launch = replay.launch();
  const runtime::LaunchShape& shape = launch.shape;
  fmt::print(
      "{} on {}\n{}x{}x{} {}, in workgroups of {}x{}x{}; waves of {} lanes\n",
      finding::printable(finding::shorten_name(replay.kernel().display_name)), launch.target,
      shape.grid.x, shape.grid.y, shape.grid.z,
      shape.grid_unit == runtime::LaunchShape::Unit::workgroups ? "workgroups" : "work-items",
      shape.workgroup.x, shape.workgroup.y, shape.workgroup.z,
      replay.kernel().descriptor.wave_size());
  for (std::size_t i = 0; const isa::Argument& argument : replay.kernel().info.arguments) {
    std::string text;
    const std::span bytes = std::span(launch.arguments).subspan(argument.offset, argument.size);
    const std::size_t each = bytes.size() == 8 ? 8 : 4;
    for (std::size_t at = 0; at < bytes.size(); at += each) {
      const std::span word = bytes.subspan(at, std::min(each, bytes.size() - at));
      text +=
          ' ' + trace::value_text(trace::word_in(word), 8 * static_cast<u32>(word.size()), nullptr);
    }
    fmt::print("arg{} ={}\n", i++, text);
  }
}

}  // namespace

void info(Navigator& navigator, const Request& request) {
  const auto asks_for = [&](std::string_view topic) {
    return !request.arguments.empty() && topic.starts_with(request.arguments[0]);
  };
  if (asks_for("locals")) return print_locals(navigator);
  if (asks_for("registers")) return print_registers(navigator, request);
  if (asks_for("launch") || asks_for("args")) return print_launch(navigator.replay());
  if (asks_for("breakpoints") || asks_for("watchpoints")) {
    for (const auto& [number, breakpoint] : navigator.breakpoints)
      fmt::print("{}: {} {}\n", number, breakpoint.line.line != 0 ? "break at" : "watch",
                 breakpoint.text);
    return;
  }
  if (asks_for("buffers")) return print_buffers(navigator.replay().launch());
  throw std::invalid_argument("usage: info locals|registers|launch|buffers|breakpoints");
}

void backtrace(Navigator& navigator, const Request&) {
  const finding::Location location = navigator.code().locate(navigator.moment().path());
  std::vector<finding::Frame> frames = location.callees;
  frames.push_back(location.source);
  frames.insert(frames.end(), location.callers.begin(), location.callers.end());
  for (std::size_t i = 0; const finding::Frame& frame : frames)
    fmt::print("#{:<2} {}{}\n", i++,
               finding::printable(finding::shorten_name(frame.function.empty() ? location.symbol
                                                                               : frame.function)),
               frame.file.empty() ? "" : " at " + trace::line_of(frame));
}

void list(Navigator& navigator, const Request& request) {
  request.require_arguments(0, 1, "list [LINE]");
  const finding::Frame here = navigator.code().locate(navigator.moment().path()).source;
  if (here.file.empty())
    throw std::invalid_argument("this code has no source lines; build with -g");
  const u32 middle =
      request.arguments.empty()
          ? here.line
          : static_cast<u32>(number_in(request.arguments[0], 1, INT32_MAX, "the line"));
  for (u32 line = std::max(middle, kLinesAround + 1) - kLinesAround; line <= middle + kLinesAround;
       ++line)
    fmt::print("{:>5} {} {}\n", line, line == here.line ? '>' : '|',
               navigator.code().sources.line(here.file, line));
}

void disassemble(Navigator& navigator, const Request& request) {
  const wave::Operation* operation = navigator.moment().operation;
  for (u64 i = 0; operation != nullptr && i < request.count.value_or(kInstructionsShown); ++i) {
    fmt::print("{} {:<60} {}\n", i == 0 ? "=>" : "  ", operation->instruction.text,
               trace::line_of(navigator.code().line_at(operation->address).location));
    operation = operation->next;
  }
}

}  // namespace wavecheck::cli::debug
