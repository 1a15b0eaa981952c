#pragma once

#include <map>
#include <string>
#include <vector>

namespace wavecheck::hiprtc {

// A hiprtcProgram: a source with its headers, and what its last compilation gave.
class Program {
 public:
  Program(std::string source, const std::string& name, std::map<std::string, std::string> headers);

  // Asks for the symbol of a kernel or variable, such as `scale<float>` or `&space::count`.
  void add_name_expression(const std::string& expression);

  // False if the source or the options are refused, and the log then says why. Throws if there is
  // no compiler.
  bool compile(const std::vector<std::string>& options);

  // Null unless the expression was added before a compilation that succeeded.
  const char* lowered_name(const std::string& expression) const;

  const std::string& log() const { return log_; }
  // With -fgpu-rdc there is bitcode, and otherwise a code object. The other is empty.
  const std::string& code() const { return code_; }
  const std::string& bitcode() const { return bitcode_; }

 private:
  std::string source_with_names() const;
  void read_lowered_names(const std::string& llvm_text);

  std::string source_, name_;
  std::map<std::string, std::string> headers_;
  std::map<std::string, std::string> lowered_names_;  // by expression, without a leading &
  std::string log_, code_, bitcode_;
};

}  // namespace wavecheck::hiprtc
