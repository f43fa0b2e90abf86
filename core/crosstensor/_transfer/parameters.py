"""A model's weights by name, out of any backend and into any."""

from collections.abc import Iterable, Mapping
from functools import partial
from typing import Any, TypeVar

import numpy as np

from crosstensor._base import dtypes
from crosstensor._base.errors import ConversionError, ShapeError, a_type
from crosstensor._base.typing import Tensor
from crosstensor._runtime.owners import adapter_of, find_adapter, unwrapped
from crosstensor._runtime.reads import check_read
from crosstensor._transfer.layouts import (
    BATCH_COUNTER,
    Convention,
    check_squares,
    name_among,
    read_layout,
    turned,
)
from crosstensor._transfer.models import commit, hook_of, models_of
from crosstensor._transfer.narrowing import check_fits
from crosstensor._transfer.targets import Target
from crosstensor._transfer.to import move
from crosstensor._trees.trees import Tree, flatten
from crosstensor.capabilities import Models

ModelT = TypeVar("ModelT")

MAX_NAMES = 1_000_000
_MOST_LISTED = 5


def parameters(model: object, /) -> dict[str, Tensor]:
    """Return a model's parameters and buffers by name, as tensors of its backend.

    They carry no gradient and may share the model's memory. A tied weight is one tensor under
    each of its names. In a nest, a name is the keys that lead to the tensor, joined by dots.

    >>> xt.parameters({"layers": [{"w": np.ones(2)}], "name": "tiny"})
    {'layers.0.w': array([1., 1.])}
    """
    hook = hook_of(model)
    if hook is not None:
        return hook.parameters(model)
    models = models_of(model)
    if models is None:
        leaves, tree = flatten(model, keep_ties=True)
        return {name: leaves[i] for name, i in _named_leaves(model, leaves, tree).items()}
    variables = models.variables(model)
    values = {id(variable): models.read(variable) for variable in variables.values()}
    return {name: values[id(variable)] for name, variable in variables.items()}


def load_parameters(model: ModelT, source: Any, /, *, layout: str | None = None) -> ModelT:
    """Copy weights of any backend into a model, once every name, shape and value has been checked.

    Each takes the dtype and device of the weight that it replaces. A tied weight needs only one of
    its names. A model is changed in place and returned; a nest comes back as a new one.

    Args:
        model: A framework's model, a shim's block, or a nest of tensors.
        source: Another model with layers of the same names, or a dict of tensors by name. From a
            model, the weights of linear layers and convolutions are turned as the two need.
        layout: For a dict, the framework whose order of axes it follows, such as "torch" or
            "keras". Without it nothing is turned, and a square linear weight raises if it is a
            tensor of a framework that has the other order.

    >>> xt.load_parameters({"w": np.zeros(2, "float32")}, {"w": np.ones(2)})
    {'w': array([1., 1.], dtype=float32)}
    """
    if _is_model(source):
        if layout is not None:
            raise TypeError("a model has its own layout; give layout= only with a dict")
        named = _from_model(model, source)
    elif isinstance(source, Mapping):
        named = _from_dict(model, dict(source), layout)
    else:
        raise TypeError(f"the source cannot be {a_type(source)}; give a model, or a dict by name")
    if _is_model(model):  # A new nest keeps the gradient.
        check_read(list(named.values()), "load_parameters", "pass the weights to a pure function")
    hook = hook_of(model)
    if hook is not None:
        hook.load_parameters(model, named)
        return model
    models = models_of(model)
    if models is None:
        rebuilt: ModelT = _load_nest(model, named)
        return rebuilt
    _load_variables(models, model, named)
    return model


def _load_nest(nest: object, named: Mapping[str, Tensor]) -> Any:
    leaves, tree = flatten(nest, keep_ties=True)
    slots = _named_leaves(nest, leaves, tree)
    new = _fitted(slots, dict(enumerate(leaves)), named)
    return tree.rebuild([new.get(i, leaf) for i, leaf in enumerate(leaves)])


def _load_variables(models: Models, model: object, named: Mapping[str, Tensor]) -> None:
    by_name = models.variables(model)
    slots = {name: id(variable) for name, variable in by_name.items()}
    variables = {id(variable): variable for variable in by_name.values()}
    old = {slot: models.read(variable) for slot, variable in variables.items()}
    new = _fitted(slots, old, named)
    changes = []
    for slot, variable in variables.items():
        # `assign` writes into the memory that `old` shares, so the way back needs a copy.
        saved = move(models.adapter, old[slot], Target(), copy=True)
        changes.append((variable, new[slot], partial(models.assign, variable, saved)))
    commit(models.assign, changes)


def _is_model(x: object) -> bool:
    return hook_of(x) is not None or models_of(x) is not None


def _convention_of(model: object) -> Convention:
    hook = hook_of(model)
    if hook is not None:
        return hook.convention(model)
    models = models_of(model)
    if models is None:
        return Convention()
    return Convention(models.layout, set(models.linear_weights(model)))


def _from_model(model: object, source: object) -> dict[str, Tensor]:
    """Return the weights of one model under the names, and in the layout, of another."""
    named = parameters(source)
    given = _convention_of(source)
    wanted = _convention_of(model)
    if given.layout == wanted.layout or wanted.layout is None:
        return named
    own = _held_by(model)
    # A name that the source has as well is taken, and so is no synonym of another.
    free = own.keys() - named.keys()
    names = {name: name if name in own else name_among(name, free) for name in named}
    if len(set(names.values())) < len(names):  # Two would get one name.
        names = {name: name for name in named}
    # A model keeps its own counters of batches, and takes none that it has no place for.
    renamed = {name: x for name, x in own.items() if _is_counter(name)}
    for name, x in named.items():
        if name in own or not _is_counter(name):
            renamed[names[name]] = x
    linear_weights = {names[name] for name in given.linear_weights if name in names}
    return turned(renamed, Convention(given.layout, linear_weights), wanted)


def _is_counter(name: str) -> bool:
    return name.rpartition(".")[2] == BATCH_COUNTER


def _held_by(model: object) -> Mapping[str, Tensor | None]:
    """Return a model's weights by name, with None for one that has no value yet."""
    hook = hook_of(model)
    return parameters(model) if hook is None else hook.values_so_far(model)


def _from_dict(model: object, named: dict[str, Tensor], layout: str | None) -> dict[str, Tensor]:
    wanted = _convention_of(model)
    if layout is None:
        if wanted.linear_weights:
            check_squares(named, wanted, _backends_of(model))
        return named
    given = Convention(read_layout(layout), wanted.linear_weights)
    if wanted.layout is None:
        raise TypeError(
            f"{a_type(model)} does not say which of its tensors are linear weights; "
            "transpose them yourself, and leave out layout="
        )
    return turned(named, given, wanted)


def _backends_of(model: object) -> set[str]:
    models = models_of(model)
    if models is not None:
        return {models.adapter.name}
    return {adapter_of(x).name for x in _held_by(model).values() if x is not None}


def _named_leaves(model: object, leaves: list[Any], tree: Tree) -> dict[str, int]:
    """Return the index of each tensor among the leaves of a nest, by its name."""
    slots: dict[str, int] = {}
    for count, (path, index) in enumerate(tree.paths()):
        if not path:
            raise TypeError(f"{a_type(model)} is no model or nest; give one, such as a dict")
        if count == MAX_NAMES:
            raise ConversionError(
                f"this nest has more than {MAX_NAMES:,} leaves; take a part of it"
            )
        name = ".".join(map(str, path))
        if find_adapter(leaves[index]) is not None and slots.setdefault(name, index) != index:
            raise ConversionError(f"two tensors in this nest are named {name!r}; rename one")
    return slots


def _fitted(
    slots: Mapping[str, int], old: Mapping[int, Tensor], named: Mapping[str, Any]
) -> dict[int, Tensor]:
    """Return a new value for each slot, as a copy with the backend, device and dtype of the old.

    A slot is a number that stands for one weight. `slots` has it under each name of that weight.
    """
    given = {slots[name] for name in named if name in slots}
    missing = [name for name, slot in slots.items() if slot not in given]
    unexpected = [name for name in named if name not in slots]
    if missing or unexpected:
        raise ConversionError(
            f"the names differ: missing {_listing(missing)}, unexpected {_listing(unexpected)}; "
            "rename the weights to those of xt.parameters(model)"
        )
    new: dict[int, Tensor] = {}
    first_names: dict[int, str] = {}
    for name, value in named.items():
        slot = slots[name]
        first = first_names.setdefault(slot, name)
        if first != name and value is named[first]:
            continue
        fitted = _fitted_to(name, value, old[slot])
        if first == name:
            new[slot] = fitted
        elif not _have_same_bits(fitted, new[slot]):
            raise ConversionError(f"{first!r} and {name!r} are tied, but differ; give only one")
    return new


def _fitted_to(name: str, value: Tensor, old: Tensor) -> Tensor:
    value = unwrapped(value)
    source = find_adapter(value)
    target = adapter_of(old)
    if source is None:
        raise TypeError(f"{name!r} is {a_type(value)}; make it a tensor with xt.asarray")
    if source.static_shape(value) != target.static_shape(old):
        raise ShapeError(
            f"{name!r} has shape {source.static_shape(value)}, and the model's has "
            f"{target.static_shape(old)}; pass layout= if it is another framework's, or reshape it"
        )
    if source.is_sparse(value) != target.is_sparse(old):
        raise ConversionError(f"only one of {name!r} and the model's is sparse; convert it")
    present = source.dtype(value)
    dtype = target.dtype(old)
    if dtype.kind not in dtypes.INEXACT and present.kind in dtypes.INEXACT:
        raise ConversionError(
            f"{name!r} is {present}, and the model's is {dtype}; cast it with xt.to"
        )
    check_fits(name, value, dtype)
    if isinstance(value, np.ndarray):
        value = source.to_numpy(value)  # This refuses a mask or a unit, which a copy would keep.
    return move(source, value, Target(target, target.device(old), dtype), copy=True)


def _have_same_bits(a: Tensor, b: Tensor) -> bool:
    adapter = adapter_of(a)
    return adapter.to_numpy(a).tobytes() == adapter.to_numpy(b).tobytes()


def _listing(names: Iterable[object]) -> str:
    listed = list(names)
    if len(listed) <= _MOST_LISTED:
        return str(listed)
    return f"{listed[:_MOST_LISTED]} and {len(listed) - _MOST_LISTED} more"
