"""A loaded model: a pure function of weights and inputs.

A call checks its arguments, finds their backend and device, brings the inputs there in the right
dtypes, and runs a `Program`. A model has one program for each dtype of the weights and each set of
defaults that calls replace. Most models only ever need the first, which is made at load.
"""

from __future__ import annotations

import operator
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

import crosstensor as xt
from crosstensor._base.compilers import is_interpreted, run_while_compiling
from crosstensor._base.dtypes import named
from crosstensor._base.errors import a_type, suggestion
from crosstensor._base.typing import HostArray, Tensor
from crosstensor._calls.adoption import lead_operand
from crosstensor._graph.casts import fitted, for_weights_in
from crosstensor._graph.conventions import CallingConvention
from crosstensor._graph.fusion import fused
from crosstensor._graph.graph import KEY, MARK, Graph, Port
from crosstensor._graph.places import Place, is_host
from crosstensor._graph.program import Program
from crosstensor._graph.widths import guard_integers, refuse_ends
from crosstensor._runtime.owners import adapter_of, find_adapter, leaving_table_as_it_is, unwrapped
from crosstensor._runtime.wrappers import wrapper_among

_Description = tuple[str, tuple[int, ...]]
"""The name of a tensor's dtype, and its shape."""


class Model:
    """A trained model that runs on any backend. `load` and `from_torch` make one.

    Attributes:
        weights: The trainable tensors by name, as NumPy arrays. A call uses only those given to it.
        inputs: The name, dtype and shape of each input.
        outputs: The same, of each output.
    """

    def __init__(
        self,
        graph: Graph,
        weights: dict[str, HostArray],
        convention: CallingConvention,
        state_dict: Callable[[dict[str, Tensor]], dict[str, Any]],
    ) -> None:
        self.weights: dict[str, HostArray] = weights
        self.inputs: tuple[Port, ...] = convention.inputs
        self.outputs: tuple[Port, ...] = convention.outputs
        self._convention = convention
        self._state_dict = state_dict

        # The user may empty `weights` to free their memory, so only these facts are relied on.
        self._weight_shapes = {name: array.shape for name, array in weights.items()}
        self._floating_weights = {
            name for name, array in weights.items() if xt.dtype(array).kind == "float"
        }
        self._stored_dtype = _leading_dtype(list(weights.values()))

        self._unbounded_outputs = guard_integers(graph, weights)
        self._graph = graph
        self._draws = KEY in graph.captures
        self._has_input_named_key = any(port.name == "key" for port in self.inputs)
        self._defaulted = {port.name: port for port in graph.defaulted}
        self._programs: dict[str, Program] = {}
        self._program((), self._stored_dtype)
        self._rehearse = _rehearser(self._program)

    def __repr__(self) -> str:
        inputs = ", ".join(port.name for port in self.inputs)
        outputs = ", ".join(port.name for port in self.outputs)
        return f"<Model ({inputs}) -> ({outputs}), with {len(self._weight_shapes)} weights>"

    def __call__(self, weights: Mapping[str, Tensor], /, *args: Any, **kwargs: Any) -> Any:
        """Run the model, on the backend and device of the tensors. NumPy arrays join the others.

        Args:
            weights: A dict like `model.weights`.
            args: The inputs by position.
            kwargs: The inputs by name, and as `key` the random key, if the model draws numbers.
                A stored tensor that the file also lists as an input can be replaced by its name.

        Returns:
            A dict by output name for a file, and for a torch module what the module returns.
        """
        key = None if self._has_input_named_key else kwargs.pop("key", None)
        replaced = tuple(sorted([name for name in kwargs if name in self._defaulted]))
        replacements = [kwargs.pop(name) for name in replaced]
        given = [*self._convention.flatten(args, kwargs), *replacements]
        ports = [*self.inputs, *[self._defaulted[name] for name in replaced]]

        listed_weights = self._listed(weights)
        is_wrapped = wrapper_among(given) is not None
        inputs = [_native_input(port, x) for port, x in zip(ports, given, strict=True)]
        place = _place_of([*listed_weights, *xt.tree.leaves(inputs), None if is_host(key) else key])
        if any([is_host(x) for x in listed_weights]):
            listed_weights = place.put(listed_weights)
        key = unwrapped(key) if self._draws else None

        weight_dtype = _leading_dtype(listed_weights)
        recast = self._casts_for(weight_dtype)
        inputs = [fitted(port, x, place, recast) for port, x in zip(ports, inputs, strict=True)]
        descriptions = [self._described(port, x) for port, x in zip(ports, inputs, strict=True)]
        shapes = f"{descriptions}"

        if is_interpreted():
            pairs = zip(listed_weights, self._weight_shapes.values(), strict=True)
            tensors = (*descriptions, *[(xt.dtype(x).name, shape) for x, shape in pairs])
            backend = place.adapter.name
            device = xt.device(place.like)
            draws = key is not None
            self._rehearse(replaced, weight_dtype, backend, device, tensors, shapes, draws)

        program = self._program(replaced, weight_dtype)
        outputs = program.run(place, [*inputs, *listed_weights, key], shapes)
        for position in self._unbounded_outputs:
            refuse_ends(outputs[position])
        result = self._convention.rebuild(outputs)
        return xt.wrap(result) if is_wrapped else result

    def state_dict(self, weights: Mapping[str, Tensor], /) -> dict[str, Any]:
        """Return weights of any backend in the form that the model's source stores.

        For a torch module that is a dict for `load_state_dict`: torch tensors under all of the
        module's keys, with tied names and buffers. For a file it is NumPy arrays by name.
        """
        checked = dict(zip(self._weight_shapes, self._listed(weights), strict=True))
        return self._state_dict(checked)

    def _program(self, replaced: Sequence[str], weight_dtype: str) -> Program:
        """Return the program for weights of some dtype, in a call that replaces some defaults."""
        name = "\0".join([weight_dtype, *replaced])
        if name not in self._programs:
            self._programs[name] = self._new_program(replaced, weight_dtype)
        return self._programs[name]

    def _new_program(self, replaced: Sequence[str], weight_dtype: str) -> Program:
        inputs = [*self._graph.inputs, *[self._defaulted[name] for name in replaced]]
        constants = {name: x for name, x in self._graph.constants.items() if name not in replaced}
        graph = replace(self._graph, inputs=inputs, constants=constants)

        fusable = self._floating_weights.difference(replaced)
        graph = fused(graph, {name: self._weight_shapes[name] for name in fusable})
        if graph.cast_with_weights and weight_dtype != self._stored_dtype:
            graph = for_weights_in(graph, named(self._stored_dtype), named(weight_dtype))

        # A weight that is replaced stays among the arguments, under a name that no node reads.
        weights = [name + MARK if name in replaced else name for name in self._weight_shapes]
        return Program(graph, [*weights, KEY], is_main=True)

    def _casts_for(self, weight_dtype: str) -> dict[str, xt.DType]:
        """Tell what becomes of the inputs' dtypes: weights that were cast take the inputs along."""
        if weight_dtype == self._stored_dtype:
            return {}
        if named(weight_dtype).kind != named(self._stored_dtype).kind:
            first_weight = next(iter(self._weight_shapes))
            raise TypeError(
                f"weight {first_weight!r} is of {weight_dtype}, and the model's is of "
                f"{self._stored_dtype}; cast it with xt.astype"
            )
        return {self._stored_dtype: named(weight_dtype)}

    def _listed(self, weights: Mapping[str, Tensor]) -> list[Tensor]:
        """Return the weights in the graph's order, once they are checked."""
        if not isinstance(weights, Mapping):
            raise TypeError(
                f"the first argument is {a_type(weights)}, not a dict of weights; "
                "call model(model.weights, ...)"
            )
        if len(weights) > len(self._weight_shapes):
            extra = next(name for name in weights if name not in self._weight_shapes)
            raise self._no_such_weight(extra)

        listed = []
        for name, shape in self._weight_shapes.items():
            x = unwrapped(weights.get(name))
            adapter = find_adapter(x)
            if adapter is None:
                what = a_type(x) if name in weights else "missing"
                raise ValueError(
                    f"weight {name!r} is {what}; pass a tensor for each of model.weights"
                )
            found = adapter.static_shape(x)
            if found != shape and found is not None and None not in found:
                raise xt.ShapeError(f"weight {name!r} has the shape {found}; give it {shape}")
            listed.append(x)
        return listed

    def _no_such_weight(self, name: str) -> ValueError:
        if name in self._graph.constants:
            return ValueError(
                f"{name!r} is a constant of the model, and no weight; "
                "pass {name: weights[name] for name in model.weights}"
            )
        return ValueError(
            f"there is no weight {name!r}{suggestion(str(name), self._weight_shapes)}; "
            "pass those of model.weights"
        )

    def _described(self, port: Port, x: Any) -> Any:
        """Return the dtype and shape of an input or of its tensors, once they are checked."""
        if x is None:
            return None
        if isinstance(x, list):
            return tuple([self._described(Port(port.name), each) for each in x])
        shape = _fixed_shape(port, x)
        if port.shape is not None and not _fits_shape(shape, port.shape):
            raise xt.ShapeError(
                f"input {port.name!r} has the shape {shape}, and the model takes {port.shape}; "
                f"{self._convention.advice}"
            )
        return xt.dtype(x).name, shape


def _leading_dtype(weights: Sequence[Tensor]) -> str:
    """Name the dtype of the first weight, which speaks for all. Without weights, return ""."""
    return xt.dtype(weights[0]).name if weights else ""


def _native_input(port: Port, x: Any) -> Any:
    """Return an input as a tensor, a list of them or None, whichever its port takes."""
    if x is None and port.kind == "optional":
        return None
    if isinstance(x, list | tuple) and port.kind != "tensor":
        return [_native_input(Port(port.name), each) for each in x]
    x = np.array(x) if type(x) in (bool, int, float) else unwrapped(x)
    if port.kind == "sequence" or not xt.is_tensor(x) or xt.is_sparse(x):
        wanted = "a list of tensors" if port.kind == "sequence" else "a dense tensor"
        raise TypeError(f"input {port.name!r} is {a_type(x)}; pass {wanted}")
    return x


def _fixed_shape(port: Port, x: Tensor) -> tuple[Any, ...]:
    """Return an input's shape as ints."""
    if is_interpreted():
        # A compiler that would leave a length free is told by this to compile for each.
        return tuple(map(operator.index, x.shape))
    shape = xt.static_shape(x)
    if not xt.Shape(shape).is_known:
        raise xt.UnsupportedError(
            f"input {port.name!r} has the shape {shape}, and the model is compiled for each "
            "shape; give the compiler every length"
        )
    return tuple(shape)


def _fits_shape(shape: Sequence[int], declared: Sequence[int | str | None]) -> bool:
    if len(shape) != len(declared):
        return False
    pairs = zip(shape, declared, strict=True)
    return all([length == wanted for length, wanted in pairs if isinstance(wanted, int)])


def _place_of(values: Sequence[Any]) -> Place:
    """Return the place of the first tensor that is not NumPy's, and refuse a second backend."""
    # A model has many weights, and the first tensor of each class is enough to tell its backend.
    # Going backwards leaves that one in the dict.
    by_class = {id(type(x)): x for x in values[::-1] if x is not None}
    samples = [unwrapped(x) for x in list(by_class.values())[::-1]]
    if not samples:
        return Place(xt.zeros(()))
    owners = {position: adapter_of(x) for position, x in enumerate(samples)}
    return Place(samples[lead_operand("the model", owners)])


def _rehearser(program_for: Callable[[Sequence[str], str], Program]) -> Callable[..., None]:
    """Return a function that runs a program on zeros, to fill the program's cache.

    A compiler that interprets Python cannot follow the part of a program that runs on the host. It
    calls this function as it compiles, with constants only, and then finds that part in the cache.
    """

    def rehearse(
        replaced: Sequence[str],
        weight_dtype: str,
        backend: str,
        device: str,
        tensors: Sequence[_Description],
        shapes: str,
        draws: bool,
    ) -> None:
        with leaving_table_as_it_is(), xt.use(backend):
            program = program_for(replaced, weight_dtype)
            place = Place(xt.zeros((), device=device), is_rehearsal=True)
            if program.is_prepared(place, shapes):
                return
            zeros = [xt.zeros(shape, dtype=dtype, device=device) for dtype, shape in tensors]
            key = xt.random.key(0) if draws else None
            program.run(place, [*zeros, key], shapes)

    return run_while_compiling(rehearse)
