// The file of cases that wavecheck writes and the runner reads. They are exported together, so it
// has no version. The runner is built where there are no libraries, so this uses none.
#pragma once

#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

#include "harness/job.hpp"

namespace wavecheck::crosscheck {

constexpr int kResultsVersion = 1;

struct Record {
  std::string description;  // JSON, which goes into the results as it is
  std::string module;       // the code object that has its kernels
  std::vector<harness::Buffer> buffers;
  std::vector<harness::Launch> launches;
};

// Hands `move` each member, so that the writer and the reader cannot differ.
template <class Move, class Whole>
void each_member(Move& move, Whole& whole) {
  if constexpr (requires { whole.description; })
    move(whole.description, whole.module, whole.buffers, whole.launches);
  else if constexpr (requires { whole.pieces; })
    move(whole.name, whole.size, whole.pieces);
  else if constexpr (requires { whole.bytes; })
    move(whole.offset, whole.bytes);
  else
    move(whole.kernel, whole.workgroups, whole.threads, whole.dynamic_lds_bytes, whole.arguments,
         whole.pointers);
}

template <class T>
concept Plain = std::is_trivially_copyable_v<T>;

class Writer {
 public:
  template <class... Values>
  void operator()(const Values&... values) {
    (put(values), ...);
  }
  [[nodiscard]] const std::string& bytes() const { return bytes_; }

 private:
  template <class T>
  void put(const T& value) {
    if constexpr (Plain<T>) {
      bytes_.append(reinterpret_cast<const char*>(&value), sizeof value);
    } else if constexpr (requires { value.begin(); }) {
      put(std::uint64_t{value.size()});
      for (const auto& item : value) put(item);
    } else {
      each_member(*this, value);
    }
  }

  std::string bytes_;
};

class Reader {
 public:
  explicit Reader(std::string_view bytes) : rest_(bytes) {}

  template <class... Values>
  void operator()(Values&... values) {
    (get(values), ...);
  }

 private:
  void require(std::uint64_t bytes) const {
    if (bytes > rest_.size()) throw std::invalid_argument("the file of cases is cut short");
  }

  template <class T>
  void get(T& value) {
    if constexpr (Plain<T>) {
      require(sizeof value);
      rest_.copy(reinterpret_cast<char*>(&value), sizeof value);
      rest_.remove_prefix(sizeof value);
    } else if constexpr (requires { value.begin(); }) {
      std::uint64_t count = 0;
      get(count);
      require(count);
      value.resize(count);
      for (auto& item : value) get(item);
    } else {
      each_member(*this, value);
    }
  }

  std::string_view rest_;
};

// FNV-1a, in decimal. Stored results hold these, so the members of a buffer keep their order.
template <class T>
std::string fingerprint_of(const T& value) {
  Writer writer;
  writer(value);
  std::uint64_t hash = 0xcbf29ce484222325;
  for (const char byte : writer.bytes())
    hash = (hash ^ static_cast<unsigned char>(byte)) * 0x100000001b3;
  return std::to_string(hash);
}

}  // namespace wavecheck::crosscheck
