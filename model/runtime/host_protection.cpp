#include "model/runtime/host_protection.hpp"

#include <fstream>
#include <locale>
#include <string>

namespace wavecheck::runtime {

Protection host_protection(std::uint64_t begin, std::uint64_t end) {
  // Its lines begin like "7f00-7f80 rw-p", in rising order.
  std::ifstream mappings("/proc/self/maps");
  mappings.imbue(std::locale::classic());
  std::uint64_t first = 0, past = 0;
  char dash = 0, read = 0, write = 0;
  Protection least = Protection::read_and_write;
  for (std::string rest;
       std::getline(mappings >> std::hex >> first >> dash >> past >> read >> write, rest);) {
    if (past <= begin) continue;
    if (first > begin || read != 'r') break;
    if (write != 'w') least = Protection::read;
    if (past >= end) return least;
    begin = past;
  }
  return Protection::none;
}

}  // namespace wavecheck::runtime
