"""Gives each of PyTorch's operators a kernel for the CUDA dispatch key."""

import functools
from collections.abc import Callable
from typing import Any

import torch
from torch._C import DispatchKey

from .._model import capture
from . import card_kernels, storages, tensors
from .on_host import OnHost

# These are written in terms of other operators and of `empty`, and must stay so.
_LEFT_TO_PYTORCH = frozenset(
    "empty_like empty_permuted new_empty new_empty_strided resize_as_ _resize_output _unsafe_view "
    "unsafe_split unsafe_split_with_sizes is_pinned _pin_memory is_same_size "
    "_has_same_storage_numel _new_zeros_with_same_feature_meta "
    # Views, and changes of a tensor's shape in place.
    "_conj _fw_primal _make_dual _neg_view alias as_strided_ detach detach_ diagonal expand "
    "lift lift_fresh permute select slice slice_inverse split split_with_sizes squeeze squeeze_ "
    "t t_ transpose transpose_ unbind unsqueeze unsqueeze_ view".split()
)
# Their CPU kernels touch no element, and so serve any device.
_DEVICE_FREE = (
    "_reshape_alias as_strided is_set_to unfold view view_as_complex view_as_real".split()
)

_libraries: list[Any] = []  # a registration lasts as long as its library


@functools.cache
def _operator(name: str) -> Any:
    packet, _, overload = name.partition(".")
    return getattr(getattr(torch.ops.aten, packet), overload or "default")


_on_host = functools.cache(OnHost)


def _run_on_host(name: str, /, *arguments: Any, **options: Any) -> Any:
    __tracebackhide__ = True  # for pytest
    call = _on_host(_operator(name))
    return _captured(call, arguments, options) if capture.is_on() else call(arguments, options)


def _captured(call: OnHost, arguments: Any, options: Any) -> Any:
    """The operator runs now too, for the shapes of its results, but must change no argument."""
    written = call.written_in(arguments, options)
    before = [tensors.host_alias(tensor).clone() for tensor in written if tensor.is_cuda]
    result = call(arguments, options)
    if isinstance(result, bool | int | float | complex):
        raise RuntimeError("HIP error: operation not permitted when stream is capturing")
    for tensor, contents in zip((t for t in written if t.is_cuda), before, strict=True):
        if tensor.shape == contents.shape:
            tensors.host_alias(tensor).copy_(contents)

    def replay() -> None:
        again = call(arguments, options)
        for kept, fresh in zip(tensors.leaves(result), tensors.leaves(again), strict=True):
            if kept is not fresh:
                kept.data.copy_(fresh)

    capture.record(_unintercepted(replay))
    return result


def _run_directly(name: str, /, *arguments: Any, **options: Any) -> Any:
    return _operator(name)._op_dk(tensors.HOST_KERNEL, *arguments, **options)


def _unintercepted(kernel: Callable[..., Any]) -> Callable[..., Any]:
    """A kernel's own use of PyTorch is hidden from the program's modes, as it is in C++."""

    def call(*arguments: Any, **options: Any) -> Any:
        __tracebackhide__ = True  # for pytest
        with torch._C.DisableTorchFunction(), torch._C._DisableAutocast():
            return kernel(*arguments, **options)

    return call


def _registered(*keys: str) -> set[str]:
    names = (n for key in keys for n in torch._C._dispatch_get_registrations_for_dispatch_key(key))
    return {name.removeprefix("aten::") for name in names if name.startswith("aten::")}


def install() -> None:
    # A fallback would not do: it yields to the composite kernels, and many of those call CUDA code.
    names = _registered(
        "CPU", "CompositeExplicitAutograd", "CompositeExplicitAutogradNonFunctional"
    )
    kernels: dict[str, Callable[..., Any]] = {
        name: functools.partial(_run_on_host, name)
        for name in names
        if name.partition(".")[0] not in _LEFT_TO_PYTORCH
    }
    kernels |= {name: functools.partial(_run_directly, name) for name in _DEVICE_FREE}
    kernels |= storages.KERNELS | card_kernels.KERNELS | card_kernels.DIFFERENTIABLE

    # Unlike `torch.library.Library`, this lets other libraries override the kernels later.
    library = torch._C._dispatch_library("IMPL", "aten", "CUDA")
    taken = _registered("CUDA")
    for name, kernel in kernels.items():
        if name not in taken:
            library.impl(name, DispatchKey.CUDA, _unintercepted(kernel))
    autograd = torch._C._dispatch_library("IMPL", "aten", "AutogradCUDA")
    for name, kernel in card_kernels.DIFFERENTIABLE.items():
        autograd.impl(name, DispatchKey.AutogradCUDA, kernel)
    _libraries.extend((library, autograd))
