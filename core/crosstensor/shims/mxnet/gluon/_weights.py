"""A block's weights as a dict of tensors.

`applied` runs a block as a pure function. It pairs each parameter with an `NDArray` of the given
weight, and leaves the pairs in `modes.pure_call`, where `Parameter.data` looks first. A layer that
updates its statistics writes to those arrays, from which the new values are read afterwards.

`HOOK` lets `xt.to`, `xt.parameters` and `xt.load_parameters` take a block.
"""

from __future__ import annotations

import copy as copying
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

import numpy as np

import crosstensor as xt
from crosstensor._base.typing import Tensor
from crosstensor._runtime.owners import unwrapped
from crosstensor._transfer.layouts import Convention
from crosstensor._transfer.models import ModelHook
from crosstensor._transfer.narrowing import check_fits
from crosstensor._transfer.targets import Target
from crosstensor.shims._modes import PureCall, modes
from crosstensor.shims.mxnet.gluon._checkpoints import load_into
from crosstensor.shims.mxnet.gluon.parameter import Parameter
from crosstensor.shims.mxnet.ndarray import NDArray

if TYPE_CHECKING:
    from crosstensor.shims.mxnet.gluon._blocks import Block

_StandIns = dict[str, list[tuple[Parameter, NDArray]]]
"""Parameters with their arrays. The keys are the parameters' own names, since `torch.compile` can
follow a dict of strings. Two parameters may have one name, so each key has a list."""


def named_parameters(block: Block) -> dict[str, Parameter]:
    """Name each parameter by the attributes that lead to it, or if none does, by its own name."""
    named: dict[str, Parameter] = {}
    for path, each in block._walk():
        held = [parameter.name for parameter in each._reg_params.values()]
        named |= {path + name: parameter for name, parameter in each._reg_params.items()}
        named |= {name: p for name, p in each._params.items() if name not in held}
    return named


def applied(
    block: Block,
    weights: Mapping[str, Tensor],
    inputs: tuple[Any, ...],
    key: Tensor,
    training: bool,
) -> Any:
    """Serve `Block.apply_weights`."""
    named = named_parameters(block)
    stand_ins = _stand_ins(named, weights)
    arrays = {name: _array_of(parameter, stand_ins) for name, parameter in named.items()}
    before = {name: array._value() for name, array in arrays.items()}

    outer_call = modes.pure_call
    was_training = modes.is_training
    modes.pure_call = PureCall(stand_ins, unwrapped(key))
    modes.is_training = bool(training)
    try:
        output = block(*inputs)
    finally:
        modes.pure_call = outer_call
        modes.is_training = was_training
    if not training:
        return output

    after = {name: array._value() for name, array in arrays.items()}
    statistics = {name: x for name, x in after.items() if x is not before[name]}
    return output, statistics


def _array_of(parameter: Parameter, stand_ins: _StandIns) -> Any:
    for each, array in stand_ins[parameter.name]:
        if each is parameter:
            return array
    return None


def _stand_ins(named: Mapping[str, Parameter], weights: Mapping[str, Tensor]) -> _StandIns:
    """Pair each parameter with an array of its given weight."""
    if not isinstance(weights, Mapping):
        raise TypeError("apply_weights takes a dict of weights first; make it with xt.parameters")
    stand_ins: _StandIns = {parameter.name: [] for parameter in named.values()}
    faults = [f"{name!r} is not in the block" for name in weights if name not in named]
    first_given: dict[str, Tensor] = {}
    for name, parameter in named.items():
        if name not in weights:
            continue
        x = unwrapped(weights[name])
        is_trained = parameter.grad_req != "null"
        tied = _array_of(parameter, stand_ins)  # Is there one already, under another name?
        if not parameter._fits(xt.shape(x)):
            faults.append(f"{name!r} has shape {xt.shape(x)}, not {parameter.shape}")
        elif tied is None:
            first_given[parameter.name] = x
            held = x if is_trained else xt.stop_gradient(x)
            stand_ins[parameter.name].append((parameter, NDArray._around(held)))
        elif is_trained and x is not first_given[parameter.name]:
            # Each name of a tied weight gets the whole gradient, so that a step keeps them equal.
            zero_with_gradient = xt.subtract(x, xt.stop_gradient(x))
            tied._store(xt.add(tied._value(), zero_with_gradient))
    faults += [f"{n!r} is missing" for n, p in named.items() if _array_of(p, stand_ins) is None]
    if faults:
        raise xt.ConversionError(
            f"these weights do not fit: {', '.join(faults)}; give those of xt.parameters(block)"
        )
    return stand_ins


def _parameters(block: Block) -> dict[str, Tensor]:
    return {name: p.data()._value() for name, p in named_parameters(block).items()}


def _load_parameters(block: Block, weights: Mapping[str, Tensor]) -> None:
    named = named_parameters(block)
    olds: dict[Parameter, Tensor] = {}
    for name, parameter in named.items():
        olds.setdefault(parameter, _value_or_blank(parameter, weights.get(name)))
    fitted = xt.load_parameters({name: olds[p] for name, p in named.items()}, weights)
    load_into(
        [named],
        fitted,
        ctx=None,
        allow_missing=False,
        ignore_extra=False,
        cast_dtype=True,
        dtype_source="current",
    )


def _value_or_blank(parameter: Parameter, given: Any) -> Tensor:
    """Return what a new weight is checked against. An open shape takes that of the weight."""
    if parameter._data is not None:
        return parameter._data._value()
    if xt.is_tensor(given) and parameter._fits(xt.shape(given)):
        shape = xt.shape(given)
    else:
        shape = parameter.shape or ()
    zero = np.zeros((), xt.result_type(parameter.dtype).dtype)
    return np.broadcast_to(zero, shape)


def _convert(block: Block, target: Target, copy: bool | None) -> Block:
    if copy:
        block = copying.deepcopy(block)
    backend = None if target.adapter is None else target.adapter.name
    new_dtypes = {p: _new_dtype(p, target.dtype) for p in named_parameters(block).values()}

    # All values are converted before any is replaced, so that an error leaves the block as it was.
    moved = {}
    for parameter, dtype in new_dtypes.items():
        if parameter._data is not None:
            old = parameter._data._value()
            check_fits(parameter.name, old, xt.result_type(dtype or parameter.dtype))
            moved[parameter] = xt.to(old, backend, dtype, device=target.device, copy=copy)

    for parameter, dtype in new_dtypes.items():
        if parameter in moved:
            parameter._hold(moved[parameter])
            continue
        parameter.dtype = dtype or parameter.dtype
        if target.device is not None and parameter._deferred_init is not None:
            parameter.reset_ctx(target.device)
    return block


def _new_dtype(parameter: Parameter, wanted: xt.DType | None) -> xt.DType | None:
    """Return the dtype that `xt.to` gives a parameter, or None if it keeps its own."""
    if wanted is None or wanted.kind != xt.result_type(parameter.dtype).kind:
        return None
    if parameter._keeps_float32 and wanted in (xt.float16, xt.bfloat16):
        return xt.float32
    return wanted


def _convention(block: Block) -> Convention:
    names = {path + name for path, each in block._walk() for name in each._linear_weights}
    return Convention("mxnet", names)


def _values_so_far(block: Block) -> dict[str, Tensor | None]:
    named = named_parameters(block)
    return {name: None if p._data is None else p._data._value() for name, p in named.items()}


HOOK = ModelHook(_parameters, _load_parameters, _convert, _convention, _values_so_far)
