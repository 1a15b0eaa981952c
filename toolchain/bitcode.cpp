#include "toolchain/bitcode.hpp"

#include "toolchain/compiler.hpp"
#include "toolchain/files.hpp"

namespace wavecheck::toolchain {
namespace {

namespace fs = std::filesystem;

void run(const std::vector<std::string>& line, const fs::path& temporary) {
  const Captured tool = capture({line, {{"TMPDIR", temporary}}});
  if (tool.status != 0) throw CompileError(tool.errors);
}

// Writes the input's code for the target beside `stem`, and returns the file.
fs::path unpack(const Bitcode& input, const std::string& arch, const fs::path& stem) {
  if (input.kind == Bitcode::Kind::module) {
    // Text that comes from C may count its terminating zero.
    const bool is_text = !input.bytes.starts_with("BC\xc0\xde");
    fs::path module = stem.string() + (is_text ? ".ll" : ".bc");
    write_file(module, is_text ? input.bytes.substr(0, input.bytes.find('\0')) : input.bytes);
    return module;
  }
  const std::string type = input.kind == Bitcode::Kind::bundle ? "bc" : "a";
  const std::string packed = stem.string() + ".bundled." + type;
  fs::path unpacked = stem.string() + "." + type;
  write_file(packed, input.bytes);
  run({fs::canonical(hip_clang()).parent_path() / "clang-offload-bundler", "--unbundle",
       "--type=" + type, "--targets=hip-amdgcn-amd-amdhsa--" + arch, "--input=" + packed,
       "--output=" + unpacked.string()},
      stem.parent_path());
  return unpacked;
}

}  // namespace

std::string link_bitcode(std::span<const Bitcode> inputs, const std::string& arch,
                         const std::vector<std::string>& flags) {
  if (inputs.empty()) throw CompileError("there is no input to link\n");
  const TemporaryDirectory directory;
  const fs::path output = directory.path() / "code_object.hsaco";
  // A kernel's registers and LDS depend on all that it calls, so code is generated only once the
  // modules are one.
  std::vector<std::string> line{hip_clang(),
                                "--target=amdgcn-amd-amdhsa",
                                "-mcpu=" + arch,
                                "-nogpulib",
                                "-flto",
                                "-Wl,--whole-archive",
                                "-o",
                                output};
  for (auto flag = flags.begin(); flag != flags.end(); ++flag) {
    if (*flag == "-mllvm" && flag + 1 != flags.end())
      line.insert(line.end(), {"-Xlinker", "-plugin-opt=" + *++flag});
    else
      line.push_back(*flag);
  }
  for (std::size_t i = 0; i < inputs.size(); ++i)
    line.push_back(unpack(inputs[i], arch, directory.path() / ("input" + std::to_string(i))));
  run(line, directory.path());
  return read_file(output);
}

}  // namespace wavecheck::toolchain
