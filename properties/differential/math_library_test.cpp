// AMD's device math library leans on instructions that plain C++ never yields, such as
// v_trig_preop_f64, and on the accuracy of the approximate ones.
#include <fmt/core.h>

#include <bit>
#include <cmath>
#include <limits>

#include "model/runtime/device.hpp"
#include "properties/differential/values.hpp"
#include "properties/support/catch.hpp"
#include "toolchain/compiler.hpp"

namespace wavecheck::differential {
namespace {

constexpr unsigned kCount = 2048;

struct Function {
  std::string_view name;
  long double (*reference)(long double x, long double y);
  double ulps;  // OpenCL's bound, which the library is written to meet
  bool binary = false;
};

#define UNARY(name, ulps) {#name, [](long double x, long double) { return std::name(x); }, ulps}
#define BINARY(name, ulps) \
  {#name, [](long double x, long double y) { return std::name(x, y); }, ulps, true}

constexpr auto kFunctions = std::to_array<Function>({
    UNARY(sin, 4),
    UNARY(tan, 5),
    UNARY(asin, 4),
    UNARY(exp, 3),
    UNARY(expm1, 3),
    UNARY(log, 3),
    UNARY(log1p, 2),
    UNARY(cbrt, 2),
    UNARY(tanh, 5),
    UNARY(erfc, 16),
    UNARY(logb, 0),
    BINARY(atan2, 6),
    BINARY(pow, 16),
    BINARY(hypot, 4),
    BINARY(fmod, 0),
    BINARY(remainder, 0),
    {"rsqrt", [](long double x, long double) { return 1 / std::sqrt(x); }, 2},
});

std::string source() {
  std::string text = "using f32 = float;\nusing f64 = double;\n";
  for (const Function& function : kFunctions)
    for (const char* type : {"f32", "f64"})
      text += fmt::format(R"(
        extern "C" __attribute__((device)) {1} __ocml_{0}_{1}({1}{2});
        extern "C" __attribute__((global)) void {0}_{1}(const {1}* in, {1}* out) {{
          const unsigned i = __builtin_amdgcn_workgroup_id_x() * 64 + __builtin_amdgcn_workitem_id_x();
          out[i] = __ocml_{0}_{1}(in[i]{3});
        }})",
                          function.name, type, function.binary ? fmt::format(", {}", type) : "",
                          function.binary ? ", in[i + 1]" : "");
  return text;
}

template <class T>
long double error_in_ulps(T actual, long double exact) {
  using Limits = std::numeric_limits<T>;
  if (actual == static_cast<T>(exact) || (std::isnan(actual) && std::isnan(exact))) return 0;
  const int exponent = std::max(std::ilogb(exact), Limits::min_exponent - 1);
  return std::abs(actual - exact) /
         std::ldexp(static_cast<long double>(Limits::epsilon()), exponent);
}

template <class T, class Bits>
void check_functions(runtime::Device& device, runtime::Module& module, std::string_view type) {
  Random random(1);
  std::vector<T> in(kCount + 1);
  std::vector<T> out(kCount);
  for (T& x : in)
    x = std::bit_cast<T>(static_cast<Bits>(draw_value(random, Type::named(type).scalar())));
  // pow(1, NaN) and hypot(inf, NaN) are numbers only for a quiet NaN.
  for (T& x : in) x = std::isnan(x) ? std::numeric_limits<T>::quiet_NaN() : x;
  const std::array buffers{
      device.allocate(runtime::MemoryKind::device, in.size() * sizeof(T), "in"),
      device.allocate(runtime::MemoryKind::device, out.size() * sizeof(T), "out")};
  device.write(buffers[0], std::as_bytes(std::span(in)));

  for (const Function& function : kFunctions) {
    const std::string name = fmt::format("{}_{}", function.name, type);
    device.launch(*device.find_kernel(module, name), {{kCount / 64, 1, 1}, {64, 1, 1}},
                  std::as_bytes(std::span(buffers)));
    device.read(std::as_writable_bytes(std::span(out)), buffers[1]);
    std::string wrong;
    for (unsigned i = 0; i < kCount && wrong.empty(); ++i)
      if (!(error_in_ulps(out[i], function.reference(in[i], in[i + 1])) <= function.ulps))
        wrong = fmt::format("{}({:a}, {:a}) gave {:a}", name, in[i], in[i + 1], out[i]);
    INFO(wrong);
    CHECK(wrong.empty());
  }
}

}  // namespace

TEST_CASE("the device math library keeps its error bounds") {
  for (const Target& target : representative_targets()) {
    INFO(target.name);
    const std::string code = toolchain::compile_code_object(
        source(), {std::string(target.name), {"-O2"}, toolchain::DeviceSupport::libraries});
    runtime::Device device(target);
    runtime::Module& module = device.load_module(std::as_bytes(std::span(code)));
    check_functions<float, std::uint32_t>(device, module, "f32");
    check_functions<double, std::uint64_t>(device, module, "f64");
    // Some arguments are outside their function's domain.
    for (const finding::Finding& found : device.findings())
      CHECK((found.suppressed || found.kind == finding::Kind::invalid_float));
  }
}

}  // namespace wavecheck::differential
