// Values captured on gfx1200, for the vector instructions that gfx950 has under the same name.
#include <fstream>
#include <nlohmann/json.hpp>
#include <regex>

#include "model/wave/fidelity.hpp"
#include "properties/support/oracles.hpp"
#include "properties/wave/examples.hpp"

namespace wavecheck::wave {
namespace {

using nlohmann::json;

constexpr u32 kCapturedLanes = 32;

u32 word(const json& hex) {
  return static_cast<u32>(std::stoul(hex.get<std::string>(), nullptr, 16));
}
std::size_t index_of(const std::string& name) { return std::stoul(name.substr(1)); }

// A wave64 has a pair of registers for a lane mask.
std::string for_wave64(const std::string& text) {
  static const std::regex mask("\\b(s16|vcc_lo)\\b");
  return std::regex_replace(text, mask, "vcc");
}

void set_inputs(Rig& rig, const json& init) {
  rig.in.exec = ~0U;
  for (const auto& [name, value] : init.items()) {
    if (name == "exec_lo")
      rig.in.exec = word(value);
    else if (name == "vcc_lo" || name == "s16")
      rig.in.vcc = word(value);
    else if (name[0] == 's')
      rig.in.s.at(index_of(name)) = word(value);
    else
      rig.in.v.at(index_of(name)) =
          lanes_of([&](u32 lane) { return word(value.is_array() ? value[lane % 16] : value); });
  }
}

void check_result(const Registers& out, const json& row) {
  const json& expect = row["expect"];
  for (const char* mask : {"s16", "vcc_lo"})
    if (expect.contains(mask)) CHECK(out.vcc == word(expect[mask]));
  if (!expect.contains("v6")) return;
  const bool wide = expect.contains("v7");
  const u32 lane = row.value("lane", kCapturedLanes - 1);
  const u64 got = out.v[6][lane] | (wide ? u64{out.v[7][lane]} << 32 : 0);
  const u64 want = word(expect["v6"]) | (wide ? u64{word(expect["v7"])} << 32 : 0);
  // NaN, infinity and zero must match exactly; none is within a tolerance of a number in the rows.
  const u64 tolerance = row.contains("tol") ? row["tol"]["max"].get<u64>() : 0;
  CAPTURE(got, want);
  CHECK(std::max(got, want) - std::min(got, want) <= tolerance);
}

}  // namespace

TEST_CASE("instructions shared with gfx1200 give what its silicon gave") {
  const auto path = test::oracle("silicon/gfx1200_alu.jsonl");
  if (!path) return;
  std::ifstream file(*path);
  int checked = 0;
  for (std::string line; std::getline(file, line);) {
    const json row = json::parse(line);
    const std::string text = for_wave64(row["asm"]);
    const Fidelity fidelity = fidelity_of(target_named("gfx950"), isa::parse_instruction(text));
    if (!text.starts_with("v_") || fidelity.level == Fidelity::Level::unsupported) continue;
    CAPTURE(line);
    Rig rig("gfx950");
    // gfx12 has no IEEE mode, and only outside it does gfx9 apply output modifiers.
    if (text.find("mul:") != std::string::npos || text.find("div:") != std::string::npos)
      rig.mode = {0x100};
    set_inputs(rig, row["init"]);
    check_result(rig.run(text), row);
    ++checked;
  }
  CHECK(checked > 0);
}

}  // namespace wavecheck::wave
