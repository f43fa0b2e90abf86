"""Making a model from a file or from a torch module."""

from __future__ import annotations

import os
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from importlib.util import find_spec
from typing import Any

import crosstensor as xt
from crosstensor._base.errors import a_type
from crosstensor._graph.conventions import FileConvention, FunctionConvention
from crosstensor._graph.graph import KEY, Graph, written_name
from crosstensor._graph.model import Model
from crosstensor._graph.weights import take_weights
from crosstensor._transfer.models import models_of

_FREE_THE_AXIS = "pass that shape, or free the axis with dynamic_shapes in xt.onnx.from_torch"


def load(source: str | os.PathLike[str] | bytes | Any, /) -> Model:
    """Load an ONNX model, to run on any backend. No code in the file is run.

    Args:
        source: A path, the bytes of a file, or an `onnx.ModelProto`. A model whose weights are in
            data files must be given by its path.

    Raises:
        ConversionError: If the file is damaged, or is not ONNX.
        UnsupportedError: If operators or types are not supported. It names them all.

    >>> import onnx.parser
    >>> text = '''<ir_version: 10, opset_import: ["": 20]>
    ... scale (float[N] x) => (float[N] y) <float w = {2}> {y = Mul(x, w)}'''
    >>> model = xt.onnx.load(onnx.parser.parse_model(text))
    >>> model(model.weights, x=np.array([1.0, 2.0]))
    {'y': array([2., 4.], dtype=float32)}
    """
    graph, missing = read(source)
    with _naming(_title(source)):
        _check_complete(graph, missing, supplied=())
        weights = take_weights(graph)
        return Model(graph, weights, FileConvention(graph), _as_arrays)


def _as_arrays(weights: dict[str, Any]) -> dict[str, Any]:
    return xt.to(weights, "numpy")


def read(source: Any, *, follows_torch: bool = False) -> tuple[Graph, list[str]]:
    """Return a model's graph, and what in it is not supported."""
    _require_onnx()
    import onnx

    from crosstensor._readers.onnx.files import open_model
    from crosstensor._readers.onnx.reading import read_model

    if not isinstance(source, str | os.PathLike | bytes | bytearray | memoryview | onnx.ModelProto):
        raise TypeError(
            f"load takes a path, bytes or an onnx.ModelProto, not {a_type(source)}; "
            "for a torch module, use xt.onnx.from_torch"
        )
    with _naming(_title(source)):
        return read_model(*open_model(source), follows_torch=follows_torch)


def from_torch(
    module: Any,
    /,
    args: Sequence[Any] = (),
    kwargs: Mapping[str, Any] | None = None,
    dynamic_shapes: Mapping[str, Any] | Sequence[Any] | None = None,
) -> Model:
    """Export a torch module, to run and fine-tune it on any backend.

    The weights keep the names of `named_parameters()`, and gradients are the module's own.

    Args:
        module: A `torch.nn.Module`, on which `eval()` has been called.
        args: An example of its arguments by position. What is no tensor becomes a constant.
        kwargs: The same, by name.
        dynamic_shapes: The lengths that may differ from the example's, by argument, as in
            `{"input_ids": {0: "batch", 1: "tokens"}}`. A length is a name or a `torch.export.Dim`.
            One entry serves every tensor of a nested argument, such as a cache.

    >>> import torch
    >>> model = xt.onnx.from_torch(torch.nn.Linear(3, 2).eval(), (torch.ones(4, 3),))
    >>> list(model.weights), model(model.weights, np.ones((4, 3))).shape
    (['weight', 'bias'], (4, 2))
    """
    models = models_of(module)
    if models is None:
        raise TypeError(f"from_torch takes a torch.nn.Module, not {a_type(module)}; pass one")
    _require_onnx()
    if xt.is_tensor(args):
        args = (args,)
    forward = getattr(module, "forward", module)
    convention = FunctionConvention(forward, args, kwargs or {}, _FREE_THE_AXIS)
    export = models.export(module, *convention.example(dynamic_shapes))
    graph, missing = read(export.model, follows_torch=True)
    with _naming(type(module).__name__):
        graph.constants.update(export.constants)
        _check_complete(graph, missing, supplied=[*export.weights, *export.constants])
        convention.name_ports(graph)
        return Model(graph, export.weights, convention, export.state_dict)


def _require_onnx() -> None:
    if find_spec("onnx") is None:
        raise xt.BackendError(
            'xt.onnx needs the package onnx; install it with pip install "crosstensor[onnx]"'
        )


def _title(source: Any) -> str:
    return os.fspath(source) if isinstance(source, str | os.PathLike) else "the model"


@contextmanager
def _naming(title: str) -> Iterator[None]:
    """Say in an error which model it is about."""
    try:
        yield
    except (xt.ConversionError, xt.UnsupportedError) as error:
        raise type(error)(f"cannot load {title}: {error}") from None


def _check_complete(graph: Graph, missing: Sequence[str], supplied: Sequence[str]) -> None:
    """Refuse a graph with missing operators, or one that reads a value that nothing supplies."""
    if missing:
        raise xt.UnsupportedError(
            f"it uses {', '.join(missing)}, which xt.onnx lacks; export it with ONNX's standard "
            "operators and types, at opset 11 or later"
        )
    known = {KEY, *supplied}
    undefined = [written_name(name) for name in graph.captures if name not in known]
    if undefined:
        raise xt.ConversionError(f"nothing defines its value {undefined[0]!r}; export it again")
