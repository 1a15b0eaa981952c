"""What `torch.cuda` asks of the C++ that a CPU build lacks."""

import functools
import uuid
from dataclasses import dataclass
from typing import Any

import torch

from .._model import capture, target
from .._model.memory import usage
from . import allocator, graphs, hip_libraries, legacy_types, streams
from .tensors import require_device

# As the model's HIP runtime and `hipconfig` give it.
HIP_VERSION = "7.2.0"


@dataclass(frozen=True)
class DeviceProperties:
    name: str
    gcnArchName: str
    major: int
    minor: int
    total_memory: int
    multi_processor_count: int
    warp_size: int
    max_threads_per_multi_processor: int
    regs_per_multiprocessor: int
    shared_memory_per_block: int
    shared_memory_per_block_optin: int
    shared_memory_per_multiprocessor: int
    max_threads_per_block: int = 1024
    # The model has no caches, clocks or buses. These are the figures of its HIP runtime.
    L2_cache_size: int = 4 << 20
    clock_rate: int = 1_000_000
    memory_clock_rate: int = 1_000_000
    memory_bus_width: int = 1024
    is_integrated: int = 0
    is_multi_gpu_board: int = 0
    pci_bus_id: int = 0
    pci_device_id: int = 0
    pci_domain_id: int = 0
    uuid: "uuid.UUID" = uuid.UUID(int=0)


def _properties(_device: int = 0) -> DeviceProperties:
    facts = target.current()._properties
    return DeviceProperties(
        name=f"wavecheck model of {facts['arch']}",
        gcnArchName=facts["target_id"],
        major=facts["major"],
        minor=facts["minor"],
        total_memory=facts["memory_bytes"],
        multi_processor_count=facts["multiprocessor_count"],
        warp_size=facts["warpSize"],
        max_threads_per_multi_processor=facts["max_threads_per_sm"],
        regs_per_multiprocessor=facts["max_num_regs"],
        shared_memory_per_block=facts["max_shared_mem"],
        shared_memory_per_block_optin=facts["max_shared_mem"],
        shared_memory_per_multiprocessor=facts["max_shared_mem"],
    )


def _exchange_device(index: int) -> int:
    if index < 0:
        return -1
    require_device(torch.device("cuda", index))
    return 0


def _memory_statistics(_device: int) -> dict[str, Any]:
    """Nothing is cached or split, so the figures of PyTorch's allocator are equal, or zero."""
    zeros = dict.fromkeys(("current", "peak", "allocated", "freed"), 0)

    def pools(figures: dict[str, int]) -> dict[str, Any]:
        return {"all": figures, "large_pool": figures, "small_pool": zeros}

    sizes = "allocated_bytes", "reserved_bytes", "active_bytes", "requested_bytes"
    return (
        dict.fromkeys(sizes, pools(usage.bytes.figures()))
        | dict.fromkeys(("allocation", "active", "segment"), pools(usage.blocks.figures()))
        | dict.fromkeys(("inactive_split", "inactive_split_bytes"), pools(zeros))
        | dict.fromkeys(("oversize_allocations", "oversize_segments"), zeros)
        | dict.fromkeys(("num_alloc_retries", "num_ooms", "num_sync_all_streams"), 0)
    )


def _reset_peak(_device: int) -> None:
    for tally in usage:
        tally.peak = tally.current


def _free_and_total(_device: Any = None) -> tuple[int, int]:
    total = _properties().total_memory
    return total - usage.bytes.current, total


def _nothing(*_arguments: Any) -> None:
    pass


def _version_number() -> int:
    major, minor, patch = map(int, HIP_VERSION.split("."))
    return major * 10_000 + minor * 100 + patch


def _prefer_blas(backend: Any) -> None:
    """The C++ refuses a library that it was not built with. Here the choice changes nothing."""
    torch._C._get_blas_preferred_backend = lambda: backend


def _profile_only_the_host() -> None:
    """Otherwise the profiler prints a C++ stack for each operator, for want of the GPU's events."""
    profile = torch.autograd.profiler.profile
    begin = profile.__init__

    @functools.wraps(begin)
    def begin_on_host(self: Any, *arguments: Any, **options: Any) -> None:
        if options.pop("use_cuda", False) or options.get("use_device") == "cuda":
            options |= {"use_device": None, "use_cpu": True}
        begin(self, *arguments, **options)

    profile.__init__ = begin_on_host


_BINDINGS: dict[str, Any] = {
    "_cuda_getDeviceCount": lambda: 1,
    "_cuda_getDevice": lambda: 0,
    "_cuda_setDevice": _exchange_device,
    "_cuda_exchangeDevice": _exchange_device,
    "_cuda_maybeExchangeDevice": _exchange_device,
    "_cuda_canDeviceAccessPeer": lambda *_: False,
    "_cuda_hasPrimaryContext": lambda _: True,
    "_cuda_getArchFlags": lambda: target.current().arch,
    "_cuda_getCompiledVersion": _version_number,
    "_set_blas_preferred_backend": _prefer_blas,
    "_cuda_synchronize": hip_libraries.wait,
    "_cuda_getCurrentStream": streams.current,
    "_cuda_getDefaultStream": streams.default,
    "_cuda_getCurrentRawStream": lambda _: 0,
    "_cuda_getStreamFromExternal": streams.external,
    "_cuda_setStream": streams.choose,
    "_cuda_isCurrentStreamCapturing": capture.is_on,
    "_cuda_CUDAAllocator_AllocatorState": type("AllocatorState", (), {}),  # Inductor imports it
    "_cuda_memoryStats": _memory_statistics,
    "_cuda_hostMemoryStats": dict,
    "_cuda_resetPeakMemoryStats": _reset_peak,
    "_cuda_getAllocatorBackend": lambda: "native",
    "_cuda_cudaCachingAllocator_is_enabled": lambda: True,
    "_cuda_get_sync_debug_mode": lambda: 0,
    "_cuda_getMemoryFraction": lambda _: 1.0,
    "_cuda_memorySnapshot": lambda *_: {"segments": [], "device_traces": [[]]},
    "_cuda_tunableop_is_enabled": lambda: False,
    "_cuda_tunableop_tuning_is_enabled": lambda: False,
    "_accelerator_isAllocatorInitialized": lambda: True,
    "_accelerator_getDeviceStats": _memory_statistics,
    "_accelerator_resetPeakStats": _reset_peak,
    "_accelerator_getMemoryInfo": _free_and_total,
    "_accelerator_synchronizeDevice": lambda _: hip_libraries.wait(),
} | dict.fromkeys(
    "_cuda_init _cuda_emptyCache _cuda_ipc_collect _cuda_sleep _cuda_set_sync_debug_mode "
    "_cuda_setMemoryFraction _cuda_resetAccumulatedMemoryStats _cuda_clearCublasWorkspaces "
    "_cuda_record_memory_history _cuda_tunableop_enable _cuda_tunableop_tuning_enable "
    "_cuda_record_memory_history_legacy _cuda_cudaCachingAllocator_enable "
    "_cuda_resetPeakHostMemoryStats _cuda_resetAccumulatedHostMemoryStats "
    "_set_cached_tensors_enabled _host_emptyCache _accelerator_emptyCache".split(),
    _nothing,
)

_PYTHON_SIDE: dict[str, Any] = {
    "_initialized": True,
    "_get_device_properties": _properties,
    "_CudaDeviceProperties": DeviceProperties,
    "_exchange_device": _exchange_device,
    "_maybe_exchange_device": lambda index: _exchange_device(index),  # Dynamo needs two objects
    "mem_get_info": _free_and_total,
}


def install() -> None:
    torch.version.hip = torch.version.rocm = HIP_VERSION
    vars(torch._C).update(_BINDINGS)
    vars(torch.cuda).update(_PYTHON_SIDE)
    for kind in streams.Stream, streams.ExternalStream, streams.Event:
        for module in torch.cuda, torch.cuda.streams:
            setattr(module, kind.__name__, kind)
    torch.Event = streams.AnyEvent
    allocator.install()
    legacy_types.install()
    _profile_only_the_host()
    torch.cuda.profiler.start = torch.cuda.profiler.stop = _nothing
    torch.cuda.memory.mem_get_info = _free_and_total
    torch.cuda.graphs._cuda_isCurrentStreamCapturing = capture.is_on
    torch.cuda.graphs._graph_pool_handle = graphs.new_pool
    torch.cuda.CUDAGraph = torch.cuda.graphs.CUDAGraph = graphs.CUDAGraph
    torch.backends.cuda.is_built = lambda: True
    for marker in "range_push", "range_pop", "range_start", "range_end", "mark":
        setattr(torch.cuda.nvtx, marker, _nothing)
