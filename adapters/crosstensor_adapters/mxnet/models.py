"""Gluon's Block."""

from typing import Any

import mxnet as mx
from mxnet import gluon
from mxnet.ndarray import NDArray

from crosstensor import ConversionError
from crosstensor.capabilities import Models

_BATCH_NORMS = (gluon.nn.BatchNorm, gluon.nn.BatchNormReLU)
_LINEAR_LAYERS = (
    gluon.nn.Dense,
    gluon.nn.Conv1D,
    gluon.nn.Conv2D,
    gluon.nn.Conv3D,
    gluon.nn.Conv1DTranspose,
    gluon.nn.Conv2DTranspose,
    gluon.nn.Conv3DTranspose,
)


def _blocks(model: gluon.Block) -> list[gluon.Block]:
    blocks: list[gluon.Block] = []
    model.apply(blocks.append)
    return blocks


class MXNetModels(Models):
    layout = "mxnet"

    def linear_weights(self, model: gluon.Block) -> list[str]:
        layers = [block for block in _blocks(model) if isinstance(block, _LINEAR_LAYERS)]
        weights = {id(layer.weight) for layer in layers}
        return [name for name, variable in self.variables(model).items() if id(variable) in weights]

    def owns(self, x: object) -> bool:
        return isinstance(x, gluon.Block)

    def variables(self, model: gluon.Block) -> dict[str, Any]:
        # These are the names in a saved file. Those of collect_params count the blocks made so far.
        named: dict[str, Any] = model._collect_params_with_prefix()
        listed = {id(parameter) for parameter in named.values()}
        collected = model.collect_params().items()
        others = {name: parameter for name, parameter in collected if id(parameter) not in listed}
        return named | others

    def read(self, variable: gluon.Parameter) -> NDArray:
        try:
            return variable.list_data()[0].detach()
        except (RuntimeError, gluon.parameter.DeferredInitializationError) as error:
            raise ConversionError(
                f"cannot read parameter {variable.name!r}; initialize the model and call it once"
            ) from error

    def replace(self, variable: gluon.Parameter, value: NDArray) -> None:
        if variable.list_ctx()[0] != value.ctx:
            variable.reset_ctx(value.ctx)
        variable.cast(value.dtype)
        self.assign(variable, value)

    def assign(self, variable: gluon.Parameter, value: NDArray) -> None:
        with mx.autograd.pause():
            variable.set_data(self.adapter.functions.conform(value, self.read(variable)))

    def full_precision(self, model: gluon.Block) -> list[gluon.Parameter]:
        norms = [block for block in _blocks(model) if isinstance(block, _BATCH_NORMS)]
        return [parameter for block in norms for parameter in block.params.values()]

    def copy(self, model: gluon.Block) -> gluon.Block:
        self.refresh(model)  # A compiled graph cannot be copied, and is made again on demand.
        return super().copy(model)

    def refresh(self, model: gluon.Block) -> None:
        for block in _blocks(model):
            if isinstance(block, gluon.HybridBlock):
                block._clear_cached_op()  # As Block.cast does; hybridize would reset its options.
