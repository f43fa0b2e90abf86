"""Matching saved arrays with parameters. All are checked before any is loaded."""

from __future__ import annotations

import re
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any

import crosstensor as xt
from crosstensor._calls.options import choice
from crosstensor._runtime.reads import check_read
from crosstensor._transfer.narrowing import check_fits
from crosstensor.shims.mxnet import ndarray as nd
from crosstensor.shims.mxnet.ndarray._files import FileName

if TYPE_CHECKING:
    from crosstensor.shims.mxnet.gluon.parameter import Parameter


def load_into(
    namings: Sequence[Mapping[str, Parameter]],
    source: FileName | Mapping[str, Any],
    ctx: Any,
    allow_missing: bool,
    ignore_extra: bool,
    cast_dtype: bool,
    dtype_source: str,
) -> None:
    """Load a file or a dict.

    `namings` are the ways in which the parameters may have been named when they were saved. The one
    that matches most of the saved names is taken.
    """
    keeps_saved_dtype = choice("dtype_source", dtype_source, ("current", "saved")) == "saved"
    saved = _by_name(source)
    named = max(namings, key=lambda naming: len(naming.keys() & saved.keys()))
    matched = [name for name in saved if name in named]
    names = {named[name]: name for name in matched}  # A shared parameter needs only one.

    faults = []
    if not allow_missing:
        faults += [f"{name!r} is missing" for name, p in named.items() if p not in names]
    if not ignore_extra:
        faults += [f"{name!r} is not in the block" for name in saved if name not in named]
    for name in matched:
        faults += _misfits(name, saved[name], named[name], cast_dtype)
    if faults:
        listed = "\n  ".join(faults)
        raise xt.ConversionError(
            f"nothing was loaded, as the saved parameters do not fit:\n  {listed}\n"
            "build the block that was saved, or pass allow_missing, ignore_extra or cast_dtype"
        )
    if not keeps_saved_dtype:
        for parameter, name in names.items():
            check_fits(name, saved[name]._value(), xt.result_type(parameter.dtype))
    check_read([saved[name] for name in names.values()], "load_parameters", "use apply_weights")

    # A copy can fail too, so all are made before the first parameter changes.
    copies = {}
    for parameter, name in names.items():
        dtype = None if keeps_saved_dtype else parameter.dtype
        copies[parameter] = parameter._placed(saved[name], dtype, ctx)
    for parameter, name in names.items():
        parameter._hold(copies[parameter])
        if keeps_saved_dtype and parameter.dtype != saved[name].dtype:  # The backend lacks it.
            parameter.data()._in_file = saved[name]


def _misfits(name: str, x: nd.NDArray, parameter: Parameter, may_cast: bool) -> list[str]:
    """Say why a saved array cannot be a parameter's value. The list is empty if it can."""
    dtype = xt.result_type(x.dtype)
    wanted = xt.result_type(parameter.dtype)
    if not parameter._fits(x.shape) or 0 in x.shape:
        return [f"{name!r} has shape {x.shape}, and the block's has {parameter.shape}"]
    if dtype != wanted and not may_cast:
        return [f"{name!r} is of {dtype}, and the block's is of {wanted}"]
    return []


def _by_name(source: FileName | Mapping[str, Any]) -> dict[str, Any]:
    if isinstance(source, Mapping):
        saved: Any = {
            name: x if isinstance(x, nd.NDArray) else nd.NDArray(x) for name, x in source.items()
        }
    else:
        with xt.use("numpy"):
            saved = nd.load(source) or {}
    if not isinstance(saved, dict):
        raise xt.ConversionError(f"the arrays in {source} have no names; read them with nd.load")
    # An exported model marks each name as that of a weight or of a statistic.
    return {re.sub("^(arg|aux):", "", name): x for name, x in saved.items()}
