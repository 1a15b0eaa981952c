#include "model/spool/saving.hpp"

#include <set>

#include "model/saved/folder.hpp"
#include "model/saved/saver.hpp"

namespace wavecheck::spool {
namespace {

class Saving {
 public:
  Saving(const Settings& settings, Writer& writer, finding::Filter filter)
      : writer_(writer),
        filter_(std::move(filter)),
        folder_(saved::Quota::from_text(settings.save), std::bind_front(&Saving::note, this)),
        saver({.wants = std::bind_front(&Saving::wants, this),
               .takes = std::bind_front(&Saving::add, this),
               .is_too_large = std::bind_front(&saved::Folder::leave_out_for_size, &folder_),
               .cannot_replay = std::bind_front(&saved::Folder::leave_out, &folder_),
               .most_bytes = folder_.most_bytes()}) {}

 private:
  bool wants(const runtime::Kernel& kernel) {
    return filter_.keeps_kernel(kernel.display_name) && folder_.wants_next();
  }

  void add(const saved::Launch& launch) {
    try {
      folder_.add(launch);
    } catch (const std::exception& error) {
      writer_.append({.errors = {error.what()}});
    }
  }

  void note(const std::string& text) {
    if (notes_.insert(text).second) writer_.append({.notes = {text}});
  }

  Writer& writer_;
  finding::Filter filter_;
  std::set<std::string> notes_;
  saved::Folder folder_;

 public:
  saved::Saver saver;
};

}  // namespace

std::shared_ptr<void> save_launches(const Settings& settings, Writer& writer,
                                    runtime::Device::Options& options) {
  if (settings.save.empty()) return nullptr;
  const auto saving = std::make_shared<Saving>(settings, writer, options.filter);
  saving->saver.attach(options);
  return saving;
}

}  // namespace wavecheck::spool
