"""The entry point for moving and casting."""

from collections.abc import Sequence
from typing import Any

from crosstensor._base.errors import a_type
from crosstensor._base.typing import DeviceLike, DTypeLike, Tensor
from crosstensor._runtime.adapter import Adapter
from crosstensor._runtime.owners import find_adapter, unwrapped, unwrapped_leaves
from crosstensor._runtime.wrappers import Wrapper
from crosstensor._transfer.dense import move_within, start_move
from crosstensor._transfer.loads import Loads
from crosstensor._transfer.models import convert_model, hook_of, models_of
from crosstensor._transfer.sparse import move_sparse
from crosstensor._transfer.targets import Target, read_targets
from crosstensor._trees.trees import flatten


def to(
    x: Any,
    /,
    *targets: object,
    backend: str | None = None,
    device: DeviceLike = None,
    dtype: DTypeLike = None,
    copy: bool | None = None,
) -> Any:
    """Move a tensor, a nest of tensors or a model to a backend, a device or a dtype.

    In a nest or a model, a dtype applies only to tensors of its own kind. With nothing to do, a
    tensor comes back as the same object.

    Args:
        x: What to move. A model is changed in place, all or nothing. Only a shim's block can
            change backend.
        *targets: In any order, a backend, a device, a dtype, or a tensor that stands for its own
            three.
        backend: As a target. Each of these three overrides what a tensor says.
        device: As a target.
        dtype: As a target.
        copy: None shares memory where no write could change an immutable tensor. False shares or
            raises ConversionError, and True never shares.

    >>> xt.to(np.arange(3), "float32", "cpu")
    array([0., 1., 2.], dtype=float32)
    >>> xt.to({"weights": np.ones(2), "step": np.array(7)}, "float16")
    {'weights': array([1., 1.], dtype=float16), 'step': array(7)}
    """
    target = read_targets(targets, backend, device, dtype)
    given = x
    x = unwrapped(given)
    source = find_adapter(x)
    if source is not None:
        new = move(source, x, target, copy)
        if given is x or not isinstance(given, Wrapper):
            return new
        if new is x and not copy:
            return given
        return given._converted(new, target.dtype)
    hook = hook_of(x)
    if hook is not None:
        return hook.convert(x, target, copy)
    models = models_of(x)
    if models is not None:
        return convert_model(models, x, target, copy)
    return _move_nest(x, target, copy)


def _move_nest(nest: Any, target: Target, copy: bool | None) -> Any:
    leaves, tree = flatten(nest, keep_ties=True)
    leaves = unwrapped_leaves(leaves)
    owners = list(map(find_adapter, leaves))
    if not any(owners):
        _check_nothing_is_missed(nest, leaves)
    loads = Loads()
    moved = list(leaves)
    for place, owner in enumerate(owners):
        if owner is not None:
            leaf = leaves[place]
            moved[place] = _start(owner, leaf, target.for_leaf(owner, leaf), copy, loads)
    return tree.rebuild(loads.finish(moved))


def move(source: Adapter, x: Tensor, target: Target, copy: bool | None = None) -> Tensor:
    """Return `x`, a dense or sparse tensor of `source`, as the target describes it."""
    if target.adapter is None or target.adapter is source:
        return move_within(source, x, target.device, target.dtype, copy)
    loads = Loads()
    return loads.finish([_start(source, x, target, copy, loads)])[0]


def _start(source: Adapter, x: Tensor, target: Target, copy: bool | None, loads: Loads) -> Tensor:
    adapter = target.adapter
    if adapter is not None and adapter is not source and source.is_sparse(x):
        return move_sparse(source, x, adapter, target.device, target.dtype, copy)
    return start_move(source, x, target, copy, loads)


def _check_nothing_is_missed(x: object, leaves: Sequence[object]) -> None:
    """Refuse what holds no tensor, unless it is a nest of things that nobody takes for one."""
    for leaf in leaves:
        if leaf is x or not (leaf is None or isinstance(leaf, (str, bytes))):
            raise TypeError(
                f"there is {a_type(leaf)} here, but no tensor to move; make one with xt.asarray, "
                "or take a model's with xt.parameters"
            )
