#include "model/finding/suppression.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <stdexcept>

#include "model/finding/words.hpp"

namespace wavecheck::finding {

// Something about a finding that a condition can ask for.
struct Subject {
  using Values = std::vector<std::string>;

  std::string_view name;
  Values (*values_in)(const Finding&);          // a condition holds if one of these fits
  std::span<const std::string_view> choices{};  // what a condition may list; empty for a pattern
};

namespace {

using Values = Subject::Values;

bool in_word(char c) {
  return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || (c >= '0' && c <= '9') || c == '_' ||
         c == '-' || c == '.' || (c & 0x80) != 0;
}

bool splits_word(std::string_view text, std::size_t position) {
  return position != 0 && position < text.size() && in_word(text[position - 1]) &&
         in_word(text[position]);
}

// `get` takes the Finding and each Note, whose fields for a party have the same names.
template <class Get>
Values of_parties(const Finding& finding, Get get) {
  Values values;
  get(finding, values);
  for (const Note& note : finding.notes) get(note, values);
  return values;
}

template <class Get>
Values of_accesses(const Finding& finding, Get get) {
  return of_parties(finding, [&](const auto& party, Values& values) {
    if (party.access) values.emplace_back(get(*party.access));
  });
}

template <class Get>
Values of_frames(const Finding& finding, Get get) {
  return of_parties(finding, [&](const auto& party, Values& values) {
    values.push_back(get(party.location.source));
    for (const Frame& frame : party.location.callees) values.push_back(get(frame));
    for (const Frame& frame : party.location.callers) values.push_back(get(frame));
  });
}

Values functions_in(const Finding& finding) {
  Values values = of_frames(finding, [](const Frame& frame) { return frame.function; });
  values.push_back(finding.location.symbol);
  for (const Note& note : finding.notes) values.push_back(note.location.symbol);
  return values;
}

Values sources_in(const Finding& finding) {
  return of_frames(finding, [](const Frame& frame) {
    return frame.file.empty() ? "" : fmt::format("{}:{}", frame.file, frame.line);
  });
}

Values calls_in(const Finding& finding) {
  return of_parties(finding,
                    [](const auto& party, Values& values) { values.push_back(party.call); });
}

Values buffers_in(const Finding& finding) {
  return of_accesses(finding, [](const Access& access) { return access.buffer; });
}

Values spaces_in(const Finding& finding) {
  return of_accesses(finding, [](const Access& access) { return name_of(access.space); });
}

Values access_kinds_in(const Finding& finding) {
  return of_accesses(finding, [](const Access& access) { return name_of(access.kind); });
}

Values symptom_in(const Finding& finding) { return {std::string(name_of(finding.symptom))}; }

Values undefined_space_in(const Finding& finding) {
  if (!finding.undefined || !finding.undefined->space) return {};
  return {std::string(name_of(*finding.undefined->space))};
}

Values computing_kernel_in(const Finding& finding) {
  return finding.undefined ? Values{finding.undefined->kernel} : Values{};
}

constexpr auto kSubjects = std::to_array<Subject>({
    {"kernel", [](const Finding& finding) { return Values{finding.kernel}; }},
    {"function", functions_in},
    {"source", sources_in},
    {"call", calls_in},
    {"error", [](const Finding& finding) { return Values{finding.error}; }},
    {"buffer", buffers_in},
    {"space", spaces_in, kSpaceNames},
    {"access", access_kinds_in, kAccessKindNames},
    {"symptom", symptom_in, kSymptomNames},
    {"undefined-in", undefined_space_in, kSpaceNames},
    {"computed-in", computing_kernel_in},
});

std::vector<std::string_view> items_of(std::string_view list) {
  std::vector<std::string_view> items;
  while (!list.empty()) items.push_back(trimmed(take_until(list, ",")));
  return items;
}

void check_choices(const Subject& subject, std::string_view list) {
  for (const std::string_view item : items_of(list)) {
    if (std::ranges::count(subject.choices, item) != 0) continue;
    std::string message =
        fmt::format("'{}' cannot be '{}'; it takes a list of", subject.name, item);
    for (const std::string_view choice : subject.choices) message.append(" ").append(choice);
    throw std::invalid_argument(message);
  }
}

}  // namespace

bool matches(std::string_view pattern, std::string_view text) {
  // The earliest place for each piece between stars leaves the most room for the rest.
  std::size_t position = 0;
  for (bool first = true, last = false; !last; first = false) {
    last = pattern.find('*') == std::string_view::npos;
    const std::string_view piece = take_until(pattern, "*");
    for (;; ++position) {
      position = text.find(piece, position);
      if (position == std::string_view::npos) return false;
      if (!(first && splits_word(text, position)) &&
          !(last && splits_word(text, position + piece.size())))
        break;
    }
    position += piece.size();
  }
  return true;
}

Suppression::Suppression(std::string_view line) {
  if (const std::string_view kind = take_word(line); kind != "*") kind_ = kind_named(kind);
  add_condition(line);
}

void Suppression::add_condition(std::string_view text) {
  const auto* subject = std::ranges::find(kSubjects, take_word(text), &Subject::name);
  if (subject == kSubjects.end() || text.empty()) {
    std::string message =
        fmt::format("{} must be followed by a subject and a pattern; the subjects are",
                    conditions_.empty() ? "the kind" : "'and'");
    for (const Subject& known : kSubjects) message.append(" ").append(known.name);
    throw std::invalid_argument(message);
  }
  if (!subject->choices.empty()) check_choices(*subject, text);
  conditions_.push_back({subject, std::string(text)});
}

bool Suppression::fits(const Finding& finding) const {
  if (kind_ && kind_ != finding.kind) return false;
  return std::ranges::all_of(conditions_, [&](const Condition& condition) {
    return std::ranges::any_of(condition.subject->values_in(finding),
                               [&](const std::string& value) {
                                 if (condition.subject->choices.empty())
                                   return !value.empty() && matches(condition.wanted, value);
                                 return std::ranges::count(items_of(condition.wanted), value) != 0;
                               });
  });
}

std::string Suppression::to_text(std::string_view separator) const {
  std::string text(kind_ ? name_of(*kind_) : "*");
  for (const Condition& condition : conditions_) {
    if (&condition != conditions_.data()) text.append(separator).append("and");
    text += fmt::format(" {} {}", condition.subject->name, condition.wanted);
  }
  return text;
}

}  // namespace wavecheck::finding
