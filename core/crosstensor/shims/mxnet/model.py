"""`mxnet.model`: the checkpoints of the Module API."""

from crosstensor.shims.mxnet import ndarray, symbol
from crosstensor.shims.mxnet.ndarray import NDArray

__all__ = ["load_checkpoint"]


def load_checkpoint(
    prefix: str, epoch: int
) -> tuple[symbol.Symbol, dict[str, NDArray], dict[str, NDArray]]:
    """Return the graph, the weights and the running statistics. `gluon.SymbolBlock` runs them."""
    graph = symbol.load(f"{prefix}-symbol.json")
    path = f"{prefix}-{epoch:04d}.params"
    saved = ndarray.load(path) or {}
    if not isinstance(saved, dict) or not all([n.startswith(("arg:", "aux:")) for n in saved]):
        raise ValueError(f'{path} has names without "arg:" or "aux:"; read it with nd.load')
    return graph, _marked("arg:", saved), _marked("aux:", saved)


def _marked(mark: str, saved: dict[str, NDArray]) -> dict[str, NDArray]:
    return {name.removeprefix(mark): x for name, x in saved.items() if name.startswith(mark)}
