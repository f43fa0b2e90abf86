"""What the specification says of an operator, as the installed onnx package holds it."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Mapping, Sequence
from functools import lru_cache
from typing import Any, NoReturn

import numpy as np
import onnx
from onnx import AttributeProto, FunctionProto, NodeProto
from onnx.defs import OpSchema

import crosstensor as xt
from crosstensor._graph.graph import Node
from crosstensor._readers.onnx.element_types import CODES, DTYPES
from crosstensor._runtime.owners import adapter_of

STANDARD = ""
"""The domain of the standard operators."""

_OLDEST_OPSET = 7
"""Before this opset, the inputs of many operators meant something else."""

_CHANGED_LATER = {"Scan": 9}
"""The operators whose inputs got their meaning in a later opset than that."""

_ADOPTED = {"LayerNormalization": 17, "ThresholdedRelu": 10}
"""Exporters wrote these, with the same meaning, before the opsets that took them in."""


def domain_of(message: NodeProto | onnx.OperatorSetIdProto) -> str:
    """Return a message's domain. The standard one has two names."""
    return STANDARD if message.domain == "ai.onnx" else str(message.domain)


def opsets_of(imports: Iterable[onnx.OperatorSetIdProto]) -> dict[str, int]:
    """Return the version of each domain."""
    return {domain_of(each): each.version for each in imports}


def opset_for(op_type: str, domain: str, opsets: Mapping[str, int]) -> int:
    """Return the opset by which an operator is read."""
    return max(opsets.get(domain, 0), _ADOPTED.get(op_type, 0))


@lru_cache(4096)
def find_schema(op_type: str, opset: int, domain: str) -> OpSchema | None:
    try:
        return onnx.defs.get_schema(op_type, opset, domain)
    except (onnx.defs.SchemaError, TypeError):  # The opset may be too large for a C int.
        return None


@lru_cache(4096)
def default_attributes(schema: OpSchema) -> dict[str, AttributeProto]:
    attributes = schema.attributes.items()
    return {name: each.default_value for name, each in attributes if each.default_value.name}


@lru_cache(4096)
def _required_attributes(schema: OpSchema) -> list[str]:
    return [name for name, each in schema.attributes.items() if each.required]


@lru_cache(4096)
def _typed_like_first_output(schema: OpSchema) -> list[bool]:
    """Tell for each formal input of an operator whether it has the type of the first output."""
    if schema.name in ("Loop", "Scan"):  # Their one type stands for values of many.
        return []
    return [each.type_str == schema.outputs[0].type_str for each in schema.inputs]


def inputs_typed_like_output(node: Node, schema: OpSchema) -> list[str]:
    """List the inputs of a node that have the type of its first output."""
    pairs = zip(node.inputs, _typed_like_first_output(schema), strict=False)
    return [name for name, is_alike in pairs if is_alike]


def is_outdated(schema: OpSchema, opset: int) -> bool:
    """Tell whether a standard operator has a form that the table of operators does not read."""
    oldest = _CHANGED_LATER.get(schema.name, _OLDEST_OPSET)
    if opset >= oldest:
        return False
    oldest_read = find_schema(schema.name, oldest, STANDARD)
    return oldest_read is None or oldest_read.since_version != schema.since_version


def check_node(node: Node, attributes: Collection[str], schema: OpSchema) -> None:
    """Refuse a node with a wrong number of inputs or outputs, or without an attribute it needs."""
    if not schema.min_input <= len(node.inputs) <= schema.max_input:
        _refuse(node, f"cannot have {len(node.inputs)} inputs")
    if not schema.min_output <= len(node.outputs) <= schema.max_output:
        _refuse(node, f"cannot have {len(node.outputs)} outputs")
    for name in _required_attributes(schema):
        if name not in attributes:
            _refuse(node, f"lacks its attribute {name}")


def _refuse(node: Node, problem: str) -> NoReturn:
    raise xt.ConversionError(f"{node} {problem}; export the model again")


def definition(schema: Any, opset: int) -> FunctionProto:
    """Return the function by which the specification defines an operator."""
    version = _nearest_version(schema.function_opset_versions, opset)
    return FunctionProto.FromString(schema.get_function_with_opset_version(version))


def typed_definition(
    schema: Any, opset: int, node: NodeProto, inputs: Sequence[Any]
) -> FunctionProto:
    """Return the defining function of an operator that has one for each type of input."""
    version = _nearest_version(schema.context_dependent_function_opset_versions, opset)
    types = [_type_of(x).SerializeToString() for x in inputs]
    try:
        serialized = schema.get_context_dependent_function_with_opset_version(
            version, node.SerializeToString(), types
        )
    except onnx.shape_inference.InferenceError:
        _refuse_substitutes(schema, inputs)
        raise
    function = FunctionProto.FromString(serialized)
    if not function.node:
        raise xt.UnsupportedError("ONNX does not define it for these inputs; check their types")
    return function


def _refuse_substitutes(schema: OpSchema, inputs: Sequence[Any]) -> None:
    """Name the dtype that a backend lacks, if an operator does not take the one in its stead."""
    for formal, x in zip(schema.inputs, inputs, strict=False):
        if not xt.is_tensor(x):
            continue
        taken = [dtype for code, dtype in DTYPES.items() if _type_name(code) in formal.types]
        if xt.dtype(x) in taken:
            continue
        adapter = adapter_of(x)
        for dtype in taken:
            if adapter.inventory.nearest(dtype) is xt.dtype(x):
                raise xt.ConversionError(
                    f"{adapter.name} lacks {dtype.name}, and {xt.dtype(x).name} cannot stand for "
                    f"it here; {adapter.inventory.advice}"
                )


def _type_name(code: int) -> str:
    """Spell a type of tensor as a schema does, as in "tensor(uint32)"."""
    return f"tensor({onnx.TensorProto.DataType.Name(code).lower()})"


def _nearest_version(versions: Sequence[int], opset: int) -> int:
    """Pick the last version that an opset has, or else the first of all."""
    return max([each for each in versions if each <= opset], default=min(versions))


def _type_of(x: Any) -> onnx.TypeProto:
    if x is None:
        return onnx.TypeProto()
    if isinstance(x, list):
        element = x[0] if x else np.zeros(0, "float32")
        return onnx.helper.make_sequence_type_proto(_type_of(element))
    return onnx.helper.make_tensor_type_proto(CODES[xt.dtype(x).name], list(xt.static_shape(x)))
