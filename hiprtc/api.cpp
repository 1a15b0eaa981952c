// The C API of hipRTC, with the results that ROCm's gives. Where that one would crash, on a null
// pointer or a destroyed handle, this one returns an error.
#include <algorithm>
#include <array>
#include <cstdio>
#include <memory>
#include <mutex>
#include <stdexcept>

#include "hiprtc/linker.hpp"
#include "hiprtc/program.hpp"
#include "toolchain/files.hpp"

#define WAVECHECK_HIPRTC_API extern "C" __attribute__((visibility("default")))

namespace wavecheck::hiprtc {

enum class Result {
  success = 0,
  out_of_memory = 1,
  program_creation_failure = 2,
  invalid_input = 3,
  invalid_program = 4,
  invalid_option = 5,
  compilation = 6,
  name_expression_not_valid = 10,
  internal_error = 11,
  linking = 100,
};

namespace {

using enum Result;

// Thrown to end a call with that result.
struct Refusal {
  Result result;
};

void require(bool condition, Result otherwise = invalid_input) {
  if (!condition) throw Refusal{otherwise};
}

template <class Body>
Result call(const Body& body) {
  try {
    body();
    return success;
  } catch (const Refusal& refusal) {
    return refusal.result;
  } catch (const std::bad_alloc&) {
    return out_of_memory;
  } catch (const std::exception& error) {  // such as a missing compiler
    std::fprintf(stderr, "wavecheck: error: hipRTC: %s\n", error.what());
    return internal_error;
  }
}

// The live objects of one type. Each is used by one thread at a time, so several compile at once.
template <class Object, Result kIfUnknown>
class Handles {
 public:
  static Object* add(std::unique_ptr<Object> object) {
    const std::scoped_lock lock(all().mutex_);
    Object* const handle = object.get();
    all().objects_[handle] = std::move(object);
    return handle;
  }
  static Object& at(Object* handle) {
    const std::scoped_lock lock(all().mutex_);
    require(all().objects_.contains(handle), kIfUnknown);
    return *handle;
  }
  static void destroy(Object* handle) {
    const std::scoped_lock lock(all().mutex_);
    require(all().objects_.erase(handle) != 0, kIfUnknown);
  }

 private:
  // Never destroyed, since the program's own destructors may still call hipRTC.
  static Handles& all() {
    static auto* const handles = new Handles;
    return *handles;
  }

  std::mutex mutex_;
  std::map<Object*, std::unique_ptr<Object>> objects_;
};

using Programs = Handles<Program, invalid_program>;
using Linkers = Handles<Linker, invalid_input>;

bool has_text(const char* text) { return text != nullptr && *text != '\0'; }

using Output = const std::string& (*)(Program*);
const std::string& code_of(Program* program) { return Programs::at(program).code(); }
const std::string& log_of(Program* program) { return Programs::at(program).log(); }
const std::string& bitcode_of(Program* program) {
  require(!Programs::at(program).bitcode().empty(), invalid_program);
  return program->bitcode();
}

// As in ROCm, a log has no terminating zero, and its size counts none.
Result get(Output output, Program* program, char* bytes) {
  return call([&] {
    require(bytes != nullptr);
    std::ranges::copy(output(program), bytes);
  });
}

Result get_size(Output output, Program* program, std::size_t* size) {
  return call([&] {
    require(size != nullptr);
    *size = output(program).size();
  });
}

// hiprtcJITInputType. Those below 6 are CUDA's.
toolchain::Bitcode::Kind kind_of(int input_type) {
  using enum toolchain::Bitcode::Kind;
  require(input_type >= 6);
  require(input_type >= 100 && input_type <= 102, program_creation_failure);
  return input_type == 100 ? module : input_type == 101 ? bundle : archive_of_bundles;
}

}  // namespace

WAVECHECK_HIPRTC_API const char* hiprtcGetErrorString(Result result) {
  static constexpr std::array kNames{"HIPRTC_SUCCESS",
                                     "HIPRTC_ERROR_OUT_OF_MEMORY",
                                     "HIPRTC_ERROR_PROGRAM_CREATION_FAILURE",
                                     "HIPRTC_ERROR_INVALID_INPUT",
                                     "HIPRTC_ERROR_INVALID_PROGRAM",
                                     "HIPRTC_ERROR_INVALID_OPTION",
                                     "HIPRTC_ERROR_COMPILATION",
                                     "HIPRTC_ERROR_BUILTIN_OPERATION_FAILURE",
                                     "HIPRTC_ERROR_NO_NAME_EXPRESSIONS_AFTER_COMPILATION",
                                     "HIPRTC_ERROR_NO_LOWERED_NAMES_BEFORE_COMPILATION",
                                     "HIPRTC_ERROR_NAME_EXPRESSION_NOT_VALID",
                                     "HIPRTC_ERROR_INTERNAL_ERROR"};
  if (result == linking) return "HIPRTC_ERROR_LINKING";
  const auto index = static_cast<std::size_t>(result);
  return index < kNames.size() ? kNames[index] : "Invalid HIPRTC error code";
}

// Every ROCm gives 9.0.
WAVECHECK_HIPRTC_API Result hiprtcVersion(int* major, int* minor) {
  return call([&] {
    require(major != nullptr && minor != nullptr);
    *major = 9;
    *minor = 0;
  });
}

WAVECHECK_HIPRTC_API Result hiprtcCreateProgram(Program** program, const char* source,
                                                const char* name, int header_count,
                                                const char* const* header_texts,
                                                const char* const* header_names) {
  return call([&] {
    require(program != nullptr, invalid_program);
    require(has_text(source) && header_count >= 0);
    require(header_count == 0 || (header_texts != nullptr && header_names != nullptr));
    std::map<std::string, std::string> headers;
    for (int i = 0; i < header_count; ++i) {
      require(has_text(header_texts[i]) && has_text(header_names[i]));
      headers[header_names[i]] = header_texts[i];
    }
    *program = Programs::add(
        std::make_unique<Program>(source, name == nullptr ? "" : name, std::move(headers)));
  });
}

WAVECHECK_HIPRTC_API Result hiprtcDestroyProgram(Program** program) {
  return call([&] {
    require(program != nullptr);
    if (*program != nullptr) Programs::destroy(*program);
  });
}

WAVECHECK_HIPRTC_API Result hiprtcAddNameExpression(Program* program, const char* expression) {
  return call([&] {
    require(has_text(expression));
    Programs::at(program).add_name_expression(expression);
  });
}

WAVECHECK_HIPRTC_API Result hiprtcCompileProgram(Program* program, int count,
                                                 const char* const* options) {
  return call([&] {
    require(count == 0 || (count > 0 && options != nullptr));
    require(std::count(options, options + count, nullptr) == 0);
    require(Programs::at(program).compile({options, options + count}), compilation);
  });
}

WAVECHECK_HIPRTC_API Result hiprtcGetLoweredName(Program* program, const char* expression,
                                                 const char** name) {
  return call([&] {
    require(expression != nullptr && name != nullptr);
    const char* lowered = Programs::at(program).lowered_name(expression);
    require(lowered != nullptr, name_expression_not_valid);
    *name = lowered;
  });
}

WAVECHECK_HIPRTC_API Result hiprtcGetCode(Program* program, char* code) {
  return get(code_of, program, code);
}

WAVECHECK_HIPRTC_API Result hiprtcGetCodeSize(Program* program, std::size_t* size) {
  return get_size(code_of, program, size);
}

WAVECHECK_HIPRTC_API Result hiprtcGetBitcode(Program* program, char* bitcode) {
  return get(bitcode_of, program, bitcode);
}

WAVECHECK_HIPRTC_API Result hiprtcGetBitcodeSize(Program* program, std::size_t* size) {
  return get_size(bitcode_of, program, size);
}

WAVECHECK_HIPRTC_API Result hiprtcGetProgramLog(Program* program, char* log) {
  return get(log_of, program, log);
}

WAVECHECK_HIPRTC_API Result hiprtcGetProgramLogSize(Program* program, std::size_t* size) {
  return get_size(log_of, program, size);
}

WAVECHECK_HIPRTC_API Result hiprtcLinkCreate(unsigned count, const int* options, void** values,
                                             Linker** linker) {
  return call([&] {
    require(linker != nullptr && (count == 0 || (options != nullptr && values != nullptr)));
    try {
      *linker = Linkers::add(std::make_unique<Linker>(std::span(options, count), values));
    } catch (const std::invalid_argument&) {
      throw Refusal{invalid_option};
    }
  });
}

WAVECHECK_HIPRTC_API Result hiprtcLinkAddData(Linker* linker, int type, const char* bytes,
                                              std::size_t size, const char* /*name*/,
                                              unsigned /*count*/, const int* /*options*/,
                                              void** /*values*/) {
  return call([&] {
    require(bytes != nullptr && size != 0);
    Linkers::at(linker).add({kind_of(type), std::string(bytes, size)});
  });
}

WAVECHECK_HIPRTC_API Result hiprtcLinkAddFile(Linker* linker, int type, const char* path,
                                              unsigned /*count*/, const int* /*options*/,
                                              void** /*values*/) {
  return call([&] {
    require(path != nullptr);
    try {
      Linkers::at(linker).add({kind_of(type), toolchain::read_file(path)});
    } catch (const std::invalid_argument&) {
      throw Refusal{program_creation_failure};
    }
  });
}

// The code lives as long as the linker.
WAVECHECK_HIPRTC_API Result hiprtcLinkComplete(Linker* linker, void** code, std::size_t* size) {
  return call([&] {
    require(code != nullptr && size != nullptr);
    require(Linkers::at(linker).complete(), linking);
    *code = linker->code().data();
    *size = linker->code().size();
  });
}

WAVECHECK_HIPRTC_API Result hiprtcLinkDestroy(Linker* linker) {
  return call([&] { Linkers::destroy(linker); });
}

}  // namespace wavecheck::hiprtc
