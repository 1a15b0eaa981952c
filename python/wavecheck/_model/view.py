"""Where the elements of an array or a tensor lie."""

import math
from typing import NamedTuple


class View(NamedTuple):
    """The bridge reads these fields by position."""

    address: int  # of the element whose indices are all zero
    shape: tuple[int, ...]
    strides: tuple[int, ...]  # in bytes
    item_bytes: int

    @property
    def is_empty(self) -> bool:
        return 0 in self.shape

    @property
    def begin(self) -> int:
        return self.address + sum(reach for reach in self._reaches() if reach < 0)

    @property
    def end(self) -> int:
        if self.is_empty:
            return self.begin
        return self.address + sum(reach for reach in self._reaches() if reach > 0) + self.item_bytes

    @property
    def has_gaps(self) -> bool:
        covered = self.item_bytes
        for stride, size in sorted(zip(map(abs, self.strides), self.shape, strict=True)):
            if size > 1 and stride > covered:
                return not self.is_empty
            covered += (size - 1) * stride
        return False

    @property
    def elements(self) -> int:
        return math.prod(self.shape)

    def _reaches(self) -> list[int]:
        if self.is_empty:
            return []
        return [(size - 1) * stride for size, stride in zip(self.shape, self.strides, strict=True)]
