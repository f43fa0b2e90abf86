"""Matching saved arrays with parameters. All are checked before any is loaded."""

from __future__ import annotations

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
    """Load a file or a dict, under that naming of the parameters which fits most of it."""
    keeps_saved = choice("dtype_source", dtype_source, ("current", "saved")) == "saved"
    saved = _by_name(source)
    named = max(namings, key=lambda naming: len(naming.keys() & saved.keys()))
    found = {named[name]: name for name in saved if name in named}
    faults = [f"{name!r} is missing" for name, p in named.items() if p not in found] * (
        not allow_missing
    )
    faults += [f"{name!r} is not in the block" for name in saved if name not in named] * (
        not ignore_extra
    )
    for name in [name for name in saved if name in named]:
        parameter, x = named[name], saved[name]
        dtype, wanted = xt.result_type(x.dtype), xt.result_type(parameter.dtype)
        if not parameter._fits(x.shape) or 0 in x.shape:
            faults.append(f"{name!r} has shape {x.shape}, and the block's has {parameter.shape}")
        elif dtype != wanted and not cast_dtype:
            faults.append(f"{name!r} is of {dtype}, and the block's is of {wanted}")
    if faults:
        raise xt.ConversionError(
            "nothing was loaded, as the saved parameters do not fit:\n  "
            + "\n  ".join(faults)
            + "\n"
            "build the block that was saved, or pass allow_missing, ignore_extra or cast_dtype"
        )
    for parameter, name in found.items():
        if not keeps_saved:
            check_fits(name, saved[name]._value(), xt.result_type(parameter.dtype))
    check_read([saved[name] for name in found.values()], "load_parameters", "use apply_weights")
    new = {
        p: p._placed(saved[name], None if keeps_saved else p.dtype, ctx)
        for p, name in found.items()
    }
    for parameter, tensor in new.items():
        parameter._hold(tensor)
        original = saved[found[parameter]]
        if keeps_saved and parameter.dtype != original.dtype:
            parameter.data()._in_file = original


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
    return {name[4:] if name[:4] in ("arg:", "aux:") else name: x for name, x in saved.items()}
