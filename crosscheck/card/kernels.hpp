// A recorded program's device code: which kernel each handle stands for, and in which code object.
#pragma once

#include <map>
#include <memory>
#include <string>

#include "crosscheck/card/runtime.hpp"
#include "model/isa/code_object.hpp"
#include "model/saved/launch.hpp"

namespace wavecheck::card {

class Kernels {
 public:
  // One of a program's or library's own, which stays in memory until it is removed.
  void add_binary(const void* handle, const void* wrapper);
  // The image is copied, since the program may free it.
  void add_module(const void* handle, const void* image);
  void add_module_file(const void* handle, const std::string& path);
  void remove(const void* handle);

  void add_function(const void* owner, const void* function, const std::string& name);
  void add_variable(const void* owner, const void* host_variable, const std::string& name);

  // Mangled. Null for a handle that was made in a way which is not watched.
  [[nodiscard]] const std::string* name_of(const void* function) const;

  // Fills in the target, the code and the kernel, and adds a buffer, without contents, for each
  // variable. Throws if the code cannot be read, or the card's target is not modelled.
  void describe(const Runtime& runtime, const void* function, saved::Launch& launch) const;

 private:
  struct Owner {
    const void* wrapper = nullptr;  // if it is a binary
    saved::Bytes copy;
    isa::Bytes file;
    std::map<std::string, const void*, std::less<>> variables;  // the host's stand-in for each
  };
  struct Function {
    const void* owner;
    std::string name;
  };

  void add_variables(const Runtime& runtime, const void* handle, const isa::CodeObject& code,
                     saved::Launch& launch) const;

  std::map<const void*, Owner> owners_;
  std::map<const void*, Function> functions_;
};

}  // namespace wavecheck::card
