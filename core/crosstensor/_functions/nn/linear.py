"""Dense layers, and the two ways from an index to a vector."""

from __future__ import annotations

from crosstensor._base.errors import ShapeError
from crosstensor._base.shape import as_int
from crosstensor._base.typing import Tensor, TensorT
from crosstensor._calls.call import Call, Plan
from crosstensor._calls.dispatcher import planned
from crosstensor._calls.operands import INDEX, OPTIONAL, TENSOR, Operand
from crosstensor._calls.results import blank
from crosstensor._calls.signatures import EMPTINESS, SHAPES
from crosstensor._functions.gathering import check_integers, checking, listed
from crosstensor._functions.nn.arguments import check_shape, dims_of, floats, integer, range_check
from crosstensor._kernels.terms import Term
from crosstensor._runtime.adapter import Adapter


def linear(input: TensorT, weight: Tensor, bias: Tensor | None = None) -> TensorT:
    """Return `input @ weight.T + bias`. The weight has the shape (outputs, inputs).

    >>> xt.nn.linear(xt.asarray([[1.0, 2.0]]), xt.asarray([[1.0, 10.0]]), xt.asarray([0.5]))
    array([[21.5]])
    """
    return _linear("linear", (input, weight, bias))


@planned(TENSOR, TENSOR, OPTIONAL, reads=SHAPES)
def _linear(call: Call, x: Operand, weight: Operand, bias: Operand) -> Plan:
    dtype = floats(call, x, weight, bias)
    inputs = dims_of("input", x, "(..., inputs)", 1)[-1]
    outputs, _ = dims_of("weight", weight, "(outputs, inputs)", 2, 2)
    check_shape("weight", weight, (outputs, inputs))
    check_shape("bias", bias, (outputs,))
    if not (x.is_empty or weight.is_empty):
        return call.fused(call.layer("linear", dtype))

    adapter = call.adapter
    add = call.functions.add
    shape = [*x.lengths[:-1], weight.lengths[0]]

    def bias_alone(x: Tensor, weight: Tensor, bias: Tensor | None) -> Tensor:
        y = add(blank(adapter, x, shape), blank(adapter, weight, []))
        return y if bias is None else add(y, bias)

    return bias_alone


def embedding(input: Tensor, weight: TensorT, padding_idx: int | None = None) -> TensorT:
    """Look up a row of `weight` for each index. The row `padding_idx` gets no gradient.

    >>> xt.nn.embedding(xt.asarray([1, 1, 0]), xt.asarray([[1.0, 2.0], [3.0, 4.0]]))
    array([[3., 4.],
           [3., 4.],
           [1., 2.]])
    """
    return _embedding("embedding", weight, input, padding_idx)


@planned(TENSOR, INDEX, reads=SHAPES)
def _embedding(call: Call, table: Operand, indices: Operand, padding_idx: int | None) -> Plan:
    if not indices.is_tensor:
        return lambda table, indices: embedding(listed(indices, table), table, padding_idx)
    check_integers(indices)
    rows, _ = dims_of("weight", table, "(rows, features)", 2, 2)
    check = range_check(call, rows, "an embedding table")
    kernel = call.layer("embedding", table.dtype)
    frozen = None if padding_idx is None else _read_padding_idx(padding_idx, rows)
    if indices.is_empty or table.is_empty:
        zeros = call.blank(table, [*indices.lengths, table.lengths[1]])
        return lambda table, indices: zeros(table, check(table, indices))
    functions = call.functions

    def look_up(table: Tensor, indices: Tensor) -> Tensor:
        if frozen is None or frozen >= 0:
            return kernel(indices, table, frozen)
        # Which row that is, counted from the end, is not known until run time.
        found = kernel(indices, table, None)
        given = Term(functions, indices)
        is_frozen = given == functions.measure(functions.dims(table)[0] + frozen, given)
        mask = functions.expand_dims(is_frozen.tensor, len(functions.dims(indices)))
        return functions.where(mask, functions.detach(found), found)

    return checking(call, "embedding", indices, check, call.fused(look_up))


def one_hot(input: TensorT, num_classes: int = -1) -> TensorT:
    """Add a last axis that is 1 at each index and 0 elsewhere, in the backend's widest integer.

    By default there is one class more than the greatest index, which compiled code cannot know.

    >>> xt.nn.one_hot(xt.asarray([2, 0]), 3)
    array([[0, 0, 1],
           [1, 0, 0]])
    """
    return _one_hot("one_hot", input, num_classes)


@planned(TENSOR, reads=EMPTINESS)
def _one_hot(call: Call, indices: Operand, num_classes: int) -> Plan:
    check_integers(indices)
    adapter = call.adapter
    index = call.functions.index_dtype()
    if as_int(num_classes, "num_classes") == -1:
        return lambda indices: one_hot(indices, _classes_among(adapter, indices))
    classes = integer("num_classes", num_classes, 1)
    kernel = call.layer("one_hot", index)
    if indices.is_empty:
        return call.blank(indices, [*indices.lengths, classes], index)
    check = range_check(call, classes, "a row of classes")
    encode = call.fused(lambda indices: kernel(indices, classes))
    return lambda indices: encode(check(None, indices))


def _read_padding_idx(given: int, rows: int | None) -> int:
    """Return the number of a row. It stays negative only if the number of rows is unknown."""
    index = as_int(given, "padding_idx")
    if rows is None:
        return index
    if not -rows <= index < rows:
        raise IndexError(
            f"padding_idx {index} is out of range for {rows} rows; "
            f"give one from {-rows} to {rows - 1}"
        )
    return index % rows


def _classes_among(adapter: Adapter, indices: Tensor) -> int:
    values = adapter.tracing.value(indices)
    if values is None or not values.size:
        raise ShapeError("these indices have no values to count classes by; give num_classes")
    return max(int(values.max()), 0) + 1
