// Runs the exported cases on this machine's GPU, and writes what they gave.
//
// A fault leaves a process unable to use the GPU, or ends it. So the cases run in a worker, which
// sends a line for each, and which is started again after the case that it did not survive.
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <fstream>
#include <memory>
#include <optional>
#include <sstream>
#include <utility>

#include "crosscheck/runner/gpu.hpp"
#include "crosscheck/runner/json_text.hpp"

namespace wavecheck::crosscheck {
namespace {

namespace fs = std::filesystem;

constexpr int kBadInput = 2, kNoGpu = 77;
constexpr int kLinesDescriptor = 3;  // a driver may print to the standard ones
constexpr unsigned kMostSeconds = 120;
constexpr unsigned kMostRetries = 2, kSecondsBeforeRetry = 3;
constexpr const char* kUsage =
    "usage: runner [RESULTS.json]  runs the cases, and writes results.json or that file\n"
    "       runner --processor     prints the GPU's processor\n";

fs::path own_path() { return fs::read_symlink("/proc/self/exe"); }

std::string contents_of(const std::string& name) {
  const fs::path path = own_path().parent_path() / name;
  const std::ifstream file(path, std::ios::binary);
  if (!file) throw std::invalid_argument(path.string() + " is missing; build the folder first");
  return (std::ostringstream() << file.rdbuf()).str();
}

std::vector<Record> read_cases() {
  std::vector<Record> records;
  Reader{contents_of("cases.bin")}(records);
  return records;
}

std::string changes(const Record& record, const std::vector<harness::Buffer>& after) {
  std::string list;
  for (std::size_t buffer = 0; buffer < after.size(); ++buffer) {
    for (std::size_t piece = 0; piece < after[buffer].pieces.size(); ++piece) {
      const harness::Bytes& bytes = after[buffer].pieces[piece].bytes;
      if (bytes == record.buffers[buffer].pieces[piece].bytes) continue;
      append_item(list, '[' + std::to_string(buffer) + ", " + std::to_string(piece) + ", " +
                            json_base64(bytes) + ']');
    }
  }
  return json_member("changed", '[' + list + ']');
}

// Sends the GPU's processor, its description, and then the end of each case from `first` on.
int work(std::size_t first) {
  const auto send = [](const std::string& line) {
    dprintf(kLinesDescriptor, "%s\n", line.c_str());
  };
  const std::vector<Record> records = read_cases();
  alarm(kMostSeconds);
  Gpu gpu(own_path().parent_path());
  send(Gpu::processor());
  send(json_member("device", json_string(Gpu::name())) + ", " +
       json_member("driver", json_string(Gpu::driver())));
  for (std::size_t i = first; i < records.size(); ++i) {
    alarm(kMostSeconds);
    try {
      send(changes(records[i], gpu.run(records[i])));
    } catch (const GpuError& error) {
      send(json_member(error.is_out_of_memory ? "skipped" : "fault", json_string(error.what())));
      return EXIT_FAILURE;
    }
  }
  return EXIT_SUCCESS;
}

std::string cause_of_end(int status) {
  if (WIFEXITED(status)) return "the process ended with " + std::to_string(WEXITSTATUS(status));
  if (WTERMSIG(status) == SIGALRM) return "no end after " + std::to_string(kMostSeconds) + " s";
  return std::string("the process was ended: ") + strsignal(WTERMSIG(status));
}

class Worker {
 public:
  explicit Worker(std::size_t first) {
    const std::string self = own_path(), number = std::to_string(first);
    std::array<int, 2> ends{};
    if (pipe(ends.data()) != 0) throw std::runtime_error("cannot make a pipe");
    id_ = fork();
    if (id_ < 0) throw std::runtime_error("cannot start a worker");
    if (id_ == 0) {
      close(ends[0]);
      dup2(ends[1], kLinesDescriptor);
      execl(self.c_str(), self.c_str(), "--worker", number.c_str(), nullptr);
      _exit(kBadInput);
    }
    close(ends[1]);
    lines_ = fdopen(ends[0], "r");
    processor = line().value_or("");
    gpu = line().value_or("");
  }
  Worker(const Worker&) = delete;
  Worker& operator=(const Worker&) = delete;
  ~Worker() {
    std::fclose(lines_);
    if (id_ != 0) waitpid(id_, nullptr, 0);
  }

  // The member of its next result that says how the case ended.
  std::string end_of_case() {
    const std::optional<std::string> end = line();
    return end ? *end : json_member("fault", json_string(cause_of_end(wait())));
  }

  // As waitpid gives it.
  int wait() {
    int status = 0;
    waitpid(std::exchange(id_, 0), &status, 0);
    return status;
  }

  std::string processor, gpu;  // the last is empty if it could not open the GPU

 private:
  // Nothing if the worker has ended.
  std::optional<std::string> line() {
    std::string line;
    for (int letter = std::getc(lines_); letter != EOF; letter = std::getc(lines_)) {
      if (letter == '\n') return line;
      line += static_cast<char>(letter);
    }
    return std::nullopt;
  }

  pid_t id_ = 0;
  std::FILE* lines_ = nullptr;
};

// After a fault the driver may reset the GPU, which takes a while. Null if it does not come back.
std::unique_ptr<Worker> next_worker(std::size_t first) {
  for (unsigned retries = 0;; ++retries) {
    if (auto worker = std::make_unique<Worker>(first); !worker->gpu.empty()) return worker;
    if (retries == kMostRetries) return nullptr;
    sleep(kSecondsBeforeRetry);
  }
}

// What CMakeLists.txt noted as it built the kernels.
struct Build {
  Build() {
    std::istringstream lines(contents_of("build.txt"));
    std::getline(std::getline(lines, processor), compiler);
    for (std::string hash, path; lines >> hash >> path;) {
      append_item(sources, json_member(path, json_string(hash)));
      // The model runs this very code, since another compiler's need not give the same bits.
      if (!path.ends_with(".hip") || !processor.starts_with("gfx")) continue;
      const std::string module = fs::path(path).stem(), bytes = contents_of(module + ".code");
      append_item(code, json_member(module, json_base64(std::as_bytes(std::span(bytes)))));
    }
  }

  [[nodiscard]] std::string header(const std::string& gpu, std::size_t cases) const {
    std::string text = "{";
    for (const std::string& member :
         {json_member("format", json_string("wavecheck-results")),
          json_member("version", std::to_string(kResultsVersion)), gpu,
          json_member("processor", json_string(processor)),
          json_member("compiler", json_string(compiler)),
          json_member("sources", '{' + sources + '}'), json_member("code", '{' + code + '}'),
          json_member("count", std::to_string(cases))})
      text += member + ",\n";
    return text + json_member("cases", "[\n");
  }

  std::string processor, compiler, sources, code;
};

std::string result_of(const Record& record, const std::string& end) {
  return '{' + json_member("case", record.description) + ", " +
         json_member("module", json_string(record.module)) + ", " +
         json_member("buffers", json_string(fingerprint_of(record.buffers))) + ", " +
         json_member("launches", json_string(fingerprint_of(record.launches))) + ", " + end + '}';
}

int run_all(const std::string& path) {
  const Build build;
  const std::vector<Record> records = read_cases();
  auto worker = std::make_unique<Worker>(0);
  if (worker->gpu.empty()) {
    const int status = worker->wait();
    if (WIFEXITED(status) && WEXITSTATUS(status) == kNoGpu) return kNoGpu;  // it has said why
    throw std::runtime_error("opening the GPU: " + cause_of_end(status));
  }
  if (worker->processor != build.processor)
    throw std::invalid_argument("the kernels are for " + build.processor + ", the GPU is " +
                                worker->processor);

  std::ofstream results(path);
  results << build.header(worker->gpu, records.size());
  std::size_t finished = 0;
  for (std::size_t i = 0; i < records.size() && results; ++i) {
    const std::string end =
        worker ? worker->end_of_case() : json_member("skipped", json_string("the GPU was lost"));
    results << (i == 0 ? "" : ",\n") << result_of(records[i], end);
    if (end.starts_with(json_string("changed"))) {
      ++finished;
    } else if (worker) {
      std::fprintf(stderr, "runner: case %zu: %s\n", i + 1, end.c_str());
      worker.reset();
      if (i + 1 < records.size()) worker = next_worker(i + 1);
    }
  }
  if (!(results << "\n]}\n" << std::flush)) throw std::invalid_argument("cannot write " + path);
  std::printf("%zu of %zu cases ran to their end. Judge %s with `wavecheck crosscheck compare`.\n",
              finished, records.size(), path.c_str());
  return EXIT_SUCCESS;
}

int run(const std::vector<std::string>& arguments) {
  const std::string first = arguments.empty() ? "results.json" : arguments[0];
  if (first == "--worker" && arguments.size() == 2) return work(std::stoul(arguments[1]));
  if (first == "--processor") {
    const Gpu gpu({});
    std::printf("%s\n", Gpu::processor().c_str());
    return EXIT_SUCCESS;
  }
  if (arguments.size() <= 1 && !first.starts_with('-')) return run_all(first);
  std::fputs(kUsage, stderr);
  return first == "--help" ? EXIT_SUCCESS : kBadInput;
}

}  // namespace
}  // namespace wavecheck::crosscheck

int main(int argc, char** argv) {
  using namespace wavecheck::crosscheck;
  try {
    return run({argv + 1, argv + argc});
  } catch (const GpuError& error) {
    std::fprintf(stderr, "runner: no GPU: %s\n", error.what());
    return kNoGpu;
  } catch (const std::exception& error) {
    std::fprintf(stderr, "runner: %s\n", error.what());
    return kBadInput;
  }
}
