"""Keeping PyTensor's compiler from treating zeros as the zero of real numbers.

It merges constants that are equal, and so takes `0.0` and `-0.0` for one. It also takes a product
with a matrix of zeros for zeros, whatever the other factor holds.
"""

import numpy as np
import pytensor
from pytensor.graph.replace import clone_replace
from pytensor.graph.traversal import graph_inputs
from pytensor.tensor import TensorConstant

from crosstensor.capabilities import Tensors


def with_hidden_zeros(outputs: Tensors) -> Tensors:
    """Rebuild a graph with a shared variable for each floating constant that holds a zero."""
    hidden = {
        x: pytensor.shared(np.asarray(x.data), shape=x.type.shape)
        for x in graph_inputs(outputs)
        if isinstance(x, TensorConstant) and x.dtype.startswith("float") and not np.all(x.data)
    }
    return clone_replace(list(outputs), hidden) if hidden else outputs
