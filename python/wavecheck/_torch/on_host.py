"""Runs an operator on "cuda" tensors with PyTorch's CPU kernel."""

from collections.abc import Callable
from typing import Any

import torch
from torch import Tensor

from . import generators, heap, hip_libraries, precision, tensors, trace
from .tensors import CPU, leaves, map_tensors

Arguments = tuple[Any, ...]
Options = dict[str, Any]

# Beside the elementwise operators, these take no CPU tensor on a card. Others take some, such as
# indices or lengths.
_ONE_DEVICE = frozenset(
    "addmm baddbmm bmm cat convolution dot equal gather index_select mm mv native_layer_norm "
    "scatter scatter_ scatter_add scatter_add_ stack".split()
)


class OnHost:
    def __init__(self, operator: Any) -> None:
        self.operator, self.name = operator, operator._schema.name.removeprefix("aten::")
        parameters = operator._schema.arguments
        self.written = [
            parameter.name if parameter.kwarg_only else place
            for place, parameter in enumerate(parameters)
            if parameter.alias_info is not None and parameter.alias_info.is_write
        ]
        self.outs = [parameter.name for parameter in parameters if parameter.is_out]
        self.is_random = torch.Tag.nondeterministic_seeded in operator.tags
        self.is_elementwise = torch.Tag.pointwise in operator.tags
        self.takes_one_device = self.is_elementwise or self.name in _ONE_DEVICE
        self.compute: Callable[..., Any] = precision.as_on_a_card(operator, self.name)

    def __call__(self, arguments: Arguments, options: Options) -> Any:
        __tracebackhide__ = True  # for pytest
        hip_libraries.wait()
        heap.trim_now_and_then()
        originals: dict[int, Tensor] = {}  # by the id of their alias
        aliases: list[Tensor] = []

        def to_host(tensor: Tensor) -> Tensor:
            if not tensor.is_cuda:
                self._require_allowed(tensor)
                return tensor
            alias = tensors.host_alias(tensor)
            originals[id(alias)] = tensor
            aliases.append(alias)
            return alias

        device = options.get("device")
        stays = device is None or device.type == "cuda"
        if device is not None and stays:
            tensors.require_device(device)
            options = options | {"device": CPU}
        arguments = map_tensors(to_host, arguments)
        options = options and map_tensors(to_host, options)
        written = self.written_in(arguments, options)

        if self.is_random:
            with generators.drawing(arguments, options) as call:
                traces, result = trace.traces(self, aliases, *call), self._compute(*call)
        else:
            traces = trace.traces(self, aliases, arguments, options)
            result = self._compute(arguments, options)
        for alias in written:
            if id(alias) in originals:
                _note_write(originals[id(alias)], alias)

        def to_device(tensor: Tensor) -> Tensor:
            if id(tensor) in originals:
                return originals[id(tensor)]
            is_argument = id(tensor) in map(id, written)
            return tensors.device_copy(tensor) if stays and not is_argument else tensor

        outcome = map_tensors(to_device, result)
        for each in traces:
            each.follow((result, written), (outcome, map_tensors(to_device, written)))
        return outcome

    def written_in(self, arguments: Arguments, options: Options) -> list[Tensor]:
        if not self.written:
            return []
        given: dict[Any, Any] = dict(enumerate(arguments)) | options
        return leaves([given.get(key) for key in self.written])

    def _compute(self, arguments: Arguments, options: Options) -> Any:
        """An alias cannot grow, so an `out` that is too small gets storage of the CPU's."""
        __tracebackhide__ = True  # for pytest
        outs = leaves([options.get(name) for name in self.outs]) if self.outs else []
        for out in outs:
            if out.numel() == 0 and not out.untyped_storage().resizable():
                tensors.set_storage(out, torch.UntypedStorage(), 0, out.shape, out.stride())
        try:
            return self.compute(*arguments, **options)
        except RuntimeError as error:
            if not outs or "not resizable" not in str(error):
                raise
        for out in outs:
            tensors.set_storage(out, torch.UntypedStorage(), 0, (0,), (1,))
        return self.compute(*arguments, **options)

    def _require_allowed(self, host_tensor: Tensor) -> None:
        if self.takes_one_device and host_tensor.dim() > 0 and host_tensor.numel() > 0:
            raise RuntimeError(
                "Expected all tensors to be on the same device, but found at least two devices, "
                f"cuda:0 and {host_tensor.device}! (in {self.name})"
            )


def _note_write(tensor: Tensor, alias: Tensor) -> None:
    """The kernel may also have resized the alias."""
    storage = tensor.untyped_storage()
    if alias.untyped_storage().data_ptr() != storage.data_ptr():
        storage = tensors.device_copy(alias).untyped_storage()
    elif alias.shape == tensor.shape and alias.stride() == tensor.stride():
        storage = None
    if storage is not None:
        tensors.set_storage(tensor, storage, alias.storage_offset(), alias.shape, alias.stride())
    if block := tensors.block_of(tensor):
        block.note_write(tensors.view_of(tensor))
