// Values captured on gfx1200. Each row's bytes are executed on gfx1201, which has the same set.
#include <fstream>
#include <nlohmann/json.hpp>

#include "model/number/rounding.hpp"
#include "properties/support/oracles.hpp"
#include "properties/wave/examples.hpp"

namespace wavecheck::wave {
namespace {

using nlohmann::json;

u32 word(const json& hex) {
  return static_cast<u32>(std::stoul(hex.get<std::string>(), nullptr, 16));
}
std::size_t index_of(const std::string& name) { return std::stoul(name.substr(1)); }

// One value fills all lanes, and a list repeats.
u32 value_in(const json& value, u32 lane) {
  return word(value.is_array() ? value[lane % value.size()] : value);
}

Registers inputs_of(const json& init) {
  Registers in{.exec = ~0U};
  for (const auto& item : init.items()) {
    const std::string& name = item.key();
    if (name == "exec_lo")
      in.exec = word(item.value());
    else if (name == "vcc_lo")
      in.vcc = word(item.value());
    else if (name == "scc")
      in.scc = word(item.value()) != 0;
    else if (name[0] == 's')
      in.s.at(index_of(name)) = word(item.value());
    else
      in.v.at(index_of(name)) = lanes_of([&](u32 lane) { return value_in(item.value(), lane); });
  }
  return in;
}

std::string code_of(const std::string& hex) {
  std::string code;
  for (std::size_t i = 0; i < hex.size(); i += 2) code.append(".byte 0x").append(hex, i, 2) += '\n';
  return code;
}

// NaN, infinity and zero have no tolerance.
u64 tolerance_between(const json& tolerance, u64 got, u64 want) {
  const std::string kind = tolerance["kind"];
  for (const u64 bits : {got, want}) {
    const double value = number::decode(kind == "ulp64" ? number::kFp64 : number::kFp32, bits);
    if (kind != "int" && (value == 0 || !std::isfinite(value))) return 0;
  }
  return tolerance["max"];
}

void check_lane(const Registers& out, const json& row, u32 lane) {
  const json& expect = row["expect"];
  const bool tolerant = row.contains("tol");
  for (const auto& [name, value] : expect.items())
    if (name[0] == 'v' && name != "vcc_lo" && !(tolerant && (name == "v6" || name == "v7")))
      CHECK(out.v.at(index_of(name))[lane] == value_in(value, lane));
  if (!tolerant) return;
  const bool wide = expect.contains("v7");
  const u64 got = out.v[6][lane] | (wide ? u64{out.v[7][lane]} << 32 : 0);
  const u64 want =
      value_in(expect["v6"], lane) | (wide ? u64{value_in(expect["v7"], lane)} << 32 : 0);
  CAPTURE(got, want);
  const u64 apart = wide ? std::min(got - want, want - got)
                         : std::min(static_cast<u32>(got - want), static_cast<u32>(want - got));
  CHECK(apart <= tolerance_between(row["tol"], got, want));
}

void check_result(const Registers& out, const json& row) {
  for (const auto& [name, value] : row["expect"].items()) {
    if (name == "exec_lo")
      CHECK(out.exec == word(value));
    else if (name == "vcc_lo")
      CHECK(out.vcc == word(value));
    else if (name == "scc")
      CHECK(out.scc == (word(value) != 0));
    else if (name[0] == 's')
      CHECK(out.s.at(index_of(name)) == word(value));
  }
  for (u32 lane = 0; lane < 32; ++lane)
    if (row.value("lane", lane) == lane) check_lane(out, row, lane);
}

}  // namespace

TEST_CASE("each instruction gives what gfx1200 silicon gave") {
  const auto path = test::oracle("silicon/gfx1200_alu.jsonl");
  if (!path) return;
  std::ifstream file(*path);
  Rig rig("gfx1201");
  const std::vector<CpuLevel> levels = cpu_levels_of_host();
  std::size_t checked = 0;
  for (std::string line; std::getline(file, line);) {
    if (line.find('{') == std::string::npos) continue;
    CAPTURE(line);
    const json row = json::parse(line);
    rig.in = inputs_of(row["init"]);
    // Each instruction has many rows, so it meets every CPU level.
    rig.options.cpu_level = levels[checked++ % levels.size()];
    try {
      check_result(rig.run(code_of(row["bytes"])), row);
    } catch (const std::exception& error) {
      FAIL_CHECK(error.what());
    }
  }
  CHECK(checked > 0);
}

}  // namespace wavecheck::wave
