// A device that stays open between launches from Python, and the requests that it answers.
#pragma once

#include <atomic>
#include <map>
#include <string>
#include <unordered_map>

#include "model/runtime/device.hpp"
#include "model/spool/recorder.hpp"
#include "python/launch_memory.hpp"
#include "python/storages.hpp"

namespace wavecheck::python {

// Why another thread wants a launch to stop. An abandoned one is no hang.
enum class Stop : int { no, time_is_up, abandoned };

// The fields of wavecheck.triton.Finding.
Json for_python(const finding::Finding& found);

// Puts the cause of an exception into the reply, under the name of its kind.
void attempt(Json& reply, const std::function<void()>& work);

const runtime::Kernel& kernel_in(runtime::Device& device, runtime::Module& module,
                                 const std::string& name);

class Session {
 public:
  explicit Session(spool::Settings settings);

  Json launch(const Json& request, const std::atomic<Stop>& stop);
  // The other requests: about suspect values (see storages.hpp), and a `config-mismatch`.
  Json answer(std::string_view name, const Json& request);

  // A test is running again, for its launches to be saved. The run has heard of them already.
  bool is_repeat = false;

 private:
  // What a finding says of the launch that it comes from.
  struct Context {
    std::string config;
    std::vector<finding::Frame> stack;
    std::vector<Operand> operands;
  };

  runtime::Device::Options options();
  const runtime::Kernel& load(const Json& request);
  void run(const Json& request);
  [[nodiscard]] std::vector<finding::Finding> mismatch_of(const Json& request) const;
  // What would be found if the host copied these bytes.
  std::vector<finding::Finding> findings_of_copy(Storages::Run run);
  // What `report_suspect` needs; null if the run is no finding after all.
  Json source_of(Suspect kind, const TensorView& view, Storages::Run run);
  void report_suspect(const Json& request, Json& reply);
  // The device's, each with the context of its launch.
  std::vector<finding::Finding> take_findings();
  void add_context(finding::Finding& found) const;
  void locate_host(finding::Finding& found, const finding::Frame& line) const;
  // To the run, and to Python in the reply.
  void publish(std::vector<finding::Finding> findings, const Json& request, Json& reply);

  spool::Recorder recorder_;
  finding::Filter filter_;
  std::string output_, errors_;
  ViewChecker::Writable writable_;
  check::Selection checks_;
  runtime::Device device_;
  Storages storages_{device_};
  std::unordered_map<std::string, runtime::Module*> modules_;  // by their code
  std::map<std::string, Context> latest_launches_;             // by kernel
};

}  // namespace wavecheck::python
