// A wave's instructions, each with the registers that it wrote, as a text file.
#include <fmt/core.h>

#include <cerrno>
#include <cstring>
#include <fstream>
#include <stdexcept>

#include "cli/debug/inspection.hpp"
#include "model/finding/text.hpp"
#include "model/trace/value_text.hpp"
#include "model/wave/base/lanes.hpp"
#include "model/wave/state/wave_values.hpp"

namespace wavecheck::cli::debug {
namespace {

constexpr std::string_view kHeading = "# wavecheck trace of ";

// Any name will do for this file, so a slip could cost the launch or the source.
void require_no_other_file(const std::string& path) {
  std::error_code error;
  std::string start(kHeading.size(), ' ');
  if (std::filesystem::is_regular_file(path, error) && std::filesystem::file_size(path) != 0 &&
      !(std::ifstream(path).read(start.data(), std::ssize(start)) && start == kHeading))
    throw std::invalid_argument(fmt::format("{} is no trace, and would be overwritten", path));
}

std::string results_of(const wave::Operation& operation, const wave::Wave& wave,
                       const Request& request) {
  std::string text;
  for (const trace::Register each : trace::registers_in(operation.writes)) {
    text += fmt::format("    {} =", name_of(each));
    for (u32 lane = 0; lane < (each.is_scalar() ? 1 : wave.lane_count); ++lane)
      text += ' ' + word_text(value_of(wave, each.file, each.index, lane), 32, request);
    text += '\n';
  }
  return text;
}

}  // namespace

void write_trace(Navigator& navigator, const Request& request) {
  request.require_arguments(1, 1, "trace[/FORMAT] FILE");
  format_of(request);
  const std::string& path = request.arguments[0];
  const wave::WaveId wave = navigator.moment().wave;
  require_no_other_file(path);
  std::ofstream file(path);
  const std::string name = finding::wave_text({trace::workgroup_of(wave), wave.wave});
  file << kHeading << name << '\n';

  const wave::Operation* last = nullptr;
  u64 count = 0;
  navigator.visit_all([&](const trace::Moment& moment) {
    if (!file || !moment.is_of(wave)) return;
    if (last != nullptr) file << results_of(*last, *moment.state, request);
    last = moment.operation;
    file << fmt::format("{} {}: {}  ; lanes {}\n", ++count,
                        trace::line_of(navigator.code().line_at(last->address).location),
                        last->instruction.text,
                        moment.exec != 0 ? trace::ranges_text(moment.exec) : "none");
  });
  file.close();
  if (!file)
    throw std::invalid_argument(fmt::format("cannot write {}: {}", path, std::strerror(errno)));
  fmt::print("Wrote {} of {} to {}\n", finding::counted(count, "instruction"), name, path);
}

}  // namespace wavecheck::cli::debug
