"""What torch's exporter notes in a file about where each initialiser came from."""

from __future__ import annotations

import re
from typing import Any

import onnx

_SIGNATURE = "pkg.torch.export.ExportedProgram.graph_signature"
_FOLDED = "pkg.onnxscript.optimizer.folded_from"


def untrained_initializers(graph: onnx.GraphProto) -> set[str]:
    """Name the initialisers that were a module's buffers, plain tensors or Python numbers."""
    # The note has a line for each input, such as "p_bias: PARAMETER target='bias'".
    kinds = re.findall(r": (\w+) target='([^']*)'", _note(graph, _SIGNATURE))
    parameters = {name for kind, name in kinds if kind == "PARAMETER"}
    others = {name for kind, name in kinds if kind != "PARAMETER"}
    if not parameters:
        return set()

    # The exporter's optimiser merges tensors, and notes the names of those that it started from.
    folded = {each.name: re.findall("'([^']*)'", _note(each, _FOLDED)) for each in graph.value_info}
    untrained = set()
    for tensor in graph.initializer:
        sources = folded.get(tensor.name) or [tensor.name]
        is_literal = not tensor.dims
        if others.issuperset(sources) or (is_literal and parameters.isdisjoint(sources)):
            untrained.add(tensor.name)
    return untrained


def _note(message: Any, key: str) -> str:
    """Return an entry of a message's metadata, or "" if it has none."""
    return next((str(each.value) for each in message.metadata_props if each.key == key), "")
