// A file as one Zstandard frame with a checksum, written and read piece by piece.
#pragma once

#include <iosfwd>
#include <memory>
#include <string>

#include "model/saved/sparse_bytes.hpp"

struct ZSTD_CCtx_s;  // NOLINT(readability-identifier-naming): the library's
struct ZSTD_DCtx_s;  // NOLINT(readability-identifier-naming)

namespace wavecheck::saved {

class CompressedWriter {
 public:
  explicit CompressedWriter(std::ostream& file);

  void write(std::span<const std::byte> bytes) { compress(bytes, false); }
  void finish() { compress({}, true); }

 private:
  void compress(std::span<const std::byte> bytes, bool is_last);

  std::ostream& file_;
  std::shared_ptr<ZSTD_CCtx_s> context_;
  std::string packed_;
};

// Its functions throw std::invalid_argument with the cause.
class CompressedReader {
 public:
  explicit CompressedReader(std::istream& file);

  std::string read_line(u64 most_bytes);
  // Memory grows with what the file holds, and not with what it claims to.
  Bytes read(u64 size);
  // Checks the checksum, and that nothing follows.
  void finish();

 private:
  // False at the end of the frame.
  bool refill();
  void require_more();

  std::istream& file_;
  std::shared_ptr<ZSTD_DCtx_s> context_;
  std::string packed_, plain_;
  std::size_t packed_used_ = 0, plain_used_ = 0;
  bool has_ended_ = false;
};

}  // namespace wavecheck::saved
