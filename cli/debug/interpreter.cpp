#include "cli/debug/interpreter.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <sstream>
#include <stdexcept>

#include "cli/debug/inspection.hpp"
#include "model/finding/text.hpp"

namespace wavecheck::cli::debug {
namespace {

constexpr i64 kMostSteps = 1'000'000;

void add(Navigator& navigator, Breakpoint breakpoint) {
  const u32 number = navigator.breakpoints.empty() ? 1 : navigator.breakpoints.rbegin()->first + 1;
  fmt::print("{} {} at {}\n", breakpoint.line.line != 0 ? "Breakpoint" : "Watchpoint", number,
             breakpoint.text);
  navigator.breakpoints[number] = std::move(breakpoint);
}

void break_at(Navigator& navigator, const Request& request) {
  request.require_arguments(1, 1, "break [FILE:]LINE");
  const std::string& text = request.arguments[0];
  const std::size_t colon = text.rfind(':');
  LineName name{colon == std::string::npos ? "" : text.substr(0, colon),
                static_cast<u32>(number_in(text.substr(colon + 1), 1, INT32_MAX, "the line"))};
  const std::optional<finding::Frame> frame = navigator.code().find(name);
  if (!frame)
    throw std::invalid_argument(navigator.code().has_lines()
                                    ? "no instruction comes from " + finding::printable(text)
                                    : "this code has no source lines; build with -g");
  name.file = frame->file;
  add(navigator, {trace::line_of(*frame), name});
}

void watch(Navigator& navigator, const Request& request) {
  request.require_arguments(2, 16, "watch[/BYTES] lds|BUFFER OFFSET");
  const MemoryPlace place = memory_place(navigator, request.arguments);
  if (place.space == wave::Space::scratch) throw std::invalid_argument("scratch cannot be watched");
  add(navigator, {fmt::format("{} + {}", place.name, place.offset),
                  {},
                  place.space,
                  place.address,
                  std::min(request.count.value_or(4), place.bytes_left)});
}

void catch_findings(Navigator& navigator, const Request& request) {
  request.require_arguments(1, 1, "catch all|none|KIND,...");
  navigator.caught = check::Selection::parse(request.arguments[0]);
}

void delete_breakpoints(Navigator& navigator, const Request& request) {
  if (request.arguments.empty()) navigator.breakpoints.clear();
  for (const std::string& text : request.arguments)
    if (navigator.breakpoints.erase(
            static_cast<u32>(number_in(text, 1, INT32_MAX, "the breakpoint"))) == 0)
      throw std::invalid_argument("there is no breakpoint " + text);
}

template <Step Kind, Direction Way>
void step(Navigator& navigator, const Request& request) {
  request.require_arguments(0, 1, request.word + " [COUNT]");
  const i64 count =
      request.arguments.empty() ? 1 : number_in(request.arguments[0], 1, kMostSteps, "the count");
  for (i64 i = 0; i < count && (i == 0 || !Navigator::is_interrupted); ++i)
    navigator.step(Kind, Way);
}

template <Direction Way>
void resume(Navigator& navigator, const Request&) {
  navigator.resume(Way);
}

void start(Navigator& navigator, const Request&) {
  navigator.start();
  navigator.go_to_choice();
}

void run(Navigator& navigator, const Request&) {
  navigator.start();
  navigator.resume(Direction::forward);
}

// Whether the user has asked for "all", which takes a choice back.
bool is_all(const Request& request, std::string_view form) {
  request.require_arguments(1, 3, form);
  return request.arguments[0] == "all";
}

void choose_workgroup(Navigator& navigator, const Request& request) {
  if (is_all(request, "workgroup X[,Y[,Z]]|all")) return navigator.choice.workgroup.reset();
  std::string text;
  for (const std::string& word : request.arguments) text += word + ' ';
  std::ranges::replace_if(text, [](char c) { return c == ',' || c == '(' || c == ')'; }, ' ');
  std::istringstream words(text);
  const runtime::LaunchShape& shape = navigator.replay().launch().shape;
  wave::Dim3 id{0, 0, 0};
  for (const auto axis : {&wave::Dim3::x, &wave::Dim3::y, &wave::Dim3::z}) {
    const bool counts_items = shape.grid_unit == runtime::LaunchShape::Unit::work_items;
    const i64 last = (i64{shape.grid.*axis} - 1) / (counts_items ? shape.workgroup.*axis : 1);
    if (std::string word; words >> word)
      id.*axis = static_cast<u32>(number_in(word, 0, last, "the workgroup"));
  }
  navigator.choice.workgroup = id;
  navigator.go_to_choice();
}

void choose_wave(Navigator& navigator, const Request& request) {
  if (is_all(request, "wave N|all")) return navigator.choice.wave.reset();
  const saved::Replay& replay = navigator.replay();
  const u64 last =
      (replay.launch().shape.workgroup.volume() - 1) / replay.kernel().descriptor.wave_size();
  navigator.choice.wave =
      static_cast<u32>(number_in(request.arguments[0], 0, static_cast<i64>(last), "the wave"));
  navigator.go_to_choice();
}

void choose_lane(Navigator& navigator, const Request& request) {
  if (is_all(request, "lane N|all")) return navigator.choice.lane.reset();
  const i64 lanes = navigator.replay().kernel().descriptor.wave_size();
  navigator.choice.lane =
      static_cast<u32>(number_in(request.arguments[0], 0, lanes - 1, "the lane"));
  navigator.print_position();
}

void frame(Navigator& navigator, const Request&) { navigator.print_position(); }

void help(Navigator&, const Request&) { fmt::print("{}", command_list()); }

struct Command {
  std::string_view name, short_name, arguments, description;
  void (*carry_out)(Navigator&, const Request&);  // null to quit
};

constexpr Direction kForward = Direction::forward, kBack = Direction::back;

constexpr auto kCommands = std::to_array<Command>({
    {"break", "b", " [FILE:]LINE", "Stop when a wave comes to this line", break_at},
    {"watch", "", "[/BYTES] lds|BUFFER OFFSET", "Stop when these bytes are written", watch},
    {"catch", "", " all|none|KIND,...", "Stop at these findings (at first, all)", catch_findings},
    {"delete", "d", " [N]", "Remove a breakpoint, or all", delete_breakpoints},
    {"workgroup", "wg", " X[,Y[,Z]]|all", "Go to this workgroup, and break only there",
     choose_workgroup},
    {"wave", "", " N|all", "Go to this wave, and break only there", choose_wave},
    {"lane", "", " N|all", "Look at this lane, and break only where it is on", choose_lane},
    {"run", "r", "", "Start again, and continue", run},
    {"start", "", "", "Start again", start},
    {"continue", "c", "", "Go on to the next stop", resume<kForward>},
    {"step", "s", " [N]", "To the wave's next line", step<Step::line, kForward>},
    {"next", "n", " [N]", "The same, over calls", step<Step::line_over_calls, kForward>},
    {"stepi", "si", " [N]", "To its next instruction", step<Step::instruction, kForward>},
    {"finish", "", "", "Out of this function", step<Step::out_of_call, kForward>},
    {"reverse-continue", "rc", "", "Back to the last stop", resume<kBack>},
    {"reverse-step", "rs", " [N]", "Back a line", step<Step::line, kBack>},
    {"reverse-next", "rn", " [N]", "The same, over calls", step<Step::line_over_calls, kBack>},
    {"reverse-stepi", "rsi", " [N]", "Back an instruction", step<Step::instruction, kBack>},
    {"print", "p", "[/FORMAT] v3|s[4:5]|VARIABLE", "A register in all lanes, or a variable", print},
    {"lanes", "", "[/FORMAT] VARIABLE", "A variable in all lanes", print_in_all_lanes},
    {"x", "", "[/8FORMAT] lds|scratch|BUFFER OFFSET", "Elements of memory, here 8", examine},
    {"info", "i", " TOPIC", "locals, registers, launch, buffers or breakpoints", info},
    {"backtrace", "bt", "", "The stack", backtrace},
    {"where", "", "", "The same", backtrace},
    {"frame", "f", "", "Where the wave is", frame},
    {"list", "l", " [LINE]", "The source", list},
    {"disassemble", "", "[/N]", "The next instructions", disassemble},
    {"trace", "", "[/FORMAT] FILE", "Write all that this wave does, with values", write_trace},
    {"help", "h", "", "This list", help},
    {"quit", "q", "", "Leave", nullptr},
});

// As in gdb, a short name goes first, and then any start that fits only one name.
const Command& command_named(const std::string& word) {
  std::vector<const Command*> fitting;
  for (const Command& command : kCommands) {
    if (command.name == word || command.short_name == word) return command;
    if (command.name.starts_with(word)) fitting.push_back(&command);
  }
  if (fitting.size() == 1) return *fitting[0];
  throw std::invalid_argument(
      fmt::format("'{}' is {}; `help` lists them", finding::printable(word),
                  fitting.empty() ? "no command" : "the start of several commands"));
}

}  // namespace

bool interpret(Navigator& navigator, const std::string& line) {
  const Request request = Request::parse(line);
  if (request.word.empty()) return true;
  const Command& command = command_named(request.word);
  if (command.carry_out != nullptr) command.carry_out(navigator, request);
  return command.carry_out != nullptr;
}

std::string command_list() {
  std::string text;
  for (const Command& command : kCommands)
    text += fmt::format("  {:<4}{:<38}{}\n", command.short_name,
                        std::string(command.name).append(command.arguments), command.description);
  return text + "A FORMAT is x, t, d, u, f, or a name such as fp16, bf16, fp8, fp64 or int64.\n";
}

}  // namespace wavecheck::cli::debug
