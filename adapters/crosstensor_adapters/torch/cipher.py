"""Threefry as one operator, since the compiler takes seconds over its rounds, for each draw."""

from collections.abc import Sequence
from typing import Any

import torch
from torch import Tensor

from crosstensor.capabilities import threefry

_library = torch.library.Library("crosstensor", "FRAGMENT")  # type: ignore[no-untyped-call]
_library.define("threefry(Tensor key, Tensor counters) -> Tensor")  # type: ignore[no-untyped-call]


def _on_cpu(key: Tensor, counters: Tensor) -> Tensor:
    return torch.from_numpy(threefry(key.numpy(), counters.numpy()))


def _fake(key: Tensor, counters: Tensor) -> Tensor:
    return counters.new_empty((2, *counters.shape))


_library.impl("threefry", _on_cpu, "CPU")  # type: ignore[no-untyped-call]
torch.library.register_fake("crosstensor::threefry", _fake, lib=_library)

encrypt = torch.ops.crosstensor.threefry.default


def _under_vmap(info: Any, axes: Sequence[int | None], *operands: Tensor) -> tuple[Tensor, int]:
    pairs = zip(operands, axes, strict=True)
    examples = [[x] * info.batch_size if axis is None else x.unbind(axis) for x, axis in pairs]
    return torch.stack([encrypt(*each) for each in zip(*examples, strict=True)]), 0


torch.library.register_vmap("crosstensor::threefry", _under_vmap, lib=_library)
