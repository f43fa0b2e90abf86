"""Reading a `-symbol.json`. Its attributes are read as literals, and never run."""

import ast
import inspect
import json
import os
import re
from pathlib import Path
from typing import Any, NoReturn

import crosstensor as xt
from crosstensor.shims.mxnet.ndarray._lifting import without_idle
from crosstensor.shims.mxnet.symbol._open_lengths import FILLS, with_open_lengths
from crosstensor.shims.mxnet.symbol._operators import HEADS, OPERATORS
from crosstensor.shims.mxnet.symbol._symbols import Output, Symbol, SymbolNode

_LONGEST_ATTRIBUTE = 2_000
_WORDS = {"true": True, "false": False, "none": None}
# These say how to train or where to run, which is the caller's choice here.
_NOT_OPTIONS = re.compile(r"__.*|.*(lr|wd)_mult|ctx(_group)?|num_args|.*mirror.*|m.._calib_range")
# Some files spell out an option that is switched off, also where the operator here lacks it.
_UNSET = (("dtype", -1), ("output_mean_var", False), ("use_length", False))
_OF_ARANGE = ("step", "repeat", "infer_range")


def load(fname: str | os.PathLike[str]) -> Symbol:
    """Read a graph from a file. One error names all its operators that are missing here."""
    return _read(Path(fname).read_bytes(), os.fspath(fname))


def load_json(json_str: str) -> Symbol:
    """Read a graph from the text of a file."""
    return _read(json_str, "this text")


def _read(text: str | bytes, source: str) -> Symbol:
    try:
        graph = json.loads(text)
    except (ValueError, RecursionError) as error:
        _refuse(source, f"it is no whole JSON document ({error})")
    entries = graph.get("nodes") if isinstance(graph, dict) else None
    if not isinstance(entries, list) or not all([_is_node(entry) for entry in entries]):
        _refuse(source, 'it has no list of "nodes", each with its "op" and "name"')
    absent = sorted({entry["op"] for entry in entries} - {"null", *OPERATORS})
    if absent:
        raise xt.UnsupportedError(
            f"{source} has operators that this shim lacks: {', '.join(absent)}; "
            "export the model without them, or load its parameters into its Gluon source"
        )
    attributes = graph.get("attrs")
    has_numpy_shapes = isinstance(attributes, dict) and attributes.get("is_np_shape") == ["int", 1]
    nodes: list[SymbolNode] = []
    for entry in entries:
        node = _node(entry, _outputs(entry.get("inputs", []), nodes, source), source)
        if node.operator in FILLS and not has_numpy_shapes:
            node.options = with_open_lengths(node.options)
        nodes.append(node)
    heads = _outputs(graph.get("heads"), nodes, source)
    if not heads:
        _refuse(source, "it has no outputs")
    return Symbol(heads)


def _is_node(entry: Any) -> bool:
    return isinstance(entry, dict) and all([type(entry.get(key)) is str for key in ("op", "name")])


def _outputs(links: Any, earlier: list[SymbolNode], source: str) -> list[Output]:
    if not isinstance(links, list):
        _refuse(source, 'its "heads" or some "inputs" are no list')
    outputs = []
    for link in links:  # Each has the position of a node, and the index of one of its outputs.
        is_pair = isinstance(link, list) and [type(x) for x in link[:2]] == [int, int]
        if not is_pair or not 0 <= link[0] < len(earlier):
            _refuse(source, f"the link {link!r:.40} leads to no earlier node")
        node = earlier[link[0]]
        index = link[1]
        if not 0 <= index < _most_outputs(node):
            _refuse(source, f"{node.name!r} has no output {index}")
        outputs.append((node, index))
    return outputs


def _most_outputs(node: SymbolNode) -> float:
    if node.operator == "_split_v2":
        return float("inf")
    if node.operator is None:
        return 1
    count = node.options.get("num_outputs", 3)  # No other operator has more than a norm or an LSTM.
    return count if isinstance(count, int) else 0


def _node(entry: dict[str, Any], inputs: list[Output], source: str) -> SymbolNode:
    name = entry["name"]
    operator = entry["op"]
    # MXNet 1.0 renamed "attr" to "attrs". Before 0.9, an operator's options were its "param".
    given = entry.get("attrs", entry.get("param", entry.get("attr", {})))
    if not isinstance(given, dict):
        _refuse(source, f"the attributes of {name!r} are no object")
    if operator == "null":
        return SymbolNode(name, options={"shape": _literal(given.get("__shape__", "None"))})

    if operator in HEADS:
        inputs = inputs[:1]
    if "BatchNorm" in operator and len(inputs) == 3:  # Old files leave the statistics unlisted.
        inputs += [(SymbolNode(f"{name}_moving_{moment}"), 0) for moment in ("mean", "var")]

    signature = inspect.signature(OPERATORS[operator])
    options = without_idle(list(signature.parameters), _options(operator, given))
    try:
        signature.bind(*inputs, **options)
    except TypeError as error:
        raise xt.UnsupportedError(
            f"the {operator} named {name!r} in {source} cannot be run here ({error}); "
            "export the model without that, or load its parameters into its Gluon source"
        ) from None
    return SymbolNode(name, operator, inputs, options)


def _options(operator: str, attributes: dict[str, Any]) -> dict[str, Any]:
    """Read those of a node's attributes that bear on its result."""
    options = {key: _literal(x) for key, x in attributes.items() if not _NOT_OPTIONS.fullmatch(key)}
    options = {key: x for key, x in options.items() if (key, x) not in _UNSET}
    if operator == "_linspace":  # It shares its attributes with `arange`, and reads none of these.
        options = {key: x for key, x in options.items() if key not in _OF_ARANGE}
    if operator == "LeakyReLU" and options.get("act_type") != "rrelu":
        options = {key: x for key, x in options.items() if not key.endswith("_bound")}
    return options


def _literal(text: Any) -> Any:
    """Read a number, a bool, None or a sequence of those. Any other text stays as it is."""
    if not isinstance(text, str) or len(text) > _LONGEST_ATTRIBUTE:
        return text
    word = text.strip().lower()
    if word in _WORDS:
        return _WORDS[word]
    # Python 2 wrote 3L, and NumPy 2 writes np.int64(3).
    plain = re.sub(r"(?<=\d)L\b|\bnp\.\w+(?=\()", "", text.strip())
    for read in (int, float, ast.literal_eval):
        try:
            value = read(plain)
        except (ValueError, TypeError, SyntaxError, MemoryError, RecursionError):
            continue
        return tuple(value) if isinstance(value, list) else value
    return text


def _refuse(source: str, reason: str) -> NoReturn:
    raise xt.ConversionError(
        f"{source} is not one of MXNet's symbols: {reason}; give a whole -symbol.json file"
    )
