"""Turning ONNX's messages into a graph: checked, ordered, and with every function inlined."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import lru_cache
from itertools import count
from pathlib import Path
from typing import Any

import numpy as np
import onnx
from onnx import AttributeProto, FunctionProto, GraphProto, NodeProto, TensorProto

import crosstensor as xt
from crosstensor._base.typing import HostArray
from crosstensor._graph.graph import KEY, MARK, Graph, Node, Operator, Port
from crosstensor._graph.ordering import order
from crosstensor._graph.widths import guard_integers
from crosstensor._readers.onnx.element_types import CODES, DTYPES
from crosstensor._readers.onnx.files import check_total_size, read_sparse, read_tensor
from crosstensor._readers.onnx.notes import untrained_initializers
from crosstensor._readers.onnx.operators import OPERATORS, OWN_DOMAIN
from crosstensor._readers.onnx.operators.functions import typed_function

MOST_NODES = 1_000_000
DEEPEST = 32

_OLDEST = {"Scan": 9}
"""Before these opsets the inputs meant something else. The rest last changed so in opset 7."""

_ADOPTED = {"LayerNormalization": 17, "ThresholdedRelu": 10}
"""Exporters wrote these, with the same meaning, before the opsets that took them in."""

_TYPE_ATTRIBUTES = ("to", "dtype", "output_dtype", "output_datatype")
_NUMBERS = {"value_float": "float32", "value_floats": "float32"}


@dataclass(frozen=True)
class _Scope:
    """What the names, the opsets and the references to attributes mean in a list of nodes."""

    opsets: Mapping[str, int]
    rename: Callable[[str], str] = str
    attributes: Mapping[str, tuple[AttributeProto, _Scope]] = field(default_factory=dict)
    depth: int = 0

    def deeper(self, **changes: Any) -> _Scope:
        if self.depth >= DEEPEST:
            raise xt.ConversionError(
                f"its graphs and functions nest more than {DEEPEST} deep; export it flatter"
            )
        return replace(self, depth=self.depth + 1, **changes)

    def within(self, graph: GraphProto, mark: str) -> _Scope:
        """Return the scope of a branch or a body, whose own values get a mark after their names.

        So they hide the values of those names outside, and no two values of a model share a name.
        """
        own = {each.name for each in (*graph.input, *graph.initializer)}
        own.update(each.values.name for each in graph.sparse_initializer)
        own.update(name for node in graph.node for name in node.output)
        return self.deeper(rename=lambda name: name + mark if name in own else self.rename(name))


def read_model(
    model: onnx.ModelProto, folder: Path | None, *, follows_torch: bool
) -> tuple[Graph, list[str]]:
    """Return a model's graph, and a description of each operator or type that is not supported."""
    check_total_size(model.graph)
    reader = _Reader(model.functions, folder, follows_torch=follows_torch)
    opsets = _opsets(model.opset_import)
    if opsets.get("", 0) > onnx.defs.onnx_opset_version():
        raise xt.UnsupportedError(
            f"its opset {opsets['']} is newer than onnx {onnx.__version__} knows; upgrade onnx"
        )
    if model.functions:
        reader.count_nodes(model.graph.node, ())
    graph = reader.graph(model.graph, _Scope(opsets))
    graph.untrained = untrained_initializers(model.graph)
    return graph, sorted(reader.missing)


def _opsets(imports: Iterable[onnx.OperatorSetIdProto]) -> dict[str, int]:
    return {_domain(each.domain): each.version for each in imports}


def _domain(name: str) -> str:
    return "" if name == "ai.onnx" else name


@lru_cache(4096)
def _schema(op_type: str, opset: int, domain: str) -> Any:
    try:
        return onnx.defs.get_schema(op_type, opset, domain)
    except (onnx.defs.SchemaError, TypeError):
        return None


@lru_cache(4096)
def _defaults(op_type: str, opset: int, domain: str) -> dict[str, AttributeProto]:
    attributes = _schema(op_type, opset, domain).attributes.items()
    return {name: each.default_value for name, each in attributes if each.default_value.name}


@lru_cache(4096)
def _shares_type(op_type: str, opset: int) -> list[bool]:
    """Tell for each formal input of an operator whether it has the type of the first output."""
    schema = _schema(op_type, opset, "")
    return [each.type_str == schema.outputs[0].type_str for each in schema.inputs]


def _typed_like(node: Node, op_type: str, opset: int) -> list[str]:
    if op_type in ("Loop", "Scan"):  # Their one type stands for values of many.
        return []
    pairs = zip(node.inputs, _shares_type(op_type, opset), strict=False)
    return [name for name, is_same in pairs if is_same]


class _Reader:
    def __init__(
        self,
        functions: Iterable[FunctionProto],
        folder: Path | None,
        *,
        follows_torch: bool = False,
    ) -> None:
        self.missing: set[str] = set()
        self._functions = {(f.domain, f.name, f.overload): f for f in functions}
        self._folder, self._serial = folder, count()
        self._follows_torch = follows_torch
        self._scopes = count()
        self._sizes: dict[tuple[str, str, str], int] = {}

    def count_nodes(self, nodes: Iterable[NodeProto], callers: tuple[Any, ...]) -> int:
        """Count nodes as they will be once inlined, without inlining them."""
        total = 0
        for node in nodes:
            key = node.domain, node.op_type, node.overload
            if key in callers or len(callers) > DEEPEST:
                raise xt.ConversionError(
                    f"function {node.op_type!r} is in a cycle of calls, or over {DEEPEST} calls "
                    "deep; export the model without local functions"
                )
            if key in self._functions and key not in self._sizes:
                self._sizes[key] = self.count_nodes(self._functions[key].node, (*callers, key))
            total += 1 + self._sizes.get(key, 0)
            total += sum(self.count_nodes(each.g.node, callers) for each in node.attribute)
        if total > MOST_NODES:
            raise xt.ConversionError(
                f"its functions expand to over {MOST_NODES:,} nodes; export it with loops instead"
            )
        return total

    def graph(self, proto: GraphProto, scope: _Scope) -> Graph:
        stored = {each.name: self._tensor(each) for each in proto.initializer}
        stored |= {each.values.name: self._tensor(each) for each in proto.sparse_initializer}
        constants = {scope.rename(name): array for name, array in stored.items()}
        inputs = [self._port(each, scope) for each in proto.input if each.name not in stored]
        outputs = [self._port(each, scope) for each in proto.output]
        graph = Graph(inputs, outputs, [], constants, list(constants))
        graph.defaulted = [self._port(each, scope) for each in proto.input if each.name in stored]
        for node in proto.node:
            self._add(node, scope, graph)
        order(graph)
        return graph

    def _mark(self) -> str:
        return f"{MARK}{next(self._scopes)}"

    def _port(self, proto: onnx.ValueInfoProto, scope: _Scope) -> Port:
        name, kind = scope.rename(proto.name), proto.type.WhichOneof("value") or "tensor_type"
        if kind in ("sequence_type", "optional_type"):
            return Port(name, kind=kind.removesuffix("_type"))
        if kind != "tensor_type":
            self.missing.add(f"the type {kind.removesuffix('_type')}")
        tensor = proto.type.tensor_type
        dims = [
            dim.dim_value if dim.HasField("dim_value") and dim.dim_value >= 0 else dim.dim_param
            for dim in tensor.shape.dim
        ]
        shape = tuple(None if n == "" else n for n in dims) if tensor.HasField("shape") else None
        return Port(name, self._dtype(tensor.elem_type), shape)

    def _dtype(self, code: int) -> xt.DType | None:
        if code and code not in DTYPES:
            names = {number: name.lower() for name, number in TensorProto.DataType.items()}
            self.missing.add(f"the type {names.get(code, code)}")
        return DTYPES.get(code)

    def _tensor(self, proto: Any) -> HostArray:
        is_dense = isinstance(proto, TensorProto)
        code = (proto if is_dense else proto.values).data_type
        if self._dtype(code or -1) is None:
            return np.zeros(())
        return read_tensor(proto, self._folder) if is_dense else read_sparse(proto, self._folder)

    def _value(self, attribute: AttributeProto, scope: _Scope) -> Any:
        value = onnx.helper.get_attribute_value(attribute)
        if isinstance(value, GraphProto):
            return self.graph(value, scope.within(value, self._mark()))
        if isinstance(value, TensorProto | onnx.SparseTensorProto):
            return self._tensor(value)
        if attribute.type == AttributeProto.STRINGS:
            return [each.decode(errors="replace") for each in value]
        return value.decode(errors="replace") if isinstance(value, bytes) else value

    def _add(self, proto: NodeProto, scope: _Scope, graph: Graph) -> None:
        domain, op_type = _domain(proto.domain), proto.op_type
        given = {
            each.name: scope.attributes[each.ref_attr_name] if each.ref_attr_name else (each, scope)
            for each in proto.attribute
            if not each.ref_attr_name or each.ref_attr_name in scope.attributes
        }
        inputs = [name and scope.rename(name) for name in proto.input]
        outputs = [name and scope.rename(name) for name in proto.output]
        name = proto.name or next(filter(None, proto.output), op_type)
        node = Node(op_type, name, OPERATORS["Identity"], inputs, outputs)
        function = self._functions.get((proto.domain, op_type, proto.overload))
        if function is not None:
            return self._inline(function, node, given, scope, graph)
        opset = max(scope.opsets.get(domain, 0), _ADOPTED.get(op_type, 0))
        schema, operator = _schema(op_type, opset, domain), None
        if domain == OWN_DOMAIN:
            operator = OPERATORS.get(f"{domain}.{op_type}")
        elif schema is not None and domain == "":
            _check_arity(node, schema, given)
            if op_type == "Constant":
                return self._add_constant(node, given, graph)
            oldest = _OLDEST.get(op_type, 7)
            later = _schema(op_type, oldest, "") if opset < oldest else schema
            if later.since_version != schema.since_version:
                return self._lack(f"{op_type} of opset {opset}", node, given, graph)
            node.typed_like = _typed_like(node, op_type, opset)
            is_old_resize = op_type == "Resize" and opset == 10
            operator = OPERATORS.get("Upsample" if is_old_resize else op_type)
        defaults = {} if schema is None else _defaults(op_type, opset, domain)
        complete = {key: (each, scope) for key, each in defaults.items()} | given
        if operator is not None and given.keys() <= {*operator.parameters}:
            return self._add_operator(node, operator, complete, opset, graph)
        if schema is not None and schema.has_context_dependent_function:
            return self._add_typed(node, schema, complete, scope, graph)
        if schema is not None and schema.has_function:
            version = _version(schema.function_opset_versions, opset)
            body = FunctionProto.FromString(schema.get_function_with_opset_version(version))
            return self._inline(body, node, complete, scope, graph)
        unknown = sorted(given.keys() - {*operator.parameters}) if operator else ()
        what = ".".join(filter(None, [domain, op_type]))
        return self._lack(f"{what} with {unknown[0]}" if unknown else what, node, given, graph)

    def _lack(self, what: str, node: Node, given: Mapping[str, Any], graph: Graph) -> None:
        self.missing.add(what)
        for attribute, scope in given.values():
            if attribute.type == AttributeProto.GRAPH:
                self._value(attribute, scope)  # More may be missing inside.
        graph.nodes.append(node)

    def _add_constant(self, node: Node, given: Mapping[str, Any], graph: Graph) -> None:
        if len(given) != 1:
            raise xt.ConversionError(f"{node} does not have one value; export the model again")
        ((key, (attribute, scope)),) = given.items()
        value = self._value(attribute, scope)
        if "string" in key:
            value = np.zeros(())
            self.missing.add("the type string")
        is_array = isinstance(value, np.ndarray)
        graph.constants[node.outputs[0]] = (
            value if is_array else np.array(value, _NUMBERS.get(key, "int64"))
        )

    def _add_operator(
        self, node: Node, operator: Operator, given: Mapping[str, Any], opset: int, graph: Graph
    ) -> None:
        taken = operator.parameters
        values = {key: self._value(*each) for key, each in given.items() if key in taken}
        values |= {key: self._dtype(values[key]) for key in _TYPE_ATTRIBUTES if key in values}
        for names in (node.inputs, node.outputs):
            while names and not names[-1]:
                names.pop()
        context = {"opset": opset, "outputs": len(node.outputs)}
        context["follows_torch"] = self._follows_torch
        if operator.random:
            node.inputs.insert(0, KEY)
            context["stream"] = next(self._serial)
        node.attributes = values | {key: each for key, each in context.items() if key in taken}
        node.operator = operator
        graph.nodes.append(node)

    def _inline(
        self, body: FunctionProto, node: Node, given: Mapping[str, Any], scope: _Scope, graph: Graph
    ) -> None:
        mark = self._mark()
        next(self._serial)  # The streams of random nodes are numbered with the calls among them.
        names = dict.fromkeys(body.input, "") | dict(zip(body.input, node.inputs, strict=False))
        inner = scope.deeper(
            opsets={**scope.opsets, **_opsets(body.opset_import)},
            rename=lambda name: names.get(name, name + mark),
            attributes={each.name: (each, scope) for each in body.attribute_proto} | dict(given),
        )
        first = len(graph.nodes)
        for each in body.node:
            self._add(each, inner, graph)
        for added in graph.nodes[first:]:
            added.name = f"{node.name}/{added.name}"
        for result, name in zip(body.output, node.outputs, strict=False):
            if name:
                inputs = [inner.rename(result)]
                graph.nodes.append(
                    Node("Identity", node.name, node.operator, inputs, [name], typed_like=inputs)
                )

    def _add_typed(
        self, node: Node, schema: Any, given: Mapping[str, Any], scope: _Scope, graph: Graph
    ) -> None:
        """Add an operator whose definition depends on its inputs' types, which a call will tell."""
        formal = [name and f"input{i}" for i, name in enumerate(node.inputs)]
        results = [name and f"output{i}" for i, name in enumerate(node.outputs)]
        proto = onnx.helper.make_node(node.op_type, formal, results, domain=schema.domain)
        for key, (attribute, inner) in given.items():
            proto.attribute.append(attribute)
            proto.attribute[-1].name = key
            if attribute.type == AttributeProto.GRAPH:
                self._value(attribute, inner)  # What is missing inside is reported at once.
        node.operator = typed_function(_expander(proto, schema, dict(scope.opsets)))
        graph.nodes.append(node)


def _expander(
    proto: NodeProto, schema: Any, opsets: dict[str, int]
) -> Callable[[Sequence[Any]], Graph]:
    """Return a function from a node's inputs to the specification's graph for them."""
    version = _version(schema.context_dependent_function_opset_versions, opsets[schema.domain])

    def expand(inputs: Sequence[Any]) -> Graph:
        types = [_type_of(x).SerializeToString() for x in inputs]
        text = schema.get_context_dependent_function_with_opset_version(
            version, proto.SerializeToString(), types
        )
        body, scope = FunctionProto.FromString(text), _Scope(opsets)
        if not body.node:
            raise xt.UnsupportedError("ONNX does not define it for these inputs; check their types")
        node = Node(proto.op_type, "", OPERATORS["Identity"], [*proto.input], [*proto.output])
        ports = [Port(name or f"absent{i}") for i, name in enumerate(node.inputs)]
        graph, reader = Graph(ports, [Port(n) for n in node.outputs], [], {}, []), _Reader((), None)
        reader._inline(body, node, {a.name: (a, scope) for a in proto.attribute}, scope, graph)
        if reader.missing:
            raise xt.UnsupportedError(
                f"its definition needs {', '.join(sorted(reader.missing))}; export it otherwise"
            )
        order(graph)
        if graph.captures:
            raise xt.UnsupportedError("its graphs read values from outside; pass those as inputs")
        guard_integers(graph, {})
        return graph

    return expand


def _type_of(x: Any) -> onnx.TypeProto:
    if isinstance(x, list):
        return onnx.helper.make_sequence_type_proto(_type_of(x[0] if x else np.zeros(0, "float32")))
    if x is None:
        return onnx.TypeProto()
    return onnx.helper.make_tensor_type_proto(CODES[xt.dtype(x).name], list(xt.static_shape(x)))


def _version(versions: Sequence[int], opset: int) -> int:
    return max([each for each in versions if each <= opset], default=min(versions))


def _check_arity(node: Node, schema: Any, given: Mapping[str, Any]) -> None:
    problem = None
    if not schema.min_input <= len(node.inputs) <= schema.max_input:
        problem = f"cannot have {len(node.inputs)} inputs"
    elif not schema.min_output <= len(node.outputs) <= schema.max_output:
        problem = f"cannot have {len(node.outputs)} outputs"
    elif absent := [k for k, each in schema.attributes.items() if each.required and k not in given]:
        problem = f"lacks its attribute {absent[0]}"
    if problem:
        raise xt.ConversionError(f"{node} {problem}; export the model again")
