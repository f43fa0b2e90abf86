"""A block's weights as a dict of tensors: for `xt.to` and its relatives, and for the pure call."""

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
    values = _stand_ins(named, weights)
    arrays = {name: _among(values[p.name], p) for name, p in named.items()}
    before = {name: array._value() for name, array in arrays.items()}
    outer = modes.pure_call, modes.is_training
    modes.pure_call, modes.is_training = PureCall(values, unwrapped(key)), bool(training)
    try:
        output = block(*inputs)
    finally:
        modes.pure_call, modes.is_training = outer
    if not training:
        return output
    after = {name: array._value() for name, array in arrays.items()}
    return output, {name: x for name, x in after.items() if x is not before[name]}


def _among(pairs: list[tuple[Parameter, NDArray]], parameter: Parameter) -> Any:
    found = [array for each, array in pairs if each is parameter]
    return found[0] if found else None


def _stand_ins(
    named: Mapping[str, Parameter], weights: Mapping[str, Tensor]
) -> dict[str, list[tuple[Parameter, NDArray]]]:
    """Pair each parameter with its value. The keys are names, which a compiler can follow."""
    if not isinstance(weights, Mapping):
        raise TypeError("apply_weights takes a dict of weights first; make it with xt.parameters")
    values: dict[str, list[tuple[Parameter, NDArray]]] = {p.name: [] for p in named.values()}
    faults = [f"{name!r} is not in the block" for name in weights if name not in named]
    firsts: dict[str, Tensor] = {}
    for name, parameter in [(name, p) for name, p in named.items() if name in weights]:
        x, tied = unwrapped(weights[name]), _among(values[parameter.name], parameter)
        if not parameter._fits(xt.shape(x)):
            faults.append(f"{name!r} has shape {xt.shape(x)}, not {parameter.shape}")
        elif tied is None:
            firsts[parameter.name] = x
            held = xt.stop_gradient(x) if parameter.grad_req == "null" else x
            values[parameter.name].append((parameter, NDArray._around(held)))
        elif x is not firsts[parameter.name] and parameter.grad_req != "null":
            # Each name of a tied weight gets the whole gradient, so that a step keeps them equal.
            tied._store(xt.add(tied._value(), xt.subtract(x, xt.stop_gradient(x))))
    faults += [f"{n!r} is missing" for n, p in named.items() if _among(values[p.name], p) is None]
    if faults:
        raise xt.ConversionError(
            f"these weights do not fit: {', '.join(faults)}; give those of xt.parameters(block)"
        )
    return values


def _parameters(block: Block) -> dict[str, Tensor]:
    return {name: p.data()._value() for name, p in named_parameters(block).items()}


def _load_parameters(block: Block, weights: Mapping[str, Tensor]) -> None:
    named = named_parameters(block)
    olds: dict[Parameter, Tensor] = {}
    for name, parameter in named.items():
        given = weights.get(name)
        is_open = xt.is_tensor(given) and parameter._fits(xt.shape(given))
        shape = xt.shape(given) if is_open else parameter.shape or ()
        blank = np.broadcast_to(np.zeros((), xt.result_type(parameter.dtype).dtype), shape)
        olds.setdefault(parameter, blank if parameter._data is None else parameter._data._value())
    fitted = xt.load_parameters({name: olds[p] for name, p in named.items()}, weights)
    load_into([named], fitted, None, False, False, True, "current")


def _convert(block: Block, target: Target, copy: bool | None) -> Block:
    block = copying.deepcopy(block) if copy else block
    backend = None if target.adapter is None else target.adapter.name
    is_half = target.dtype in (xt.float16, xt.bfloat16)
    moved, dtypes = {}, {}
    for parameter in named_parameters(block).values():
        dtype = xt.float32 if is_half and parameter._keeps_float32 else target.dtype
        is_own_kind = dtype is not None and dtype.kind == xt.result_type(parameter.dtype).kind
        dtypes[parameter] = dtype if is_own_kind else parameter.dtype
        if parameter._data is not None:
            old, options = parameter._data._value(), {"device": target.device, "copy": copy}
            check_fits(parameter.name, old, xt.result_type(dtypes[parameter]))
            moved[parameter] = xt.to(old, backend, dtype if is_own_kind else None, **options)  # type: ignore[arg-type]
    for parameter, dtype in dtypes.items():
        if parameter in moved:
            parameter._hold(moved[parameter])
            continue
        parameter.dtype = dtype
        if target.device is not None and parameter._deferred_init is not None:
            parameter.reset_ctx(target.device)
    return block


def _convention(block: Block) -> Convention:
    names = {path + name for path, each in block._walk() for name in each._linear_weights}
    return Convention("mxnet", names)


def _values_so_far(block: Block) -> dict[str, Tensor | None]:
    named = named_parameters(block)
    return {name: None if p._data is None else p._data._value() for name, p in named.items()}


HOOK = ModelHook(_parameters, _load_parameters, _convert, _convention, _values_so_far)
