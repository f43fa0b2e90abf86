"""`mxnet.gluon.parameter`: a block's weights, and their names."""

from __future__ import annotations

import warnings
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

import crosstensor as xt
from crosstensor._base.typing import DTypeLike, Tensor
from crosstensor._calls.options import choice
from crosstensor._functions.random.generator import refuse_if_frozen
from crosstensor._runtime.scope import depend_on
from crosstensor._transfer.narrowing import check_fits
from crosstensor.shims._axes import Ints, as_tuple
from crosstensor.shims._modes import modes
from crosstensor.shims.mxnet import autograd, initializer
from crosstensor.shims.mxnet import ndarray as nd
from crosstensor.shims.mxnet.context import Context, context_of, current_context, device_of
from crosstensor.shims.mxnet.gluon._checkpoints import load_into
from crosstensor.shims.mxnet.ndarray import NDArray
from crosstensor.shims.mxnet.ndarray._deferred import DeferredInitializationError
from crosstensor.shims.mxnet.ndarray._files import FileName
from crosstensor.shims.mxnet.symbol import Symbol, var

__all__ = ["Constant", "DeferredInitializationError", "Parameter", "ParameterDict", "tensor_types"]

tensor_types = (Symbol, NDArray)


class _PendingInit(NamedTuple):
    """What `initialize` was told, kept until the parameter's shape is known."""

    init: Any
    default: Any
    device: str | None


class Parameter:
    """A named weight. A length of 0 in its shape is filled in by the first input, or by a file.

    It is made on the backend that is selected at that time. `grad_req="null"` stops its gradient.
    It is stored densely, whatever `stype` says.
    """

    def __init__(
        self,
        name: str,
        grad_req: str = "write",
        shape: Ints | None = None,
        dtype: DTypeLike = np.float32,
        lr_mult: float = 1.0,
        wd_mult: float = 1.0,
        init: Any = None,
        allow_deferred_init: bool = False,
        differentiable: bool = True,
        stype: str = "default",
        grad_stype: str = "default",
    ) -> None:
        self.name = name
        self.dtype = dtype
        self.init = init
        self.lr_mult = lr_mult
        self.wd_mult = wd_mult
        self._shape = None if shape is None else tuple([int(n) for n in as_tuple(shape)])
        self._allow_deferred_init = allow_deferred_init
        self._differentiable = differentiable
        self.grad_req = grad_req
        self._data: NDArray | None = None
        self._deferred_init: _PendingInit | None = None
        self._keeps_float32 = False

    def __repr__(self) -> str:
        return f"Parameter {self.name} (shape={self.shape}, dtype={xt.result_type(self.dtype)})"

    @property
    def grad_req(self) -> str:
        return self._grad_req

    @grad_req.setter
    def grad_req(self, req: str) -> None:
        req = choice("grad_req", req, ("write", "add", "null"))
        self._grad_req = req if self._differentiable else "null"

    @property
    def shape(self) -> tuple[int, ...] | None:
        return self._shape

    @shape.setter
    def shape(self, new: Sequence[int]) -> None:
        if not self._fits(new):
            raise xt.ShapeError(
                f"{self.name!r} has shape {self.shape}, which cannot become {tuple(new)}; "
                "give the block an input that fits it"
            )
        known = self._shape or new
        # An open length is 0, so the greater of each two is the one that is known.
        self._shape = tuple([int(max(pair)) for pair in zip(new, known, strict=True)])

    def _fits(self, shape: Sequence[Any]) -> bool:
        """Tell whether a shape agrees with the parameter's, wherever both have a length."""
        if self._shape is None:
            return True
        if len(shape) != len(self._shape):
            return False
        pairs = zip(self._shape, shape, strict=True)
        return all([own == other or min(own, other) <= 0 for own, other in pairs])

    def _has_full_shape(self) -> bool:
        return bool(self._shape) and min(self._shape or ()) > 0

    def initialize(
        self,
        init: Any = None,
        ctx: Any = None,
        default_init: Any = None,
        force_reinit: bool = False,
    ) -> None:
        """Give the parameter its first value, now or once its shape is known."""
        if self._data is not None and not force_reinit:
            warnings.warn(f"{self.name!r} has a value; pass force_reinit=True", stacklevel=2)
            return
        if not self._has_full_shape() and not self._allow_deferred_init:
            raise ValueError(
                f"{self.name!r} has the unknown shape {self.shape}; give its lengths, or pass "
                "allow_deferred_init=True"
            )
        default = initializer.create(default_init or "uniform")
        chosen = initializer.create(init or self.init or default)
        self._deferred_init = _PendingInit(chosen, default, device_of(ctx))
        self._data = None
        self._finish_deferred_init()

    def _finish_deferred_init(self) -> None:
        """Fill the parameter, if it waits for that and its shape is known by now."""
        if self._deferred_init is None or not self._has_full_shape():
            return
        try:
            refuse_if_frozen()  # A compiler would make the first values a constant.
        except xt.UnsupportedError:
            raise self._unset() from None
        init, default, device = self._deferred_init
        with xt.use("numpy"), context_of("cpu"):
            values = nd.zeros(self._shape, dtype=self.dtype)
            default(initializer.InitDesc(self.name, {"__init__": init}), values)
        self._hold(xt.to(values._value(), xt.get_backend(), device=device))

    def _hold(self, tensor: Tensor) -> None:
        """Take a tensor as the value, with no check. An array that `data` gave shows it too."""
        if self._data is None:
            self._data = NDArray(tensor)
        self._data._store(tensor)
        self._data._in_file = None
        self._shape = self._data.shape
        self.dtype = self._data.dtype
        self._deferred_init = None

    def _placed(self, x: Any, dtype: DTypeLike = None, ctx: Any = None) -> Tensor:
        """Copy a new value to where the parameter is, or is meant to be."""
        old = self._data
        backend = xt.get_backend() if old is None else xt.backend_of(old)
        if ctx is not None:
            device = device_of(ctx)
        elif old is not None:
            device = old.device
        elif self._deferred_init is not None:
            device = self._deferred_init.device
        else:
            device = modes.device
        copy = xt.to(xt.unwrap(x), backend, device=device, dtype=dtype, copy=True)
        return xt.stop_gradient(copy)

    def _unset(self) -> Exception:
        """Return the error for reading a parameter that has no value."""
        if self._deferred_init is not None:
            return DeferredInitializationError(
                f"{self.name!r} has the shape {self.shape} until an operator tells the rest; call "
                "the block once outside any transform, or give in_units, in_channels or the like"
            )
        return RuntimeError(
            f"{self.name!r} has no value; call initialize() or load_parameters() on its block"
        )

    def data(self, ctx: Any = None) -> NDArray:
        """Return the value. A write to it changes the parameter."""
        call = modes.pure_call
        if call is not None and self.name in call.weights:
            for parameter, value in call.weights[self.name]:
                if parameter is self:
                    return value
        if self._data is None:
            raise self._unset()
        depend_on(self)
        return self._data

    def set_data(self, data: Any) -> None:
        """Replace the value by a copy of an array of its shape."""
        if self._data is None and self._deferred_init is None:
            raise self._unset()
        if not xt.is_tensor(data):
            data = np.asarray(data)
        check_fits(self.name, xt.unwrap(data), xt.result_type(self.dtype))
        new = self._placed(data, self.dtype)
        self.shape = xt.shape(new)
        if modes.pure_call is None:
            self._hold(new)
        else:
            self.data()[...] = new

    def row_sparse_data(self, row_id: Any) -> NDArray:
        """Return the value, with zeros in all but some rows."""
        rows = row_id.reshape(-1)
        result = nd.zeros_like(self.data())
        result[rows] = self.data()[rows]
        return result

    def var(self) -> Symbol:
        """Return the variable that stands for the parameter in a graph."""
        return var(self.name, shape=self.shape)

    def list_data(self) -> list[NDArray]:
        return [self.data()]

    def list_ctx(self) -> list[Context]:
        if self._deferred_init is None:
            return [self.data().context]
        device = self._deferred_init.device
        return [context_of(device) if device else current_context()]

    def reset_ctx(self, ctx: Any) -> None:
        """Move the parameter to a device."""
        if self._data is None and self._deferred_init is None:
            raise ValueError(str(self._unset()))  # GluonCV catches this class.
        if self._deferred_init is None:
            self._hold(self._placed(self.data(), ctx=ctx))
        else:
            self._deferred_init = self._deferred_init._replace(device=device_of(ctx))

    def _kept_as(self, dtype: DTypeLike) -> DTypeLike:
        """Return the dtype that the parameter takes when its block is cast."""
        is_exempt = self._keeps_float32 and xt.result_type(dtype) is xt.float16
        return "float32" if is_exempt else dtype

    def _check_cast(self, dtype: DTypeLike) -> None:
        if self._data is not None:
            check_fits(self.name, self._data._value(), xt.result_type(dtype))

    def cast(self, dtype: DTypeLike) -> None:
        """Change the dtype, unless a value would overflow."""
        self._check_cast(dtype)
        if self._data is not None:
            self._hold(xt.astype(self._data._value(), dtype))
        self.dtype = dtype

    grad = list_grad = zero_grad = autograd.record


class Constant(Parameter):
    """A parameter with a given value, and no gradient."""

    def __init__(self, name: str, value: Any) -> None:
        self.value = value if isinstance(value, NDArray) else nd.array(value)
        init = initializer.Constant(self.value.asnumpy())
        super().__init__(
            name, "null", self.value.shape, self.value.dtype, init=init, differentiable=False
        )


class ParameterDict(dict[str, Parameter]):
    """Parameters by their full names. Those that `shared` has are taken from it."""

    def __init__(self, prefix: str = "", shared: ParameterDict | None = None) -> None:
        self.prefix = prefix
        self._shared = shared

    def __bool__(self) -> bool:
        return True

    def _found(self, name: str) -> Parameter | None:
        if name not in self and self._shared is not None and name in self._shared:
            self[name] = self._shared[name]
        return super().get(name)

    def get(self, name: str, **kwargs: Any) -> Parameter:  # type: ignore[override]
        """Return the parameter of a name, less the prefix. It is made if it does not exist."""
        full_name = self.prefix + name
        found = self._found(full_name)
        if found is None:
            return self.setdefault(full_name, Parameter(full_name, **kwargs))
        if kwargs.get("shape") is not None:
            found.shape = as_tuple(kwargs["shape"])
        if xt.result_type(kwargs.get("dtype") or found.dtype) != xt.result_type(found.dtype):
            raise TypeError(f"{found} is shared, and not of {kwargs['dtype']}; give one dtype")
        found.init = found.init or kwargs.get("init")
        return found

    def get_constant(self, name: str, value: Any = None) -> Parameter:
        """As `get`, for a `Constant`."""
        full_name = self.prefix + name
        found = self._found(full_name)
        if found is not None:
            return found
        if value is None:
            raise KeyError(f"there is no constant {full_name!r}; give its value")
        return self.setdefault(full_name, Constant(full_name, value))

    def update(self, other: Mapping[str, Parameter]) -> None:  # type: ignore[override]
        """Add parameters, of which none may take the name of another."""
        taken = [name for name, new in other.items() if name in self and self[name] is not new]
        if taken:
            raise ValueError(f"two parameters are named {taken[0]!r}; give their blocks prefixes")
        super().update(other)

    def initialize(
        self, init: Any = None, ctx: Any = None, verbose: bool = False, force_reinit: bool = False
    ) -> None:
        """Initialise each parameter, by `init` unless it has an initialiser of its own."""
        for parameter in self.values():
            parameter.initialize(None, ctx, init, force_reinit)

    def setattr(self, name: str, value: Any) -> None:
        """Set an attribute of each parameter, such as `grad_req`."""
        for parameter in self.values():
            setattr(parameter, name, value)

    def reset_ctx(self, ctx: Any) -> None:
        for parameter in self.values():
            parameter.reset_ctx(ctx)

    def save(self, filename: FileName, strip_prefix: str = "") -> None:
        """Write the values by name."""
        others = [name for name in self if not name.startswith(strip_prefix)]
        if others:
            raise ValueError(
                f"{others[0]!r} lacks the prefix {strip_prefix!r}; use save_parameters"
            )
        nd.save(filename, {name.removeprefix(strip_prefix): p.data() for name, p in self.items()})

    def load(
        self,
        filename: FileName | Mapping[str, Any],
        ctx: Any = None,
        allow_missing: bool = False,
        ignore_extra: bool = False,
        restore_prefix: str = "",
        cast_dtype: bool = False,
        dtype_source: str = "current",
    ) -> None:
        """Read the values from a file or a dict, all or none."""
        names = {name.removeprefix(restore_prefix): p for name, p in self.items()}
        load_into([names], filename, ctx, allow_missing, ignore_extra, cast_dtype, dtype_source)

    load_dict = load
    zero_grad = autograd.record
