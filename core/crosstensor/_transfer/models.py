"""Casting and moving a model, all or nothing.

Every new value is computed and checked before the first variable is written to. If a write still
fails, the earlier ones are undone.
"""

from collections.abc import Callable, Mapping, Sequence
from contextlib import ExitStack
from typing import Any, NamedTuple

from crosstensor._base import devices, dtypes
from crosstensor._base.errors import BackendError
from crosstensor._base.typing import Tensor
from crosstensor._runtime import builtin, registry
from crosstensor._runtime.adapter import Adapter
from crosstensor._transfer.dense import move_within, needs_copy
from crosstensor._transfer.layouts import Convention
from crosstensor._transfer.narrowing import check_fits
from crosstensor._transfer.targets import Target
from crosstensor.capabilities import Models


class ModelHook(NamedTuple):
    """How to reach the weights of a model that belongs to no framework, such as a shim's."""

    parameters: Callable[[Any], dict[str, Tensor]]
    load_parameters: Callable[[Any, Mapping[str, Tensor]], None]
    convert: Callable[[Any, Target, bool | None], Any]
    convention: Callable[[Any], Convention]
    values_so_far: Callable[[Any], Mapping[str, Tensor | None]]
    """As `parameters`, with None for a weight that has no value yet."""


_hooks: dict[type, ModelHook] = {}


def register_hook(cls: type, hook: ModelHook) -> None:
    """Let `to`, `parameters` and `load_parameters` serve the instances of a class."""
    _hooks[cls] = hook


def hook_of(x: object) -> ModelHook | None:
    """Return the hook that is registered for a model, if any."""
    for cls, hook in _hooks.items():
        if isinstance(x, cls):
            return hook
    return None


def models_of(x: object) -> Models | None:
    """Return the capability that handles a model, or None if `x` is no model."""
    if type(x) in (dict, list, tuple):
        return None
    # A frontend comes first, as its models may be models of its backend too.
    for frontend in builtin.frontends_in_use():
        backend = frontend.model_backend(x)
        if backend is not None:
            return frontend.models(registry.adapter_named(backend))
    for adapter in registry.adapters_in_use():
        if adapter.models.owns(x):
            return adapter.models
    return None


def convert_model(models: Models, model: Any, target: Target, copy: bool | None) -> Any:
    """Cast and move a model's variables, in place unless `copy` is set or the framework cannot."""
    adapter = models.adapter
    if target.adapter not in (None, adapter):
        raise BackendError(
            f"a {adapter.name} model cannot change backend, but its weights can; "
            "use xt.parameters and xt.load_parameters"
        )
    if target.dtype is not None:
        adapter.inventory.require(target.dtype)
    if target.device is not None:
        adapter.inventory.find_device(target.device)
    if not models.in_place:
        return _rebuilt(models, model, target, copy)
    if copy:
        model = models.copy(model)
    is_half = target.dtype in (dtypes.float16, dtypes.bfloat16)
    full_precision = set(map(id, models.full_precision(model))) if is_half else set()
    by_name = models.variables(model)
    # A tied variable has several names, and is converted once.
    distinct = {id(variable): (name, variable) for name, variable in by_name.items()}
    changes = []
    for name, variable in distinct.values():
        old = models.read(variable)
        wanted = target._replace(dtype=dtypes.float32) if id(variable) in full_precision else target
        _, device, dtype = wanted.for_leaf(adapter, old)
        if dtype is not None:
            check_fits(name, old, dtype)
        new = move_within(adapter, old, device, dtype, False if copy is False else None)
        if new is not old:
            changes.append((variable, new, models.restorer(variable)))
    commit(models.replace, changes)
    if changes:
        models.refresh(model)
    return model


def commit(
    write: Callable[[Any, Tensor], None], changes: Sequence[tuple[Any, Tensor, Callable[[], None]]]
) -> None:
    """Write each (variable, value, undo). If a write fails, undo those that came before it."""
    with ExitStack() as undoing:
        for variable, value, undo in changes:
            write(variable, value)
            undoing.callback(undo)
        undoing.pop_all()


def _rebuilt(models: Models, model: Any, target: Target, copy: bool | None) -> Any:
    values = {name: models.read(variable) for name, variable in models.variables(model).items()}
    is_done = all(_is_as_wanted(models.adapter, x, target) for x in values.values())
    if is_done and not copy:
        return model
    if copy is False:
        raise needs_copy("this model's variables cannot change in place")
    device = None if target.device is None else models.adapter.inventory.find_device(target.device)
    rebuilt = models.rebuilt(model, target.dtype, device)
    # Only the rebuilt model tells which dtype each variable has got.
    new_variables = models.variables(rebuilt).values()
    for (name, old), variable in zip(values.items(), new_variables, strict=True):
        check_fits(name, old, models.adapter.dtype(models.read(variable)))
    return rebuilt


def _is_as_wanted(adapter: Adapter, x: Tensor, target: Target) -> bool:
    _, device, dtype = target.for_leaf(adapter, x)
    if dtype is not None and dtype is not adapter.dtype(x):
        return False
    return device is None or devices.matches(adapter.inventory.resolved(device), adapter.device(x))
