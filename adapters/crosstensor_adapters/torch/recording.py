"""Recording a function as a graph of torch's operators, by running it on fake tensors.

The function runs as plain Python, so it may do whatever eager code does. Two of torch's modes watch
it. `_Functions` sits above autograd, and puts a fake tensor in the place of each real one that the
function closes over. `Recorder` sits below autograd, and adds each operator to the open `Block`.

A tensor from outside a block becomes one more input of it. So a module's weights are read anew at
each run, and get their gradients when autograd follows the graph.
"""

import operator
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import torch
from torch import Tensor, fx
from torch._dynamo.convert_frame import compile_lock
from torch._subclasses.fake_tensor import (
    DataDependentOutputException,
    DynamicOutputShapeException,
    FakeTensor,
    FakeTensorMode,
)
from torch.overrides import TorchFunctionMode
from torch.utils._python_dispatch import TorchDispatchMode
from torch.utils._pytree import tree_leaves, tree_map_only

from crosstensor.capabilities import Flat, HostArray, Tensors, UntraceableError
from crosstensor_adapters.torch.corrections import PLAIN_CLASSES
from crosstensor_adapters.torch.exchange import as_array
from crosstensor_adapters.torch.modes import recording

aten = torch.ops.aten

_RESHAPES = (aten.view.default, aten._unsafe_view.default)
"""These need the strides that they were traced with, which a loop's carry may not keep."""

_SMALL_PRODUCT = 2**14
"""So many multiplications take about as long as one call of a kernel."""

_READING = frozenset(
    {"numpy", "__array__", "__dlpack__", "data_ptr", "untyped_storage", "__repr__"}
)
_CHANGING = frozenset({"backward", "register_hook", "retain_grad", "__set__"})
_RECURRENT = frozenset({"lstm", "gru", "rnn_tanh", "rnn_relu"})
NEEDS_VALUES = (
    "it needs the values of a tensor, as `if`, a mask or a move to NumPy does; use xt.cond or "
    "xt.where"
)


class Block:
    """A graph in the making: the whole function, a branch, or the body of a loop.

    Attributes:
        captured: The tensors from outside that it has used, which follow its own inputs.
        is_pure: Whether it draws no random numbers.
        written: The memories that it has written to.
    """

    def __init__(self, inputs: Tensors) -> None:
        self.graph = fx.Graph()
        self.inputs: list[Tensor] = []
        self.captured: list[Tensor] = []
        self.is_pure = True
        self.written: set[int] = set()
        self._takes_gradients = False
        self._placeholders: list[fx.Node] = []
        self._nodes: dict[int, fx.Node] = {}
        self._kept_alive: list[Tensor] = []  # No other tensor may take the id of one.
        self._unpacked: dict[int, fx.Node] = {}
        for x in inputs:
            self._add_input(x)

    def _add_input(self, x: Tensor) -> None:
        last = self._placeholders[-1] if self._placeholders else None
        with self.graph.inserting_after(last):
            self._placeholders.append(self.graph.placeholder(f"input_{len(self.inputs)}"))
        self.inputs.append(x)
        self._takes_gradients |= x.requires_grad
        self._name(x, self._placeholders[-1])

    def _name(self, x: Tensor, node: fx.Node) -> None:
        self._nodes[id(x)] = node
        self._kept_alive.append(x)

    def node(self, x: Tensor) -> fx.Node:
        """Return the node that gives a tensor."""
        if id(x) not in self._nodes:
            self.captured.append(x)
            self._add_input(x)
        # Autograd saves a result by detaching it, and unpacks it by detaching that. It then gives
        # the copy the history of the original, for which the copy therefore stands.
        original = self._unpacked.pop(id(x), None)
        if original is not None and x.grad_fn is not None:
            self._nodes[id(x)] = original
        return self._nodes[id(x)]

    def _constant_node(self, x: Tensor) -> fx.Node:
        node = self.node(x)
        if x.requires_grad and self._takes_gradients:
            return self.graph.call_function(aten.detach.default, (node,))
        return node

    def add(self, function: Any, args: Any, kwargs: Any, result: Any, is_followed: bool) -> None:
        """Add a call. One that autograd does not follow now must not be followed later either."""
        operand = self.node if is_followed else self._constant_node
        args, kwargs = tree_map_only(Tensor, operand, (tuple(args), kwargs))
        node = self.graph.call_function(function, args, kwargs)
        if function is aten.detach.default and args[0].target is function:
            self._unpacked[id(result)] = args[0].args[0]
        # An operator that works in place returns its operand, which keeps its node.
        if isinstance(result, Tensor):
            if id(result) not in self._nodes:
                self._name(result, node)
            return
        for place, y in enumerate(result or ()):
            if isinstance(y, Tensor) and id(y) not in self._nodes:
                self._name(y, self.graph.call_function(operator.getitem, (node, place)))

    def writes_to_inputs(self) -> bool:
        return not self.written.isdisjoint(map(_memory, self.inputs))

    def finish(self, outputs: Tensors) -> None:
        self.graph.output([self.node(y) for y in outputs])


class Recorder(TorchDispatchMode):
    """Enters each operator in the innermost open block."""

    def __init__(self) -> None:
        super().__init__()  # type: ignore[no-untyped-call]
        self._fake_mode = FakeTensorMode(allow_non_fake_inputs=True)
        self._blocks: list[Block] = []
        self._fakes: dict[int, Tensor] = {}
        self._constants: dict[int, Tensor] = {}
        self.reals: dict[int, Tensor] = {}
        """By the id of a fake tensor, the real one for which it stands."""

    def record(self, function: Flat, inputs: Tensors) -> tuple[Block, Tensors]:
        """Run a function on fakes of real tensors. Return its graph, and its fake results."""
        fakes = [self._new_fake(x) for x in inputs]
        with _compiling(self), self._fake_mode, self, _Functions(self):
            return self.block(function, fakes)

    def known_value(self, x: Tensor) -> HostArray | None:
        """Return the values of a constant that the function has made, and has not written to."""
        real = self._constants.get(id(x))
        if real is None or _memory(x) in self._blocks[0].written:
            return None
        with torch._C.DisableTorchFunction(), torch._C._DisableTorchDispatch():
            return as_array(real.cpu())

    def block(self, function: Flat, inputs: Tensors) -> tuple[Block, Tensors]:
        """Run a function of new fake tensors as a block. Return that, and the fake results."""
        block = Block(inputs)
        self._blocks.append(block)
        try:
            outputs = [self.fake(y) for y in function(inputs)]
        finally:
            self._blocks.pop()
        block.finish(outputs)
        return block, outputs

    def add_call(self, function: Callable[..., Tensors], inputs: Tensors, outputs: Tensors) -> None:
        """Add a call of a Python function, which will give tensors like some new fake ones."""
        self._blocks[-1].add(function, inputs, {}, outputs, is_followed=True)

    def _as_places(self, index: Tensor | None) -> list[Tensor | None]:
        """Spell a constant mask as the places that it picks, which a graph could not count."""
        mask = self.known_value(index) if index is not None and index.dtype is torch.bool else None
        if index is None or mask is None or not mask.ndim:
            return [index]
        with self:
            return [torch.from_numpy(places.copy()).to(index.device) for places in mask.nonzero()]

    def _note_effects(self, op: Any, args: Any, kwargs: Any) -> None:
        """Tell each open block whether an operator draws random numbers, and what it writes to."""
        parameters = op._schema.arguments
        given = dict(zip([each.name for each in parameters], args, strict=False)) | kwargs
        names = [x.name for x in parameters if x.alias_info is not None and x.alias_info.is_write]
        if given.get("training"):  # The operators of batch norm do not declare these.
            names += ["running_mean", "running_var"]
        written = [x for x in tree_leaves([given.get(name) for name in names]) if x is not None]
        for block in self._blocks:
            block.is_pure &= torch.Tag.nondeterministic_seeded not in op.tags
            block.written.update(map(_memory, written))

    def blank(self, like: Tensor, shape: Sequence[int] | None = None) -> Tensor:
        """Return a new fake tensor that no node gives yet."""
        shape = like.shape if shape is None else shape
        with torch._C._DisableTorchDispatch():
            empty = torch.empty(shape, dtype=like.dtype, device="meta")
        return FakeTensor(self._fake_mode, empty, like.device)

    def fake(self, x: Tensor) -> Tensor:
        """Return the fake that stands for a real tensor. Any other tensor stands for itself."""
        if isinstance(x, FakeTensor) and x.fake_mode is self._fake_mode:
            return x
        if torch._C._functorch.is_functorch_wrapped_tensor(x):
            return x
        if id(x) not in self._fakes:
            self._fakes[id(x)] = self._new_fake(x)
        return self._fakes[id(x)]

    def _new_fake(self, x: Tensor) -> Tensor:
        is_plain = type(x) in PLAIN_CLASSES and x.layout is torch.strided and not x.is_nested
        if not is_plain or x.is_conj() or x.is_neg():
            raise UntraceableError("it uses a sparse or lazily conjugated tensor, or a subclass")
        with torch._C._DisableTorchDispatch():
            empty = torch.empty_strided(x.shape, x.stride(), dtype=x.dtype, device="meta")
        fake = FakeTensor(self._fake_mode, empty, x.device).requires_grad_(x.requires_grad)
        self.reals[id(fake)] = x
        return fake

    def __torch_dispatch__(self, op: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        if op is torch.ops.prim.device.default:
            return op(*args)
        args, kwargs = tree_map_only(Tensor, self.fake, (args, kwargs or {}))
        if any([isinstance(x, torch.Generator) for x in kwargs.values()]):
            raise UntraceableError("it draws from a torch.Generator; use a key of xt.random")
        if op is aten.lift_fresh.default and id(args[0]) in self.reals:
            with self:
                constant = aten.clone.default(*args)  # The function may write to it.
            self._constants[id(constant)] = self.reals[id(args[0])]
            return constant
        if op is aten.index.Tensor:
            args = (args[0], [places for x in args[1] for places in self._as_places(x)])
        if len(self._blocks) > 1 and _is_small_product(op, args):
            with self:
                return _product_by_sums(*args)
        if op is aten._local_scalar_dense.default:
            raise UntraceableError(NEEDS_VALUES)
        try:
            result = op(*args, **kwargs)
        except (DataDependentOutputException, DynamicOutputShapeException):
            raise UntraceableError(NEEDS_VALUES) from None
        if result is not None and not any([isinstance(y, Tensor) for y in tree_leaves(result)]):
            return result  # It has asked about shapes.
        self._note_effects(op, args, kwargs)
        is_followed = torch.is_grad_enabled() or torch.Tag.inplace_view in op.tags
        recorded = aten.reshape.default if op in _RESHAPES else op
        self._blocks[-1].add(recorded, args, kwargs, result, is_followed)
        return result


@contextmanager
def _compiling(recorder: Recorder) -> Iterator[None]:
    """Have `torch.compiler.is_compiling` say yes, as it does while torch's own compiler works."""
    with compile_lock:
        was_compiling = torch.compiler._is_compiling_flag
        torch.compiler._is_compiling_flag = True
        recording.recorder = recorder
        try:
            yield
        finally:
            recording.recorder = None
            torch.compiler._is_compiling_flag = was_compiling


class _Functions(TorchFunctionMode):
    """Keeps real tensors out of the function's reach, and refuses what a graph would not repeat."""

    def __init__(self, recorder: Recorder) -> None:
        super().__init__()
        self._recorder = recorder

    def __torch_function__(self, func: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        name = getattr(func, "__name__", "")
        if name in _READING:
            raise UntraceableError(NEEDS_VALUES)
        if name in _RECURRENT:
            raise UntraceableError(f"the compiler cannot take torch's {name}; use that of xt.nn")
        if name in _CHANGING or getattr(func, "__self__", None) is Tensor.grad:
            raise UntraceableError(
                "it uses backward, a hook or .grad, or assigns to a tensor's attribute; use xt.grad"
            )
        args, kwargs = _with_fakes(self._recorder, (args, tuple((kwargs or {}).items())))
        return func(*args, **dict(kwargs))


def _is_small_product(op: Any, args: Any) -> bool:
    """Tell whether a call of the library of matrices would take longer than the product itself."""
    if op not in (aten.mm.default, aten.mv.default):
        return False
    a, b = args
    is_exact = a.is_cpu and a.dtype is b.dtype and a.dtype in (torch.float32, torch.float64)
    return is_exact and a.shape[1] == b.shape[0] and a.shape[0] * b.numel() <= _SMALL_PRODUCT


def _product_by_sums(a: Tensor, b: Tensor) -> Tensor:
    """Multiply in a form that the compiler fuses with the rest of a loop's steps."""
    columns = a if b.ndim == 1 else aten.unsqueeze.default(a, 2)
    return aten.sum.dim_IntList(aten.mul.Tensor(columns, b), [1])


def _memory(x: Tensor) -> int:
    """Return what is equal for fake tensors that are views of one another."""
    with torch._C.DisableTorchFunction():
        return x.untyped_storage()._cdata


def _with_fakes(recorder: Recorder, x: Any) -> Any:
    if isinstance(x, Tensor):
        return recorder.fake(x)
    if type(x) in (tuple, list):
        return type(x)([_with_fakes(recorder, entry) for entry in x])
    return x
