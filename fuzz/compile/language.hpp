// A source that is not HIP is refused by name, rather than failing to compile in every config.
// These throw std::invalid_argument.
#pragma once

#include <filesystem>
#include <string>

namespace wavecheck::fuzz {

// By the file's extension and its first bytes. It also throws if the file cannot be read.
void refuse_other_languages(const std::filesystem::path& source);

// A .cu file may well hold HIP, so CUDA shows only when the compiler misses one of its headers.
void refuse_cuda(const std::filesystem::path& source, const std::string& diagnostics);

}  // namespace wavecheck::fuzz
