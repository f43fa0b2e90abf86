"""The two base classes of Gluon's layers and models."""

from __future__ import annotations

import re
from collections.abc import Callable, Mapping
from typing import Any, NoReturn, Self

import crosstensor as xt
from crosstensor._base.compilers import exempt_from_rewriting
from crosstensor._base.typing import DTypeLike, Tensor
from crosstensor._transfer.models import register_hook
from crosstensor.shims.mxnet import ndarray as nd
from crosstensor.shims.mxnet import symbol
from crosstensor.shims.mxnet.gluon import _weights
from crosstensor.shims.mxnet.gluon._checkpoints import load_into
from crosstensor.shims.mxnet.gluon._names import NameScope, new_scope
from crosstensor.shims.mxnet.gluon.parameter import Parameter, ParameterDict
from crosstensor.shims.mxnet.ndarray import NDArray
from crosstensor.shims.mxnet.ndarray._deferred import Deferred
from crosstensor.shims.mxnet.ndarray._files import FileName

Hook = Callable[..., Any]


class HookHandle:
    """Takes a hook off its block again, by `detach` or at the end of a `with` block."""

    def __init__(self, hooks: list[Hook], hook: Hook) -> None:
        self._hooks = hooks
        self._hook = hook
        hooks.append(hook)

    def detach(self) -> None:
        if self._hook in self._hooks:
            self._hooks.remove(self._hook)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.detach()


def on_any_tensors(function: Callable[..., Any], args: Any, kwargs: Any) -> Any:
    """Call a function of `NDArray`s, with their backend selected.

    Other tensors are wrapped for it. If all were native, so are those in its result.
    """
    if args and isinstance(args[0], NDArray):  # One block calls another, so this must be quick.
        first = args[0]
        is_wrapped = True
    else:
        tensors = [x for x in xt.tree.leaves((args, kwargs)) if xt.is_tensor(x)]
        if not tensors:
            return function(*args, **kwargs)
        first = tensors[0]
        is_wrapped = any([isinstance(x, xt.Array) for x in tensors])
        if not any([isinstance(x, NDArray) for x in tensors]):
            args, kwargs = xt.tree.map(_as_ndarray, (args, kwargs))

    backend = xt.backend_of(first)
    # Any backend adopts NumPy's arrays, so they leave the selection as it is.
    if backend == "numpy" or backend == xt.get_backend():
        result = function(*args, **kwargs)
    else:
        with xt.use(backend):
            result = function(*args, **kwargs)
    return result if is_wrapped else xt.unwrap(result)


def _as_ndarray(x: Any) -> Any:
    has_axes = xt.is_tensor(x) and len(xt.shape(x)) > 0
    return NDArray(x) if has_axes else x


class Block:
    """A layer or a model. The blocks and parameters that are set as its attributes belong to it.

    Called on `NDArray`s it returns `NDArray`s, and on native tensors it returns native ones.
    """

    _linear_weights: tuple[str, ...] = ()
    """The block's own parameters that are the weights of a linear layer or a convolution."""

    def __init__(self, prefix: str | None = None, params: ParameterDict | None = None) -> None:
        self._scope = new_scope(prefix, params, self._alias())
        self._prefix = self._scope.prefix
        self._params = self._scope.params
        self._children: dict[str, Block] = {}
        self._reg_params: dict[str, Parameter] = {}
        self._forward_pre_hooks: list[Hook] = []
        self._forward_hooks: list[Hook] = []

    def __setattr__(self, name: str, value: Any) -> None:
        old = self.__dict__.get(name)
        for kind in (Block, Parameter):
            if isinstance(old, kind) and not isinstance(value, kind):
                raise TypeError(
                    f"{name!r} is a {type(old).__name__}, and stays one; use another name"
                )
        if isinstance(value, (Block, Parameter)) and "_children" not in self.__dict__:
            raise RuntimeError(f"{name!r} is set too early; call super().__init__() first")
        if isinstance(value, Block):
            self.register_child(value, name)
        elif isinstance(value, Parameter):
            self._reg_params[name] = value
        super().__setattr__(name, value)

    def __repr__(self) -> str:
        inner = ", ".join([f"{name}={p.shape}" for name, p in self._reg_params.items()])
        for name, child in self._children.items():
            inner += f"\n({name}): {child!r}".replace("\n", "\n  ")
        if self._children:
            inner += "\n"
        return f"{type(self).__name__}({inner})"

    def _alias(self) -> str:
        """Return the word from which a prefix is made."""
        return type(self).__name__.lower()

    @property
    def prefix(self) -> str:
        return self._prefix

    @property
    def name(self) -> str:
        return self._prefix.removesuffix("_")

    @property
    def params(self) -> ParameterDict:
        """The block's own parameters, without those of its children."""
        return self._params

    def name_scope(self) -> NameScope:
        """Return a context inside which new blocks take this one's prefix."""
        return self._scope

    def register_child(self, block: Block, name: str | None = None) -> None:
        if name is None:
            name = str(len(self._children))
        self._children[name] = block

    def register_forward_pre_hook(self, hook: Hook) -> HookHandle:
        """Call `hook(block, inputs)` before each `forward`."""
        return HookHandle(self._forward_pre_hooks, hook)

    def register_forward_hook(self, hook: Hook) -> HookHandle:
        """Call `hook(block, inputs, output)` after each `forward`."""
        return HookHandle(self._forward_hooks, hook)

    def apply(self, fn: Callable[[Block], Any]) -> Self:
        """Call a function on each block inside this one, and then on this one."""
        for child in self._children.values():
            child.apply(fn)
        fn(self)
        return self

    def _walk(self, path: str = "") -> list[tuple[str, Block]]:
        """List this block and those inside it, each with the attributes that lead to it."""
        found: list[tuple[str, Block]] = [(path, self)]
        for name, child in self._children.items():
            found += child._walk(f"{path}{name}.")
        return found

    def collect_params(self, select: str | None = None) -> ParameterDict:
        """Return all parameters by their full names, or those whose name a pattern matches."""
        found = ParameterDict(self._params.prefix)
        for _, block in self._walk():
            found.update({n: p for n, p in block.params.items() if re.match(select or "", n)})
        return found

    def _saved_name(self, attribute: str) -> str:
        """Return the name under which `save_parameters` writes a parameter."""
        return attribute

    def _collect_params_with_prefix(self, prefix: str = "") -> dict[str, Parameter]:
        start = f"{prefix}." if prefix else ""
        return {
            path + block._saved_name(name): parameter
            for path, block in self._walk(start)
            for name, parameter in block._reg_params.items()
        }

    def initialize(
        self, init: Any = None, ctx: Any = None, verbose: bool = False, force_reinit: bool = False
    ) -> None:
        """Initialise each parameter, by `init` unless it has an initialiser of its own."""
        self.collect_params().initialize(init, ctx, verbose, force_reinit)

    def save_parameters(self, filename: FileName, deduplicate: bool = False) -> None:
        """Write the parameters in MXNet's format, named by the attributes that lead to them."""
        named = self._collect_params_with_prefix()
        if deduplicate:
            last_names = {parameter: name for name, parameter in named.items()}
            named = {name: parameter for parameter, name in last_names.items()}
        nd.save(filename, {name: parameter.data() for name, parameter in named.items()})

    def load_parameters(
        self,
        filename: FileName | Mapping[str, Any],
        ctx: Any = None,
        allow_missing: bool = False,
        ignore_extra: bool = False,
        cast_dtype: bool = False,
        dtype_source: str = "current",
    ) -> None:
        """Read what `save_parameters`, `save_params` or `export` wrote, all or nothing.

        A parameter that has a value stays on its backend, and the others go to the selected one.
        """
        full = {name: p for _, block in self._walk() for name, p in block.params.items()}
        short = {name.removeprefix(self.prefix): parameter for name, parameter in full.items()}
        namings = [
            self._collect_params_with_prefix(),  # As `save_parameters` names them.
            short,  # As `save_params` does.
            full,  # As `export` does.
            _weights.named_parameters(self),  # As `xt.parameters` does.
        ]
        load_into(namings, filename, ctx, allow_missing, ignore_extra, cast_dtype, dtype_source)

    load_params = load_dict = load_parameters

    def save_params(self, filename: FileName) -> None:
        """Write the parameters by their full names, less this block's prefix."""
        self.collect_params().save(filename, strip_prefix=self.prefix)

    def cast(self, dtype: DTypeLike) -> None:
        """Change the dtype of the parameters. Batch normalisation keeps float32 for float16."""
        for _, block in self._walk():  # All are checked before any is changed.
            for parameter in block.params.values():
                parameter._check_cast(parameter._kept_as(dtype))
        for child in self._children.values():
            child.cast(dtype)
        for parameter in self.params.values():
            parameter.cast(parameter._kept_as(dtype))

    def hybridize(self, active: bool = True, **kwargs: Any) -> None:
        """Change nothing. To compile a block, give its `apply_weights` to `xt.jit`."""

    def apply_weights(
        self,
        weights: Mapping[str, Tensor],
        *inputs: Any,
        key: Tensor = None,
        training: bool = False,
    ) -> Any:
        """Call the block as a pure function, for `xt.grad` and `xt.jit`.

        Args:
            weights: Stand in for the block's own, under the names of `xt.parameters(block)`.
            *inputs: As for a call of the block.
            key: A key of `xt.random`, if the block draws numbers, as dropout does in training.
            training: Whether dropout is active, and `BatchNorm` uses the batch's statistics.

        Returns:
            The output. In training, a pair of that and the new running statistics by name.
        """
        return _weights.applied(self, weights, inputs, key, training)

    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        return on_any_tensors(self._run, args, kwargs)

    def _run(self, *args: Any, **kwargs: Any) -> Any:
        for hook in self._forward_pre_hooks:
            hook(self, args)
        output = self.forward(*args, **kwargs)
        for hook in self._forward_hooks:
            hook(self, args, output)
        return output

    def forward(self, *args: Any, **kwargs: Any) -> Any:
        """Compute the output from `NDArray`s."""
        raise NotImplementedError(f"{type(self).__name__} computes nothing; define its forward")


class HybridBlock(Block):
    """A block whose `hybrid_forward` gets its parameters, and as `F` either `nd` or `sym`."""

    def forward(self, *args: Any, **kwargs: Any) -> Any:
        if args and isinstance(args[0], symbol.Symbol):
            variables = {name: parameter.var() for name, parameter in self._reg_params.items()}
            with self.name_scope():
                return self.hybrid_forward(symbol, *args, **kwargs, **variables)
        if not any([p._deferred_init for p in self._reg_params.values()]):
            values = {name: parameter.data() for name, parameter in self._reg_params.items()}
            return self.hybrid_forward(nd, *args, **kwargs, **values)

        # On the first call, a parameter whose shape is still open is given as a stand-in.
        self.infer_shape(*args)
        for name, parameter in self._reg_params.items():
            parameter._finish_deferred_init()
            kwargs[name] = Deferred(parameter) if parameter._deferred_init else parameter.data()
        return self.hybrid_forward(nd, *args, **kwargs)

    def infer_shape(self, *args: Any) -> None:
        """Set the shapes of deferred parameters. Those left open are set by the operators."""

    def hybrid_forward(self, F: Any, *args: Any, **kwargs: Any) -> Any:  # noqa: N803
        """Compute the output."""
        raise NotImplementedError(f"{type(self).__name__} computes nothing; define hybrid_forward")

    def export(self, path: str, epoch: int = 0, remove_amp_cast: bool = True) -> NoReturn:
        raise xt.UnsupportedError("this shim reads symbols, and writes none; use save_parameters")


register_hook(Block, _weights.HOOK)
exempt_from_rewriting([on_any_tensors, *vars(Block).values(), *vars(HybridBlock).values()])
