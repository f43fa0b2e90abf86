"""The arguments of `map_and_batch`, checked."""

import operator
import sys
from collections.abc import Callable
from typing import TYPE_CHECKING, Any, NamedTuple

from crosstensor._base.errors import a_type, suggestion
from crosstensor._batching.padding import Paddings
from crosstensor._runtime.adapter import Adapter
from crosstensor._transfer.targets import Target, read_targets

if TYPE_CHECKING:
    from concurrent.futures import Executor

_POLICIES = ("raise", "skip")


class BatchOptions(NamedTuple):
    """What every epoch does. Old pickles hold these fields in this order."""

    fn: Callable[[Any], Any]
    batch_size: int
    num_parallel_batches: int | None
    drop_remainder: bool
    paddings: Paddings
    target: Target
    selected: Adapter
    skips_errors: bool
    executor: "Executor | None"


def read_count(value: Any, name: str, least: int) -> int:
    if isinstance(value, bool) or not hasattr(value, "__index__"):
        raise TypeError(f"{name} cannot be {a_type(value)}; give an integer")
    count = operator.index(value)
    if count < least:
        raise ValueError(f"{name} cannot be {count}; give {least} or more")
    return count


def read_flag(value: object, name: str) -> bool:
    if value not in (False, True):
        raise TypeError(f"{name} cannot be {a_type(value)}; give True or False")
    return bool(value)


def read_policy(on_error: object) -> str:
    name = str(on_error).strip().lower()
    if name not in _POLICIES:
        raise ValueError(
            f"on_error cannot be {name[:64]!r}{suggestion(name, _POLICIES)}; give 'raise' or 'skip'"
        )
    return name


def read_to(to: object) -> Target:
    target = read_targets(to if isinstance(to, (tuple, list)) else [to], None, None, None)
    if target.adapter and target.device:
        target.adapter.inventory.find_device(target.device)
    if target.adapter and target.dtype:
        target.adapter.inventory.require(target.dtype)
    return target


def is_process_pool(executor: object) -> bool:
    processes = sys.modules.get("concurrent.futures.process")
    return processes is not None and type(executor) is processes.ProcessPoolExecutor


def check_executor(executor: object, fn: object, num_parallel_batches: int | None) -> None:
    import pickle
    from concurrent.futures import Executor

    if not isinstance(executor, Executor):
        raise TypeError(
            f"executor cannot be {a_type(executor)}; give a concurrent.futures.Executor, "
            "such as a ProcessPoolExecutor or a Dask client's get_executor()"
        )
    if num_parallel_batches == 0:
        raise ValueError(
            "num_parallel_batches=0 runs in the caller's thread, and so not on an executor; "
            "leave out one of the two"
        )
    if is_process_pool(executor):
        try:
            pickle.dumps(fn)
        except (pickle.PicklingError, AttributeError, TypeError) as error:
            raise TypeError(
                f"fn cannot be sent to another process ({error}); "
                "define it at the top level of a module"
            ) from None
