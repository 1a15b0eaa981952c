// What the debugger knows of the launch's code. Unlike a replay, it lasts through restarts.
#pragma once

#include <map>
#include <string>
#include <unordered_map>
#include <vector>

#include "model/runtime/locator.hpp"
#include "model/saved/replay.hpp"
#include "model/trace/source_text.hpp"

namespace wavecheck::cli::debug {

// "sum.hip:9", or "9" for any file.
struct LineName {
  std::string file;
  u32 line = 0;

  [[nodiscard]] bool fits(const finding::Frame& frame) const;
  // In any of its frames.
  [[nodiscard]] bool fits(const finding::Location& location) const;
};

class Code {
 public:
  struct Line {
    finding::Location location;
    u32 identity;   // equal for the instructions of one source line, under the same inlining
    bool is_users;  // it has a line of its own, in code that is no library's
  };

  Code(const saved::Replay& replay, const finding::Filter& filter);

  const Line& line_at(u64 address);
  // Takes a wave::Site::path.
  finding::Location locate(std::vector<u64> path);
  [[nodiscard]] bool has_lines() { return !locator_.line_starts().empty(); }
  // Nothing if no instruction comes from that line.
  std::optional<finding::Frame> find(const LineName& name);
  std::vector<isa::SourceVariable> variables_at(u64 address);

  trace::SourceFiles sources;

 private:
  u64 address_;
  isa::CodeObject object_;
  runtime::Locator locator_;
  isa::SourceMap debug_information_;
  runtime::Libraries libraries_;
  std::unordered_map<u64, Line> lines_;
  std::map<std::string, u32> identities_;
};

}  // namespace wavecheck::cli::debug
