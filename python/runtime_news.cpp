#include "python/runtime_news.hpp"

#include <unistd.h>

#include <filesystem>
#include <fstream>
#include <map>
#include <string>
#include <utility>

#include "model/spool/writer.hpp"

namespace wavecheck::python {

spool::Results take_runtime_news() {
  namespace fs = std::filesystem;
  struct Progress {
    std::streamoff bytes = 0;
    std::uint64_t launches = 0;
  };
  static std::map<fs::path, Progress> known;

  spool::Results news;
  const spool::Writer& own = spool::Writer::of_this_process();
  if (!own.is_in_run()) return news;
  const fs::path own_page = own.stem() + spool::kPageExtension;
  const std::string ending = "-" + std::to_string(getpid()) + spool::kPageExtension;
  for (const fs::directory_entry& entry : fs::directory_iterator(own_page.parent_path())) {
    fs::path path = entry.path();
    if (!path.string().ends_with(ending) || path == own_page) continue;
    Progress& progress = known[path];
    const std::uint64_t launches = spool::open_page<spool::ProcessPage>(path)->launches;
    news.launches += launches - std::exchange(progress.launches, launches);
    std::ifstream file(path.replace_extension(spool::kResultsExtension));
    file.seekg(progress.bytes);
    // A line without its newline is still being written.
    for (std::string line; std::getline(file, line) && !file.eof(); progress.bytes = file.tellg())
      spool::add_json_line(news, line);
  }
  return news;
}

}  // namespace wavecheck::python
