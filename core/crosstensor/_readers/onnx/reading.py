"""Turning ONNX's messages into a graph: checked, ordered, and with every function inlined.

Each node becomes the first of these that applies:

1. the nodes of the model's own function of that name
2. a constant, if it is a `Constant`
3. an operator of the table, if that takes all of the node's attributes
4. the nodes of the function by which the specification defines it

What is left is noted as missing, and reading goes on, so that one error can name it all.
"""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from functools import partial
from itertools import count
from pathlib import Path
from typing import Any

import numpy as np
import onnx
from onnx import AttributeProto, FunctionProto, GraphProto, NodeProto, TensorProto
from onnx.defs import OpSchema

import crosstensor as xt
from crosstensor._base.typing import HostArray
from crosstensor._graph.graph import IDENTITY, KEY, MARK, Graph, Node, Operator, Port
from crosstensor._graph.ordering import order
from crosstensor._graph.widths import guard_integers
from crosstensor._readers.onnx import schemas
from crosstensor._readers.onnx.element_types import DTYPES
from crosstensor._readers.onnx.environments import Attribute, Environment
from crosstensor._readers.onnx.files import check_total_size, read_sparse, read_tensor
from crosstensor._readers.onnx.limits import check_expansion, function_key
from crosstensor._readers.onnx.notes import untrained_initializers
from crosstensor._readers.onnx.operators import OPERATORS, OWN_DOMAIN
from crosstensor._readers.onnx.operators.functions import typed_function
from crosstensor._readers.onnx.operators.traits import with_traits
from crosstensor._readers.onnx.schemas import STANDARD

Attributes = Mapping[str, Attribute]

_TYPE_ATTRIBUTES = ("to", "dtype", "output_dtype", "output_datatype")
"""The attributes whose number stands for a dtype."""


def read_model(
    model: onnx.ModelProto, folder: Path | None, *, follows_torch: bool
) -> tuple[Graph, list[str]]:
    """Return a model's graph, and a description of each operator or type that is not supported."""
    check_total_size(model.graph)
    opsets = schemas.opsets_of(model.opset_import)
    opset = opsets.get(STANDARD, 0)
    if opset > onnx.defs.onnx_opset_version():
        raise xt.UnsupportedError(
            f"its opset {opset} is newer than onnx {onnx.__version__} knows; upgrade onnx"
        )

    builder = _GraphBuilder(model.functions, folder, follows_torch)
    if builder.functions:
        check_expansion(model.graph.node, builder.functions)
    graph = builder.graph(model.graph, Environment(opsets))
    graph.untrained = untrained_initializers(model.graph)
    return graph, sorted(builder.missing)


class _GraphBuilder:
    """Builds the graphs of one model.

    Args:
        functions: The model's own functions.
        folder: Where its data files are.
        follows_torch: Whether it stands for a torch module.

    Attributes:
        missing: The operators and types that were met, and are not supported.
    """

    def __init__(
        self,
        functions: Iterable[FunctionProto] = (),
        folder: Path | None = None,
        follows_torch: bool = False,
    ) -> None:
        self.missing: set[str] = set()
        self.functions = {(each.domain, each.name, each.overload): each for each in functions}
        self._folder = folder
        self._follows_torch = follows_torch
        self._marks = (f"{MARK}{number}" for number in count())
        self._streams = count()

    def graph(self, proto: GraphProto, environment: Environment) -> Graph:
        stored = {each.name: self._tensor(each) for each in proto.initializer}
        stored |= {each.values.name: self._tensor(each) for each in proto.sparse_initializer}
        constants = {environment.rename(name): array for name, array in stored.items()}

        def ports(values: Iterable[onnx.ValueInfoProto]) -> list[Port]:
            return [self._port(environment.rename(each.name), each.type) for each in values]

        graph = Graph(
            inputs=ports(each for each in proto.input if each.name not in stored),
            outputs=ports(proto.output),
            constants=constants,
            defaulted=ports(each for each in proto.input if each.name in stored),
            declared=list(constants),
        )
        for node in proto.node:
            self._add(node, environment, graph)
        order(graph)
        return graph

    # Nodes. Each of these methods adds to `graph`.

    def _add(self, proto: NodeProto, environment: Environment, graph: Graph) -> None:
        node = _bare_node(proto, environment)
        given = environment.attributes_of(proto)
        function = self.functions.get(function_key(proto))
        if function is not None:
            return self.inline(function, node, given, environment, graph)

        op_type = node.operator_name
        domain = schemas.domain_of(proto)
        opset = schemas.opset_for(op_type, domain, environment.opsets)
        schema = schemas.find_schema(op_type, opset, domain)
        operator = None
        if domain == OWN_DOMAIN:
            operator = OPERATORS.get(f"{OWN_DOMAIN}.{op_type}")
        elif domain == STANDARD and schema is not None:
            schemas.check_node(node, given, schema)
            if op_type == "Constant":
                return self._add_constant(node, given, graph)
            if schemas.is_outdated(schema, opset):
                return self._add_missing(f"{op_type} of opset {opset}", node, given, graph)
            node.typed_like = schemas.inputs_typed_like_output(node, schema)
            operator = _standard_operator(op_type, opset)

        attributes = {**_defaults(schema, environment), **given}
        if operator is not None and all(name in operator.parameters for name in given):
            return self._add_operator(operator, node, attributes, opset, graph)
        if schema is not None and schema.has_context_dependent_function:
            return self._add_typed(schema, node, attributes, environment, graph)
        if schema is not None and schema.has_function:
            function = schemas.definition(schema, opset)
            return self.inline(function, node, attributes, environment, graph)

        what = f"{domain}.{op_type}" if domain else op_type
        if operator is not None:
            what += f" with {min(given.keys() - set(operator.parameters))}"
        return self._add_missing(what, node, given, graph)

    def inline(
        self,
        function: FunctionProto,
        call: Node,
        attributes: Attributes,
        environment: Environment,
        graph: Graph,
    ) -> None:
        """Add a function's nodes in the place of a call of it."""
        next(self._streams)  # The streams of random nodes are numbered with the calls among them.
        inner = environment.within_function(function, call.inputs, attributes, next(self._marks))
        count_before = len(graph.nodes)
        for proto in function.node:
            self._add(proto, inner, graph)
        for added in graph.nodes[count_before:]:
            added.name = f"{call.name}/{added.name}"

        for result, output in zip(function.output, call.outputs, strict=False):
            if output:
                inputs = [inner.rename(result)]
                link = Node("Identity", call.name, IDENTITY, inputs, [output], typed_like=inputs)
                graph.nodes.append(link)

    def _add_constant(self, node: Node, attributes: Attributes, graph: Graph) -> None:
        if len(attributes) != 1:
            raise xt.ConversionError(f"{node} does not have one value; export the model again")
        ((name, attribute),) = attributes.items()
        value = self._value(attribute)
        if name in ("value_string", "value_strings"):
            self.missing.add("the type string")
            value = np.zeros(())
        elif name in ("value_float", "value_floats"):
            value = np.array(value, np.float32)
        elif not isinstance(value, np.ndarray):
            value = np.array(value, np.int64)
        graph.constants[node.outputs[0]] = value

    def _add_operator(
        self, operator: Operator, node: Node, attributes: Attributes, opset: int, graph: Graph
    ) -> None:
        taken = operator.parameters
        options = {name: self._value(each) for name, each in attributes.items() if name in taken}
        for name in _TYPE_ATTRIBUTES:
            if name in options:
                options[name] = self._dtype(options[name])

        _drop_last_absent(node.inputs)
        _drop_last_absent(node.outputs)
        facts = {"opset": opset, "outputs": len(node.outputs), "follows_torch": self._follows_torch}
        if operator.random:
            node.inputs.insert(0, KEY)
            facts["stream"] = next(self._streams)
        options.update({name: fact for name, fact in facts.items() if name in taken})

        node.operator = operator
        node.options = options
        node.dtype = options.get("to") or options.get("output_dtype")
        graph.nodes.append(node)

    def _add_typed(
        self,
        schema: OpSchema,
        node: Node,
        attributes: Attributes,
        environment: Environment,
        graph: Graph,
    ) -> None:
        """Add an operator whose definition depends on its inputs' types, which a call will tell."""
        inputs = [f"input{i}" if name else "" for i, name in enumerate(node.inputs)]
        outputs = [f"output{i}" if name else "" for i, name in enumerate(node.outputs)]
        proto = onnx.helper.make_node(schema.name, inputs, outputs, domain=schema.domain)
        for name, attribute in attributes.items():
            proto.attribute.append(attribute.proto)
            proto.attribute[-1].name = name  # It may have come by a reference of another name.
        self._look_into_graphs(attributes)

        expand = partial(_expanded, proto, schema, environment.opsets)
        node.operator = with_traits(schema.name, typed_function(expand))
        graph.nodes.append(node)

    def _add_missing(self, what: str, node: Node, attributes: Attributes, graph: Graph) -> None:
        self.missing.add(what)
        self._look_into_graphs(attributes)
        graph.nodes.append(node)  # It never runs, but defines its outputs for the nodes after it.

    def _look_into_graphs(self, attributes: Attributes) -> None:
        """Read the graphs among some attributes, only to note what is missing in them."""
        for attribute in attributes.values():
            if attribute.proto.type == AttributeProto.GRAPH:
                self._value(attribute)

    # Values and types.

    def _value(self, attribute: Attribute) -> Any:
        value = onnx.helper.get_attribute_value(attribute.proto)
        if isinstance(value, GraphProto):
            return self.graph(value, attribute.environment.within_graph(value, next(self._marks)))
        if isinstance(value, TensorProto | onnx.SparseTensorProto):
            return self._tensor(value)
        if attribute.proto.type == AttributeProto.STRINGS:
            return [each.decode(errors="replace") for each in value]
        if isinstance(value, bytes):
            return value.decode(errors="replace")
        return value

    def _tensor(self, proto: TensorProto | onnx.SparseTensorProto) -> HostArray:
        values = proto if isinstance(proto, TensorProto) else proto.values
        if values.data_type not in DTYPES:
            self._note_missing_type(values.data_type)
            return np.zeros(())
        if isinstance(proto, TensorProto):
            return read_tensor(proto, self._folder)
        return read_sparse(proto, self._folder)

    def _port(self, name: str, declared: onnx.TypeProto) -> Port:
        kind = declared.WhichOneof("value")
        if kind == "sequence_type":
            return Port(name, kind="sequence")
        if kind == "optional_type":
            return Port(name, kind="optional")
        if kind not in (None, "tensor_type"):
            self.missing.add(f"the type {kind.removesuffix('_type')}")

        tensor = declared.tensor_type
        shape = tuple(map(_length, tensor.shape.dim)) if tensor.HasField("shape") else None
        return Port(name, self._dtype(tensor.elem_type), shape)

    def _dtype(self, code: int) -> xt.DType | None:
        """Return the dtype with some number, or None if it is left undefined or is missing."""
        if code != TensorProto.UNDEFINED and code not in DTYPES:
            self._note_missing_type(code)
        return DTYPES.get(code)

    def _note_missing_type(self, code: int) -> None:
        names = {number: name.lower() for name, number in TensorProto.DataType.items()}
        self.missing.add(f"the type {names.get(code, code)}")


def _bare_node(proto: NodeProto, environment: Environment) -> Node:
    """Return a node with its name, its inputs and its outputs. Its operator is yet to be set."""
    name = proto.name or next(filter(None, proto.output), proto.op_type)
    inputs = environment.renamed(proto.input)
    outputs = environment.renamed(proto.output)
    return Node(proto.op_type, name, IDENTITY, inputs, outputs)


def _standard_operator(op_type: str, opset: int) -> Operator | None:
    if op_type == "Resize" and opset == 10:  # It was `Upsample` under a new name.
        return OPERATORS["Upsample"]
    return OPERATORS.get(op_type)


def _defaults(schema: OpSchema | None, environment: Environment) -> Attributes:
    if schema is None:
        return {}
    defaults = schemas.default_attributes(schema)
    return {name: Attribute(proto, environment) for name, proto in defaults.items()}


def _drop_last_absent(names: list[str]) -> None:
    while names and not names[-1]:
        names.pop()


def _length(dimension: onnx.TensorShapeProto.Dimension) -> int | str | None:
    """Return a fixed length, or the name of a free one if it has a name."""
    if dimension.HasField("dim_value") and dimension.dim_value >= 0:
        return int(dimension.dim_value)
    return dimension.dim_param or None


def _expanded(
    proto: NodeProto, schema: OpSchema, opsets: Mapping[str, int], inputs: Sequence[Any]
) -> Graph:
    """Return the specification's graph for a node with some inputs."""
    function = schemas.typed_definition(schema, opsets[schema.domain], proto, inputs)
    environment = Environment(opsets)
    call = Node(proto.op_type, "", IDENTITY, list(proto.input), list(proto.output))
    graph = Graph(
        inputs=[Port(name or f"absent{i}") for i, name in enumerate(call.inputs)],
        outputs=[Port(name) for name in call.outputs],
    )
    builder = _GraphBuilder()
    builder.inline(function, call, environment.attributes_of(proto), environment, graph)
    if builder.missing:
        raise xt.UnsupportedError(
            f"its definition needs {', '.join(sorted(builder.missing))}; export it otherwise"
        )

    order(graph)
    if graph.captures:
        raise xt.UnsupportedError("its graphs read values from outside; pass those as inputs")
    guard_integers(graph, {})
    return graph
