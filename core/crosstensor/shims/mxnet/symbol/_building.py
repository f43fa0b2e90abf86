"""Adding nodes to a graph, by the operators of `nd` and under the names that MXNet gives."""

import inspect
import threading
from collections import Counter
from collections.abc import Mapping
from typing import Any

from crosstensor.shims._axes import as_tuple
from crosstensor.shims.mxnet.ndarray._lifting import Function, without_idle
from crosstensor.shims.mxnet.symbol._open_lengths import FILLS, with_open_lengths
from crosstensor.shims.mxnet.symbol._operators import OPERATORS
from crosstensor.shims.mxnet.symbol._symbols import Output, Symbol, SymbolNode, var

_WEIGHTS = ("weight", "gamma", "beta", "moving_mean", "moving_var")


class _Naming(threading.local):
    """The prefix of each open name scope, and how often it has named a node after an operator."""

    def __init__(self) -> None:
        self.scopes: list[tuple[str, Counter[str]]] = [("", Counter())]

    def full_name(self, name: str | None, operator: str) -> str:
        prefix, counts = self.scopes[-1]
        if name is None:
            stem = operator.lower().removeprefix("_contrib_")
            name = f"{stem}{counts[stem]}"
            counts[stem] += 1
        return prefix + name


naming = _Naming()


def builder(operator: str) -> Function:
    """Return the form of an operator that takes symbols. A weight left out becomes a variable."""

    def build(*args: Any, name: str | None = None, **kwargs: Any) -> Symbol:
        name = naming.full_name(name, operator)
        signature = inspect.signature(OPERATORS[operator])
        kwargs = without_idle(list(signature.parameters), kwargs)
        given = signature.bind_partial(*args, **kwargs).arguments
        for weight in _weights_of(signature, given):
            if given.get(weight) is None:
                given[weight] = var(f"{name}_{weight}")

        # The symbols among the arguments are the node's inputs, and the rest are its options.
        inputs: list[Output] = []
        keywords = []
        options: dict[str, Any] = {}
        for key, parameter in signature.parameters.items():
            if parameter.kind is parameter.VAR_POSITIONAL:
                inputs += [_only_output(x) for x in given.get(key, ())]
            elif parameter.kind is parameter.VAR_KEYWORD:
                options |= given.get(key, {})
            elif isinstance(given.get(key), Symbol):
                inputs.append(_only_output(given[key]))
                keywords.append(key)
            elif key in given:
                options[key] = given[key]
        if operator in FILLS:
            options = with_open_lengths(options)
        node = SymbolNode(name, operator, inputs, options, keywords)
        return Symbol([(node, index) for index in range(_count_outputs(node))])

    return build


def _only_output(x: Any) -> Output:
    if not isinstance(x, Symbol) or len(x) != 1:
        raise TypeError(f"an operator of a graph takes no {x!r:.40}; give a symbol of one output")
    return x._outputs[0]


def _weights_of(signature: inspect.Signature, given: Mapping[str, Any]) -> list[str]:
    """Name the weights that an operator needs, with the arguments that it was given."""
    parameters = signature.parameters
    required = [name for name, each in parameters.items() if each.default is each.empty]
    names = [name for name in required if name in _WEIGHTS]
    if "no_bias" in parameters and not given.get("no_bias", parameters["no_bias"].default):
        names.append("bias")
    if given.get("act_type") == "prelu":
        names.append("gamma")
    return names


def _count_outputs(node: SymbolNode) -> int:
    options = node.options
    if "indices_or_sections" in options:
        cuts = options["indices_or_sections"]
        return cuts if isinstance(cuts, int) else len(as_tuple(cuts)) + 1
    if options.get("output_mean_var"):
        return 3
    if options.get("state_outputs"):
        return 3 if options.get("mode") == "lstm" else 2
    if options.get("ret_typ") == "both" or node.operator in ("moments", "linalg_slogdet"):
        return 2
    return int(options.get("num_outputs", 1))
