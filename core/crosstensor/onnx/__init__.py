"""Running and fine-tuning a trained model on any backend, through ONNX."""

from crosstensor._base.compilers import exempt_from_rewriting
from crosstensor._graph.graph import Port
from crosstensor._graph.model import Model
from crosstensor._readers.onnx.sources import from_torch, load

__all__ = ["Model", "Port", "from_torch", "load"]

exempt_from_rewriting(vars(Model).values())
