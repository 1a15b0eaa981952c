// Memory of other devices, and of other processes. All devices are linked directly, as by XGMI.
#include "model/hip/call.hpp"
#include "model/runtime/system.hpp"

namespace wavecheck::hip {

enum class PeerAttribute : int { performance_rank, access, atomics, array_access };

namespace {

constexpr int kXgmi = 4;  // hsa_amd_link_info_type_t

void set_peer_access(ProcessState& hip, int ordinal, bool is_enabled) {
  probe(is_device(ordinal) && static_cast<u32>(ordinal) != hip.call.device, Answer::no_such_device);
  const u64 peer = u64{1} << ordinal;
  u64& peers = hip.device().system().gpus[hip.call.device].peers;
  probe(((peers & peer) != 0) != is_enabled,
        is_enabled ? Answer::peer_enabled : Answer::peer_not_enabled);
  peers ^= peer;
}

}  // namespace

WAVECHECK_HIP_API Error hipDeviceCanAccessPeer(int* can, int device, int peer) {
  return call(__func__, [&](ProcessState&) {
    require_pointers(can);
    *can = int{probe_device(device) != probe_device(peer)};
  });
}

WAVECHECK_HIP_API Error hipDeviceEnablePeerAccess(int peer, u32 flags) {
  return call(__func__, [&](ProcessState& hip) {
    require(flags == 0, "the flags must be 0");
    set_peer_access(hip, peer, true);
  });
}

WAVECHECK_HIP_API Error hipDeviceDisablePeerAccess(int peer) {
  return call(__func__, [&](ProcessState& hip) { set_peer_access(hip, peer, false); });
}

WAVECHECK_HIP_API Error hipDeviceGetP2PAttribute(int* value, PeerAttribute attribute, int from,
                                                 int to) {
  return call(__func__, [&](ProcessState&) {
    require_pointers(value);
    probe(from != to && is_device(from) && is_device(to), Answer::no_such_device);
    probe(static_cast<u32>(attribute) <= static_cast<u32>(PeerAttribute::array_access),
          Answer::no_such_feature);
    // For the rank, ROCm gives the type of the link.
    *value = attribute == PeerAttribute::performance_rank ? kXgmi : 1;
  });
}

WAVECHECK_HIP_API Error hipExtGetLinkTypeAndHopCount(int from, int to, u32* type, u32* hops) {
  return call(__func__, [&](ProcessState&) {
    require_pointers(type, hops);
    probe(from != to && from >= 0 && to >= 0, Answer::no_such_feature);
    probe(is_device(from) && is_device(to), Answer::no_such_device);
    *type = kXgmi;
    *hops = 1;
  });
}

WAVECHECK_HIP_API Error hipIpcGetMemHandle(IpcHandle* handle, Address address) {
  return call(__func__, [&](ProcessState& hip) {
    require_pointers(handle);
    const runtime::Allocation* allocation = hip.device().find(address);
    require(allocation != nullptr && allocation->kind == runtime::MemoryKind::device &&
                hip.buffers.contains(allocation->address),
            "the pointer is not to device memory that this process has allocated");
    *handle = hip.shared_memory.export_from(hip.device(), *allocation, address);
  });
}

WAVECHECK_HIP_API Error hipIpcOpenMemHandle(Address* result, IpcHandle handle, u32 flags) {
  return call(__func__, [&](ProcessState& hip) {
    constexpr u32 kEnablePeerAccess = 1;
    require_pointers(result);
    // HIP 5 began with 0 for that flag.
    require(flags == kEnablePeerAccess || (flags == 0 && abi_major() == 5),
            "the flags must be hipIpcMemLazyEnablePeerAccess");
    *result = hip.shared_memory.open(hip.device(), handle, hip.next_buffer_name());
    hip.count_buffer();
  });
}

WAVECHECK_HIP_API Error hipIpcCloseMemHandle(Address address) {
  return release_call(__func__, address, [&](ProcessState& hip) {
    const runtime::Allocation* allocation = hip.device().find(address);
    require(allocation != nullptr && hip.shared_memory.is_open(allocation->address),
            "hipIpcOpenMemHandle did not give this pointer, or it has been closed");
    const Address start = allocation->address;
    hip.queue.wait_for_device(allocation->device);
    hip.shared_memory.close(hip.device(), start);
  });
}

}  // namespace wavecheck::hip
