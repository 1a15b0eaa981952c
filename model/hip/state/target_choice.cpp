#include "model/hip/state/target_choice.hpp"

#include <algorithm>
#include <bit>
#include <filesystem>
#include <fstream>
#include <map>
#include <sstream>
#include <stdexcept>

#include "model/isa/code_object.hpp"
#include "model/isa/image.hpp"

namespace wavecheck::hip {
namespace {

namespace fs = std::filesystem;
using TargetIds = std::vector<std::string>;

// Larger ones are vendors' libraries with code for every target, and slow to unpack.
constexpr std::uintmax_t kLargestLibrary = 64 << 20;

struct LoadedFile {
  bool is_executable = false;
  std::vector<const void*> registered;  // the fat binaries in it
};

// From /proc, because asking the loader would take its lock while ours is held.
std::map<fs::path, LoadedFile> loaded_files(std::span<const void* const> registered) {
  std::map<fs::path, LoadedFile> files;
  std::ifstream maps("/proc/self/maps");
  // "BEGIN-END PERMISSIONS OFFSET DEVICE INODE PATH"
  for (std::string line; std::getline(maps, line);) {
    const std::size_t path = line.find('/');
    if (path == std::string::npos) continue;
    std::uintptr_t begin = 0, end = 0;
    char dash = 0;
    std::string permissions;
    std::istringstream(line) >> std::hex >> begin >> dash >> end >> permissions;
    LoadedFile& file = files[line.substr(path)];
    file.is_executable |= permissions.find('x') != std::string::npos;
    for (const void* binary : registered)
      if (std::bit_cast<std::uintptr_t>(binary) - begin < end - begin)
        file.registered.push_back(binary);
  }
  return files;
}

// Damaged code has none. Loading it will say what is wrong, if it comes to that.
template <class Read>
TargetIds unless_damaged(const Read& read) {
  try {
    return read();
  } catch (const std::exception&) {
    return {};
  }
}

TargetIds ids_in_binary(const void* fat_binary) {
  return unless_damaged([&] { return isa::target_ids_in(isa::image_at(fat_binary)); });
}

bool has_kernels_for(const isa::Bytes& file, const Target& target) {
  return std::ranges::any_of(isa::code_objects_for(file, target), [](const isa::Bytes& code) {
    return !isa::CodeObject(code).functions().empty();
  });
}

// A source file without kernels is compiled for the compiler's default target, which says nothing.
TargetIds ids_in_file(const fs::path& path) {
  return unless_damaged([&] {
    const isa::Bytes file = isa::map_file(path);
    TargetIds ids = isa::target_ids_in(file.span);
    std::erase_if(ids, [&](const std::string& id) {
      const Target* target = isa::best_target_for({&id, 1});
      return target != nullptr && !has_kernels_for(file, *target);
    });
    return ids;
  });
}

bool is_modelled(const TargetIds& ids) { return isa::best_target_for(ids) != nullptr; }

// Static initialisers run before the code of their own file is registered, and may call HIP.
TargetIds ids_not_yet_registered(std::span<const void* const> registered) {
  std::map<fs::path, LoadedFile> files = loaded_files(registered);
  std::error_code error;
  const fs::path program = fs::read_symlink("/proc/self/exe", error);
  const std::vector<const void*>& own = files[program].registered;
  TargetIds ids = own.empty() ? ids_in_file("/proc/self/exe") : ids_in_binary(own.front());
  if (is_modelled(ids)) return ids;
  files.erase(program);
  for (const auto& [path, file] : files) {
    if (!file.is_executable || !file.registered.empty() ||
        fs::file_size(path, error) > kLargestLibrary)
      continue;
    if (ids = ids_in_file(path); is_modelled(ids)) return ids;
  }
  return {};
}

}  // namespace

TargetIds target_ids_of_program(std::span<const void* const> registered,
                                std::span<const std::byte> module) {
  if (TargetIds ids = ids_not_yet_registered(registered); !ids.empty()) return ids;
  TargetIds foreign;
  for (const void* binary : registered) {
    TargetIds ids = ids_in_binary(binary);
    if (is_modelled(ids)) return ids;
    foreign.insert(foreign.end(), ids.begin(), ids.end());
  }
  TargetIds ids = unless_damaged([&] { return isa::target_ids_in(module); });
  return is_modelled(ids) ? ids : foreign;
}

spool::Names targets_among(std::span<const std::string> target_ids) {
  spool::Names names;
  for (const std::string& id : target_ids) {
    if (!is_modelled({id})) names.insert(id.substr(0, id.find(':')));
    for (const Target& target : all_targets())
      if (isa::runs_on(id, target)) names.emplace(target.name);
  }
  return names;
}

const Target& choose_target(const spool::Settings& settings,
                            std::span<const std::string> target_ids) {
  const spool::Names built_for = targets_among(target_ids);
  if (!settings.arch.empty() &&
      (!settings.arch_is_optional || built_for.empty() || built_for.contains(settings.arch)))
    return target_named(settings.arch);
  if (const Target* best = isa::best_target_for(target_ids)) return *best;
  if (built_for.empty()) return isa::default_target();

  std::string message = "the program was built for no supported target: it has code for";
  for (const std::string& name : built_for) message += " " + name;
  message +=
      "; build it for another with --offload-arch: " + unknown_target_advice(*built_for.rbegin());
  throw std::invalid_argument(message);
}

}  // namespace wavecheck::hip
