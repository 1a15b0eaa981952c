"""Lets other parts, such as the pytest plugin, hear what the model does."""

from typing import Any

from .findings import Finding


class Listener:
    def launching(self) -> None:
        pass

    def passing(self, arguments: list[Any]) -> None:
        """Just before a launch, with each of its `triton._memory.Argument`s."""

    def launched(self) -> None:
        pass

    def found(self, finding: Finding) -> None:
        """Only of findings that are not raised as an exception or a warning."""

    def left_out_config(self) -> None:
        """An autotuner has not tried one of its configs."""


listeners: list[Listener] = []
