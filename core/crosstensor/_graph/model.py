"""A loaded model: a pure function of weights and inputs."""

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
from crosstensor._graph.casts import fitted, with_terms_in
from crosstensor._graph.conventions import FileConvention, ModuleConvention
from crosstensor._graph.fusion import fused
from crosstensor._graph.graph import KEY, MARK, Graph, Port
from crosstensor._graph.places import Place, is_host
from crosstensor._graph.program import Program
from crosstensor._graph.widths import refuse_ends
from crosstensor._runtime.owners import adapter_of, find_adapter, unwrapped
from crosstensor._runtime.wrappers import wrapper_among

_Description = tuple[str, tuple[int, ...]]
"""A tensor's dtype and shape."""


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
        convention: FileConvention | ModuleConvention,
        state_dict: Callable[[dict[str, Tensor]], dict[str, Any]],
    ) -> None:
        self.weights: dict[str, HostArray] = weights
        self.inputs: tuple[Port, ...] = convention.inputs
        self.outputs: tuple[Port, ...] = convention.outputs
        self._convention, self._state_dict = convention, state_dict
        self._shapes = {name: array.shape for name, array in weights.items()}
        self._dtypes = [xt.dtype(array).name for array in weights.values()]
        self._draws = KEY in graph.captures
        self._graph = graph
        self._defaulted = {port.name: port for port in graph.defaulted}
        self._programs: dict[str, Program] = {}
        self._program([], self._dtypes[:1])
        self._rehearse = _rehearser(self._program)

    def __repr__(self) -> str:
        inputs, outputs = [
            ", ".join(p.name for p in ports) for ports in (self.inputs, self.outputs)
        ]
        return f"<Model ({inputs}) -> ({outputs}), with {len(self._shapes)} weights>"

    def __call__(self, weights: Mapping[str, Tensor], /, *args: Any, **kwargs: Any) -> Any:
        """Run the model, on the backend and device of the tensors. NumPy arrays join the others.

        Args:
            weights: A dict like `model.weights`.
            args: The inputs by position.
            kwargs: The inputs by name, and as `key` the random key, if the model draws numbers.
                An initialiser that the file also lists as an input can be replaced by its name.

        Returns:
            A dict by output name for a file, and for a torch module what the module returns.
        """
        is_input = any([port.name == "key" for port in self.inputs])
        key = None if is_input else kwargs.pop("key", None)
        replaced = sorted([name for name in kwargs if name in self._defaulted])
        ports = [*self.inputs, *[self._defaulted[name] for name in replaced]]
        replacements = [kwargs.pop(name) for name in replaced]
        given = [*self._convention.flatten(args, kwargs), *replacements]
        held = self._listed(weights)
        wrapper = wrapper_among(given)
        inputs = [_read(port, x) for port, x in zip(ports, given, strict=True)]
        place = _place_of([*held, *xt.tree.leaves(inputs), None if is_host(key) else key])
        if any([is_host(x) for x in held]):
            held = place.put(held)
        # Weights that were cast take the inputs with them.
        own = [xt.dtype(x) for x in held[:1]]
        if own and own[0].kind != named(self._dtypes[0]).kind:
            raise TypeError(
                f"weight {next(iter(self._shapes))!r} is of {own[0].name}, and the model's is of "
                f"{self._dtypes[0]}; cast it with xt.astype"
            )
        recast = {self._dtypes[0]: own[0]} if own else {}
        inputs = [fitted(port, x, place, recast) for port, x in zip(ports, inputs, strict=True)]
        shapes = [self._described(port, x) for port, x in zip(ports, inputs, strict=True)]
        key = unwrapped(key) if self._draws else None
        dtypes = tuple([dtype.name for dtype in own])
        signature = f"{shapes}"
        if is_interpreted():
            described = [
                (xt.dtype(x).name, shape)
                for x, shape in zip(held, self._shapes.values(), strict=True)
            ]
            device, backend = xt.device(place.like), place.adapter.name
            everything = (*shapes, *described)
            variant = tuple(replaced), dtypes
            self._rehearse(variant, backend, device, everything, signature, key is not None)
        outputs = self._program(replaced, dtypes).run(place, [*inputs, *held, key], signature)
        for position in self._graph.unbounded:
            refuse_ends(outputs[position])
        result = self._convention.rebuild(outputs)
        return result if wrapper is None else xt.wrap(result)

    def state_dict(self, weights: Mapping[str, Tensor], /) -> dict[str, Any]:
        """Return weights of any backend in the form that the model's source stores.

        For a torch module that is a dict for `load_state_dict`: torch tensors under all of the
        module's keys, with tied names and buffers. For a file it is NumPy arrays by name.
        """
        return self._state_dict(dict(zip(self._shapes, self._listed(weights), strict=True)))

    def _program(self, replaced: Sequence[str], dtypes: Sequence[str]) -> Program:
        """Return the program that takes some initialisers as further inputs.

        `dtypes` has the name of the first weight's dtype in this call, if there are weights.
        """
        name = "\0".join([*dtypes, *replaced])
        if name not in self._programs:
            self._programs[name] = self._new_program(replaced, dtypes)
        return self._programs[name]

    def _new_program(self, replaced: Sequence[str], dtypes: Sequence[str]) -> Program:
        ports = [self._defaulted[name] for name in replaced]
        constants = {name: x for name, x in self._graph.constants.items() if name not in replaced}
        graph = replace(self._graph, inputs=[*self._graph.inputs, *ports], constants=constants)
        floats = {
            name: shape
            for (name, shape), dtype in zip(self._shapes.items(), self._dtypes, strict=True)
            if name not in replaced and named(dtype).kind == "float"
        }
        graph = fused(graph, floats)
        if graph.terms and dtypes:
            graph = with_terms_in(graph, named(self._dtypes[0]), named(dtypes[0]))
        # A weight that is replaced keeps its place among the arguments, but is not read.
        weights = [name + MARK if name in replaced else name for name in self._shapes]
        return Program(graph, [*weights, KEY], {}, is_main=True)

    def _listed(self, weights: Mapping[str, Tensor]) -> list[Tensor]:
        """Return the weights in the graph's order, once they are checked."""
        if not isinstance(weights, Mapping):
            raise TypeError(
                f"the first argument is {a_type(weights)}, not a dict of weights; "
                "call model(model.weights, ...)"
            )
        if len(weights) > len(self._shapes):
            name = next(name for name in weights if name not in self._shapes)
            if name in self._graph.constants:
                raise ValueError(
                    f"{name!r} is a constant of the model, and no weight; "
                    "pass {name: weights[name] for name in model.weights}"
                )
            raise ValueError(
                f"there is no weight {name!r}{suggestion(str(name), self._shapes)}; "
                "pass those of model.weights"
            )
        listed = []
        for name, shape in self._shapes.items():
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

    def _described(self, port: Port, x: Any) -> Any:
        """Return the dtype and shape of an input, once they are checked."""
        if x is None or isinstance(x, list):
            return x and tuple([self._described(Port(port.name), each) for each in x])
        # A compiler that would leave a length free is told by this to compile for each.
        is_fixed = is_interpreted()
        shape: Any = tuple(map(operator.index, x.shape)) if is_fixed else xt.static_shape(x)
        if not is_fixed and not xt.Shape(shape).is_known:
            raise xt.UnsupportedError(
                f"input {port.name!r} has the shape {shape}, and the model is compiled for each "
                "shape; give the compiler every length"
            )
        wanted, shape = port.shape, tuple(shape)
        if wanted is not None and (
            len(wanted) != len(shape)
            or any([isinstance(n, int) and n != m for n, m in zip(wanted, shape, strict=True)])
        ):
            raise xt.ShapeError(
                f"input {port.name!r} has the shape {shape}, and the model takes {wanted}; "
                f"{self._convention.advice}"
            )
        return xt.dtype(x).name, shape


def _read(port: Port, x: Any) -> Any:
    """Return an input as a tensor, a list of them or None, whichever its port takes."""
    if x is None and port.kind == "optional":
        return None
    if isinstance(x, list | tuple) and port.kind != "tensor":
        return [_read(Port(port.name), each) for each in x]
    x = np.array(x) if type(x) in (bool, int, float) else unwrapped(x)
    if port.kind == "sequence" or not xt.is_tensor(x) or xt.is_sparse(x):
        wanted = "a list of tensors" if port.kind == "sequence" else "a dense tensor"
        raise TypeError(f"input {port.name!r} is {a_type(x)}; pass {wanted}")
    return x


def _place_of(values: Sequence[Any]) -> Place:
    """Return the place of the first tensor that is not NumPy's, and refuse a second backend."""
    samples = list({id(type(x)): x for x in values[::-1] if x is not None}.values())[::-1]
    if not samples:
        return Place(xt.zeros(()))
    owners = {i: adapter_of(unwrapped(x)) for i, x in enumerate(samples)}
    return Place(unwrapped(samples[lead_operand("the model", owners)]))


def _rehearser(program_for: Callable[..., Program]) -> Callable[..., None]:
    """Return a function that runs a program on zeros, so that the host's part of it is done.

    A compiler that interprets Python cannot follow that part, and finds its results instead.
    """

    def rehearse(
        variant: tuple[Sequence[str], Sequence[str]],
        backend: str,
        device: str,
        inputs: Sequence[_Description],
        signature: str,
        draws: bool,
    ) -> None:
        program = program_for(*variant)
        with xt.use(backend):
            place = Place(xt.zeros((), device=device))
            place.is_rehearsal = True
            if not program.is_prepared(place, signature):
                zeros = [xt.zeros(shape, dtype=dtype, device=device) for dtype, shape in inputs]
                program.run(place, [*zeros, xt.random.key(0) if draws else None], signature)

    return run_while_compiling(rehearse)
