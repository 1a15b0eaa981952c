// The entry points that <wavecheck/annotate.h> looks up.
#include <fmt/core.h>

#include <cstring>

#include "model/finding/text.hpp"
#include "model/hip/call.hpp"
#include "model/memory/parts.hpp"
#include "model/runtime/system.hpp"

namespace wavecheck::hip {
namespace {

using memory::Parts;

constexpr size_t kLongestName = 200;

// Null for memory that HIP does not know, which the same pool may manage too, and for a variable or
// a mapping, which have parts already.
const runtime::Allocation* pool_at(ProcessState& hip, Address address) {
  const runtime::Allocation* pool = hip.has_device() ? hip.device().find(address) : nullptr;
  if (pool == nullptr || pool->kind == runtime::MemoryKind::code) return nullptr;
  return pool->parts == nullptr || pool->parts->kind == Parts::Kind::blocks ? pool : nullptr;
}

// Work that has been submitted was meant for the blocks as they were.
void excuse_unfinished_work(ProcessState& hip, Parts& blocks) {
  if (hip.queue.graph().scheduler().has_unfinished_jobs())
    blocks.unchecked_work = hip.device().system().order.latest_number();
}

// The program's last error stays as it is.
void annotate(const char* name, const std::function<void(ProcessState&)>& body) {
  const ThreadErrors errors = thread_errors();
  run_call(name, body);
  thread_errors() = errors;
}

}  // namespace

WAVECHECK_HIP_API void wavecheckCarve(Address address, size_t bytes, const char* name) {
  annotate("wavecheck_carve", [&](ProcessState& hip) {
    const runtime::Allocation* pool = pool_at(hip, address);
    if (pool == nullptr) return;
    runtime::System& system = hip.device().system();
    if (!pool->holds(address, bytes))
      throw Failure{
          Error::invalid_value,
          fmt::format("a block of {} at offset {} does not fit into {}, which has {}",
                      finding::bytes_text(bytes), finding::with_commas(address - pool->address),
                      pool->name, finding::bytes_text(pool->size))};
    if (pool->parts == nullptr)
      system.memory.divide(pool->address, std::make_shared<Parts>(Parts::Kind::blocks));
    excuse_unfinished_work(hip, *pool->parts);
    pool->parts->add({address, bytes,
                      name != nullptr && *name != '\0'
                          ? finding::printable({name, strnlen(name, kLongestName)})
                          : "a block of " + pool->name});
  });
}

WAVECHECK_HIP_API void wavecheckRelease(Address address, size_t, const char*) {
  annotate("wavecheck_release", [&](ProcessState& hip) {
    const runtime::Allocation* pool = pool_at(hip, address);
    if (pool == nullptr || pool->parts == nullptr) return;
    excuse_unfinished_work(hip, *pool->parts);
    if (pool->parts->release(address)) return;
    // A block that a later one has replaced is no longer known, so only this is surely wrong.
    if (const memory::Part* block = pool->parts->find(address);
        block != nullptr && block->address == address)
      throw Failure{Error::invalid_value, block->name + " has been released already"};
  });
}

}  // namespace wavecheck::hip
