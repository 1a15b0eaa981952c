// Ties one modelled device to the run: the settings become the device's options, and what it finds
// and does goes to the spool. The HIP library and the Python module both use it.
#pragma once

#include <atomic>
#include <map>
#include <string>
#include <unordered_set>

#include "model/runtime/device.hpp"
#include "model/spool/settings.hpp"
#include "model/spool/writer.hpp"

namespace wavecheck::spool {

// All that the device has found so far.
Results results_of(const runtime::Device& device);

// Like its device, it is for one thread at a time. It must outlive the device.
class Recorder {
 public:
  // Counts a launch, which is running for as long as this lives.
  class Launch {
   public:
    Launch(Recorder& recorder, const runtime::Kernel& kernel);
    Launch(const Launch&) = delete;
    ~Launch();

    // It is the running one again.
    void resume();

   private:
    Recorder& recorder_;
    const runtime::Kernel& kernel_;
  };

  // Throws std::runtime_error if there is a run that this process cannot report to.
  explicit Recorder(Settings settings);

  [[nodiscard]] const Settings& settings() const { return settings_; }
  [[nodiscard]] Writer& writer() const { return writer_; }

  // A device with these options sends each finding to the spool as soon as it is met.
  [[nodiscard]] runtime::Device::Options device_options();

  void note_target(const Target& target);
  void note_built_for(Names targets);
  // From now on a hang is the work of a signal, and says so. Any thread may call it.
  void note_interruption() { is_interrupted_ = true; }

  // Saves what has changed since the last time, such as the counts of findings.
  void save(const Results& all);
  // The same, but it costs next to nothing unless there is a new finding, kernel or profile.
  void save_news(const runtime::Device& device);
  // Saves; outside a run, it prints the results on standard error.
  void finish(const runtime::Device& device);

 private:
  void save_finding(const finding::Finding& found, Results& news);
  void note_coverage(const finding::Coverage& lines);
  void save_coverage();

  Settings settings_;
  Writer& writer_ = Writer::of_this_process();
  unsigned totals_number_ = writer_.new_number();
  std::map<std::string, std::uint64_t> saved_counts_;  // by identity
  finding::Coverage coverage_, unsaved_coverage_;
  std::shared_ptr<void> saving_;
  Names saved_approximate_instructions_;
  std::unordered_set<std::string> kernels_;
  std::string latest_kernel_;
  std::atomic<bool> has_news_ = false;
  std::atomic<bool> is_interrupted_ = false;
};

}  // namespace wavecheck::spool
