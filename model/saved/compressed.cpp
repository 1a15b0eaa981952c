#include "model/saved/compressed.hpp"

#include <zstd.h>
#include <zstd_errors.h>

#include <algorithm>
#include <istream>
#include <ostream>
#include <stdexcept>

namespace wavecheck::saved {
namespace {

// Tensors are mostly noise, which higher levels take longer over and make no smaller.
constexpr int kLevel = 1;

[[noreturn]] void refuse(const std::string& cause) { throw std::invalid_argument(cause); }

}  // namespace

CompressedWriter::CompressedWriter(std::ostream& file)
    : file_(file), context_(ZSTD_createCCtx(), ZSTD_freeCCtx), packed_(ZSTD_CStreamOutSize(), 0) {
  ZSTD_CCtx_setParameter(context_.get(), ZSTD_c_compressionLevel, kLevel);
  ZSTD_CCtx_setParameter(context_.get(), ZSTD_c_checksumFlag, 1);
}

void CompressedWriter::compress(std::span<const std::byte> bytes, bool is_last) {
  ZSTD_inBuffer input{bytes.data(), bytes.size(), 0};
  for (bool more = true; more;) {
    ZSTD_outBuffer output{packed_.data(), packed_.size(), 0};
    const std::size_t left = ZSTD_compressStream2(context_.get(), &output, &input,
                                                  is_last ? ZSTD_e_end : ZSTD_e_continue);
    if (ZSTD_isError(left) != 0) throw std::runtime_error(ZSTD_getErrorName(left));
    file_.write(packed_.data(), static_cast<std::streamsize>(output.pos));
    more = is_last ? left != 0 : input.pos < input.size;
  }
}

CompressedReader::CompressedReader(std::istream& file)
    : file_(file), context_(ZSTD_createDCtx(), ZSTD_freeDCtx) {}

bool CompressedReader::refill() {
  while (plain_used_ == plain_.size()) {
    if (has_ended_) return false;
    if (packed_used_ == packed_.size()) {
      packed_.resize(ZSTD_DStreamInSize());
      file_.read(packed_.data(), static_cast<std::streamsize>(packed_.size()));
      packed_.resize(static_cast<std::size_t>(file_.gcount()));
      packed_used_ = 0;
      if (packed_.empty()) refuse("it is cut short");
    }
    plain_.resize(ZSTD_DStreamOutSize());
    ZSTD_inBuffer input{packed_.data(), packed_.size(), packed_used_};
    ZSTD_outBuffer output{plain_.data(), plain_.size(), 0};
    const std::size_t left = ZSTD_decompressStream(context_.get(), &output, &input);
    if (ZSTD_getErrorCode(left) == ZSTD_error_prefix_unknown) refuse("it is no saved launch");
    if (ZSTD_isError(left) != 0) refuse(std::string("it is damaged: ") + ZSTD_getErrorName(left));
    has_ended_ = left == 0;
    packed_used_ = input.pos;
    plain_.resize(output.pos);
    plain_used_ = 0;
  }
  return true;
}

void CompressedReader::require_more() {
  if (!refill()) refuse("it is damaged: it holds less than its header says");
}

std::string CompressedReader::read_line(u64 most_bytes) {
  for (std::string line; line.size() <= most_bytes && refill();) {
    const std::size_t end = plain_.find('\n', plain_used_);
    line.append(plain_, plain_used_, end - plain_used_);
    plain_used_ = end == std::string::npos ? plain_.size() : end + 1;
    if (end != std::string::npos) return line;
  }
  refuse("it is no saved launch");
}

Bytes CompressedReader::read(u64 size) {
  Bytes bytes;
  while (bytes.size() < size) {
    require_more();
    const auto rest = std::as_bytes(std::span(plain_)).subspan(plain_used_);
    const auto piece = rest.first(std::min(rest.size(), size - bytes.size()));
    bytes.insert(bytes.end(), piece.begin(), piece.end());
    plain_used_ += piece.size();
  }
  return bytes;
}

void CompressedReader::finish() {
  if (refill() || packed_used_ != packed_.size() || file_.peek() != EOF)
    refuse("it is damaged: it holds more than its header says");
}

}  // namespace wavecheck::saved
