#include "python/runtime_news.hpp"

#include <unistd.h>

#include <filesystem>
#include <fstream>
#include <map>
#include <string>
#include <utility>

#include "model/spool/shared_page.hpp"
#include "model/spool/writer.hpp"

namespace wavecheck::python {
namespace {

namespace fs = std::filesystem;

struct Progress {
  std::streamoff bytes = 0;
  std::uint64_t launches = 0;
};

void read_on(const fs::path& path, Progress& progress, spool::Results& news) {
  std::ifstream file(path);
  file.seekg(progress.bytes);
  // A line without its newline is still being written.
  for (std::string line; std::getline(file, line) && !file.eof(); progress.bytes = file.tellg())
    spool::add_json_line(news, line);
}

}  // namespace

spool::Results take_runtime_news() {
  static std::map<fs::path, Progress> known;

  spool::Results news;
  const spool::Writer& own = spool::Writer::of_this_process();
  if (!own.is_in_run()) return news;
  const fs::path own_page = own.stem() + spool::kPageExtension;
  const std::string id = std::to_string(getpid());
  const fs::path inbox = own_page.parent_path() / (id + spool::kInboxExtension);
  read_on(inbox, known[inbox], news);
  news.launches = news.kernels.size();

  for (const fs::directory_entry& entry : fs::directory_iterator(own_page.parent_path())) {
    fs::path path = entry.path();
    if (!path.string().ends_with("-" + id + spool::kPageExtension) || path == own_page) continue;
    Progress& progress = known[path];
    const std::uint64_t launches = spool::open_page<spool::ProcessPage>(path)->launches;
    news.launches += launches - std::exchange(progress.launches, launches);
    read_on(path.replace_extension(spool::kResultsExtension), progress, news);
  }
  return news;
}

}  // namespace wavecheck::python
