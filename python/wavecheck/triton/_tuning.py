"""Autotuning on the model, where configs are checked and not timed.

Subclasses of Triton's `Autotuner` often replace `run`, but keep `prune_configs` and `_bench`. So
the first of those begins a tuning and puts the configs in order, and the second tries one of them.
"""

import functools
import math
import random
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any
from unittest.mock import patch

from triton.runtime import Autotuner

from .._model import target
from ._outputs import Outputs, config_text

# Unless the user says how many to try, the configs that lose get this much CPU time and this
# share of all that the process uses; and no one tuning takes it all.
_FREE_SECONDS, _SHARE, _MOST_CONFIGS = 10.0, 0.25, 8
_WINS, _LOSES, _NOT_TRIED = [1.0] * 3, [2.0] * 3, [math.inf] * 3

_prune_configs, _bench = Autotuner.prune_configs, Autotuner._bench
_seconds_on_losers = 0.0
_favoured: list[tuple[int, Callable[[str], None]]] = []


@contextmanager
def favouring(place: int, tell: Callable[[str], None]) -> Iterator[None]:
    """For fuzzing: each autotuner tries first the config at this place in its list."""
    _favoured.append((place, tell))
    try:
        yield
    finally:
        _favoured.pop()


def run_once(launch: Callable[[], None], **_: Any) -> list[float]:
    launch()
    return _WINS


class Tuning:
    """For one key of one kernel. The first config that fits the target wins."""

    def __init__(self, offered: int) -> None:
        model = target.current()
        # `on_model` tries them all.
        self.limit: float | None = model._properties["configs"] or (
            math.inf if model._raises else None
        )
        self.offered, self.tried = offered, 0
        self.winner: Any = None
        self.outputs: Outputs | None = None

    def order(self, configs: list[Any], kernel: str) -> list[Any]:
        if _favoured:
            place = _favoured[-1][0] % len(configs)
            return configs[place:] + configs[:place]
        seed = target.current()._properties["seed"]
        shuffled = random.Random(f"{seed} {kernel}").sample(configs, len(configs))
        if seed != 0:
            return shuffled
        if len(configs) < 3 or (self.limit or 0) >= len(configs):
            return configs
        # Lists of configs run from small to large, and the extremes differ most.
        ends = [configs[0], configs[-1]]
        return ends + [config for config in shuffled if not any(config is end for end in ends)]

    def wants_more(self) -> bool:
        if self.limit is not None:
            return self.tried < self.limit
        allowance = _FREE_SECONDS + _SHARE * time.process_time()
        return self.tried < _MOST_CONFIGS and _seconds_on_losers < allowance

    def try_config(self, tuner: Any, config: Any, arguments: Any, options: Any) -> list[float]:
        __tracebackhide__ = True  # for pytest
        if self.winner is not None and not self.wants_more():
            if not _favoured:
                target.current()._left_out_config()
            return _NOT_TRIED
        if self.outputs is None:
            self.outputs = Outputs(dict(zip(tuner.arg_names, arguments, strict=False)) | options)
        outputs, restore_values = self.outputs, tuner.post_hook

        def after_launch(values: Any, exception: Exception | None) -> None:
            __tracebackhide__ = True  # for pytest
            if exception is None and self.winner is None:
                outputs.keep_as_reference()
            elif exception is None:
                outputs.compare(tuner.base_fn, self.winner, config)
            restore_values(values, exception=exception)

        def bench() -> Any:
            __tracebackhide__ = True  # for pytest
            with patch.dict(vars(tuner), do_bench=run_once, post_hook=after_launch):
                return _bench(tuner, *arguments, config=config, **options)

        if self.winner is None:
            # What the winner leaves behind stays, as on a card: a sum that lacks `reset_to_zero`
            # is wrong here too.
            if bench() != _WINS:
                return _NOT_TRIED
            self.winner, self.tried = config, 1
            if _favoured:
                _favoured[-1][1](f"{tuner.base_fn.__name__} ran with {config_text(config)}")
            return _WINS
        global _seconds_on_losers
        start = time.process_time()
        try:
            with outputs.as_at_first():
                self.tried += bench() == _WINS
        finally:
            _seconds_on_losers += time.process_time() - start
        return _LOSES


def _ordered_configs(tuner: Any, options: dict[str, Any]) -> list[Any]:
    configs = list(_prune_configs(tuner, options))
    tuning = tuner._wavecheck_tuning = Tuning(len(configs))
    return tuning.order(configs, tuner.base_fn.__name__)


def _try_config(tuner: Any, /, *arguments: Any, config: Any, **options: Any) -> list[float]:
    __tracebackhide__ = True  # for pytest
    tuning: Tuning = vars(tuner).get("_wavecheck_tuning") or Tuning(1)
    try:
        return tuning.try_config(tuner, config, arguments, options)
    finally:
        tuning.offered -= 1
        if tuning.offered <= 0:
            vars(tuner).pop("_wavecheck_tuning", None)  # with its copies of the arguments


def _without_disk_cache(_tuner: Any, _key: Any, _configs: Any, tune: Callable[[], None]) -> bool:
    """The model's choices must not reach a GPU, nor a GPU's spare the configs their checks."""
    __tracebackhide__ = True  # for pytest
    tune()
    return False


METHODS: dict[str, Callable[..., Any]] = {
    "prune_configs": _ordered_configs,
    "_bench": _try_config,
    "check_disk_cache": _without_disk_cache,
}


def apart(run: Callable[..., Any]) -> Callable[..., Any]:
    """The choices of one `on_model` last no longer than it does."""
    choices: dict[Any, dict[Any, Any]] = {}

    @functools.wraps(run)
    def run_apart(tuner: Any, /, *arguments: Any, **keywords: Any) -> Any:
        __tracebackhide__ = True  # for pytest
        if not target.current()._raises:
            return run(tuner, *arguments, **keywords)
        outer, tuner.cache = tuner.cache, choices.setdefault(tuner, {})
        try:
            return run(tuner, *arguments, **keywords)
        finally:
            tuner.cache = outer

    return run_apart
