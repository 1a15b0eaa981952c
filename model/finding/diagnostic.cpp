// A finding in the form of a compiler's diagnostic.
#include <fmt/core.h>

#include <algorithm>

#include "model/finding/finding.hpp"
#include "model/finding/source_line.hpp"
#include "model/finding/text.hpp"

namespace wavecheck::finding {
namespace {

constexpr std::size_t kLongestExcerpt = 240;
constexpr std::size_t kMostStackLines = 10;

// Parameters of the terminal's escape sequence, in the colours that compilers use.
constexpr std::string_view kBold = "1", kRed = "1;31", kMagenta = "1;35", kCyan = "1;36";

std::optional<std::string> excerpt_at(const Frame& frame) {
  std::optional<std::string> text = source_line(frame);
  if (text && text->size() > kLongestExcerpt) text = text->substr(0, kLongestExcerpt) + "...";
  return text;
}

class Diagnostic {
 public:
  explicit Diagnostic(Colour colour) : colour_(colour) {}

  [[nodiscard]] const std::string& text() const { return text_; }

  void add_line(std::string_view line) { text_.append(printable(line)) += '\n'; }

  void add_headline(const Finding& finding) {
    const Severity severity = severity_of(finding);
    text_ += fmt::format(
        "{} {} {}\n", styled(kBold, place_of(finding.location) + ":"),
        styled(severity == Severity::error ? kRed : kMagenta, std::string(name_of(severity)) + ":"),
        styled(kBold, fmt::format("{}: {}", name_of(finding.kind), finding.message)));
  }

  void add_note(const std::string& place, std::string_view message) {
    text_ += fmt::format("{} {} {}\n", styled(kBold, place + ":"), styled(kCyan, "note:"),
                         printable(message));
  }

  // The source line, or failing that the instruction.
  void add_excerpt(const Location& location) {
    if (const auto line = excerpt_at(location.source))
      add_line(fmt::format("{:5} | {}", location.source.line, *line));
    else if (!location.instruction.empty())
      add_line(fmt::format("      | {}", location.instruction));
  }

  void add_stack(const Location& location) {
    add_frames(location.callees, "inside", true);
    // In a kernel that is all a library's, those frames are the only ones to go by.
    add_frames(location.callers, "called from", !location.source.in_library);
  }

  void add_launch(const Finding& finding) {
    add_frames(finding.launched_from, "launched from", true);
  }

 private:
  [[nodiscard]] std::string styled(std::string_view style, std::string_view text) const {
    if (colour_ == Colour::off) return printable(text);
    return fmt::format("\x1b[{}m{}\x1b[0m", style, printable(text));
  }

  // One line for each frame, for each run of library frames, and for the middle of a deep stack.
  void add_frames(std::span<const Frame> frames, std::string_view relation, bool folds_libraries) {
    for (std::size_t lines = 1; !frames.empty(); ++lines) {
      std::size_t count = 1;
      if (folds_libraries && frames[0].in_library)
        while (count < frames.size() && frames[count].in_library) ++count;
      const bool is_too_deep = lines == kMostStackLines - 1 && frames.size() - 1 > count;
      if (is_too_deep) count = frames.size() - 1;
      std::string message = fmt::format(
          "{} {}", relation, frames[0].file.empty() ? "here" : shorten_name(frames[0].function));
      if (count > 1)
        message += fmt::format(", and {} more {}frame{} up to {}", count - 1,
                               is_too_deep ? "" : "library ", count == 2 ? "" : "s",
                               shorten_name(frames[count - 1].function));
      add_note(place_of(frames[0]), message);
      frames = frames.subspan(count);
    }
  }

  Colour colour_;
  std::string text_;
};

std::string origin_text(const Finding& finding) {
  std::string who =
      finding.kernel.empty() ? "  on the host" : "  in " + shorten_name(finding.kernel);
  if (finding.lane)
    who += fmt::format(", {}, lane {}", wave_text(*finding.lane), finding.lane->lane);
  if (finding.count > 1) who += fmt::format("; {} times in all", with_commas(finding.count));
  return who;
}

}  // namespace

std::string to_text(const Finding& finding) { return to_text(finding, Colour::off); }

std::string to_text(const Finding& finding, Colour colour) {
  Diagnostic diagnostic(colour);
  diagnostic.add_headline(finding);
  diagnostic.add_excerpt(finding.location);
  diagnostic.add_stack(finding.location);
  for (const Note& note : finding.notes) {
    diagnostic.add_note(place_of(note.location), note.message);
    if (note.location != finding.location) diagnostic.add_stack(note.location);
  }
  diagnostic.add_launch(finding);
  diagnostic.add_line(origin_text(finding));
  if (!finding.config.empty()) diagnostic.add_line("  with " + finding.config);
  return diagnostic.text();
}

}  // namespace wavecheck::finding
