#include "cli/fuzz/space_options.hpp"

#include <fmt/core.h>

#include "model/finding/text.hpp"

namespace wavecheck::cli {

fuzz::SpaceFile space_of(const SpaceOptions& options, const harness::Family& family,
                         std::vector<std::string>& ignored) {
  fuzz::SpaceFile file = fuzz::space_for(family, options.source);
  for (const auto& [parameter, names] :
       {std::pair("out_dtype", options.out_dtypes), std::pair("dtype", options.dtypes)})
    if (!names.empty())
      file.space.put({parameter, std::vector<harness::Value>(names.begin(), names.end())});
  ignored = fuzz::check_parameters(file, family);
  for (const std::string& name : ignored)
    fmt::print(stderr,
               "wavecheck: note: {}: our {} has no counterpart for '{}', which changes nothing\n",
               finding::printable(file.name), family.name, name);
  return file;
}

}  // namespace wavecheck::cli
