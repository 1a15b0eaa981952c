// Stands for ROCm's `rocminfo` under `wavecheck run`. Libraries run it to learn the target, and
// look for these lines.
#include <fmt/core.h>

#include <cstdio>
#include <exception>

#include "model/spool/settings.hpp"
#include "model/target/target.hpp"

int main() try {
  const std::string arch = wavecheck::spool::Settings::from_environment().arch;
  const wavecheck::Target& target = wavecheck::target_named(arch.empty() ? "gfx942" : arch);
  const auto line = [](int indent, std::string_view label, const auto& value) {
    fmt::print("{:{}}{:<25}{}\n", "", indent, label, value);
  };
  fmt::print("==========\nHSA Agents\n==========\n*******\nAgent 1\n*******\n");
  line(2, "Name:", "CPU");
  line(2, "Device Type:", "CPU");
  fmt::print("*******\nAgent 2\n*******\n");
  line(2, "Name:", target.name);
  line(2, "Marketing Name:", fmt::format("wavecheck model of {}", target.name));
  line(2, "Vendor Name:", "AMD");
  line(2, "Device Type:", "GPU");
  line(2, "Compute Unit:", target.compute_units);
  line(2, "SIMDs per CU:", target.simds_per_compute_unit);
  line(2, "Wavefront Size:", fmt::format("{0}({0:#x})", target.wave_size));
  line(2, "Workgroup Max Size:", "1024(0x400)");
  fmt::print("  ISA Info:\n    ISA 1\n");
  line(6, "Name:", fmt::format("amdgcn-amd-amdhsa--{}", target.name));
  fmt::print("*** Done ***\n");
  return 0;
} catch (const std::exception& error) {
  std::fprintf(stderr, "rocminfo: %s\n", error.what());
  return 2;
}
