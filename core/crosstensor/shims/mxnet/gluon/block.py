"""`mxnet.gluon.block`: the base classes, and the block that runs a saved graph."""

from __future__ import annotations

import os
from collections.abc import Sequence
from typing import Any, Self

from crosstensor._base.errors import suggestion
from crosstensor._graph.program import Program
from crosstensor.shims.mxnet import symbol
from crosstensor.shims.mxnet.gluon._blocks import Block, HybridBlock
from crosstensor.shims.mxnet.gluon.parameter import Parameter, ParameterDict
from crosstensor.shims.mxnet.ndarray._files import FileName
from crosstensor.shims.mxnet.symbol import Symbol
from crosstensor.shims.mxnet.symbol._lowering import lowered

__all__ = ["Block", "HybridBlock", "SymbolBlock"]


class SymbolBlock(HybridBlock):
    """Runs a graph. Each of its variables that is not among `inputs` is a parameter."""

    def __init__(
        self,
        outputs: Symbol | Sequence[Symbol],
        inputs: Symbol | Sequence[Symbol],
        params: ParameterDict | None = None,
    ) -> None:
        super().__init__(prefix="", params=None)
        self._params = ParameterDict("", params)
        graph = symbol.Group(outputs)
        self._inputs = symbol.Group(inputs).list_outputs()
        self._variables = graph.list_inputs()
        for name in self._inputs:
            if name not in self._variables:
                raise ValueError(
                    f"the graph has no input {name!r}{suggestion(name, self._variables)}; "
                    f"give names from its list_inputs(), which starts with {self._variables[:3]}"
                )

        statistics = set(graph.list_auxiliary_states())
        for node in graph._nodes():
            if node.operator is None and node.name not in self._inputs:
                self._reg_params[node.name] = self._parameter(node.name, node.options.get("shape"))
        for name in statistics - set(self._inputs):
            self._reg_params[name]._keeps_float32 = True
            self._reg_params[name].grad_req = "null"

        self._program = Program(lowered(graph))
        self._linear_weights = graph._linear_weights()

    def _parameter(self, name: str, shape: Any) -> Parameter:
        """Return the shared parameter of that name, or else a new one."""
        shared = self.params._found(name)
        if shared is not None:
            return shared
        is_shape = isinstance(shape, tuple) and shape and all([type(n) is int for n in shape])
        return self.params.get(name, shape=shape if is_shape else None, allow_deferred_init=True)

    @classmethod
    def imports(
        cls,
        symbol_file: FileName,
        input_names: str | Sequence[str],
        param_file: FileName | None = None,
        ctx: Any = None,
        allow_missing: bool = False,
        ignore_extra: bool = False,
    ) -> Self:
        """Read a `-symbol.json`, and its `.params` in the dtypes in which they were saved."""
        names = [input_names] if isinstance(input_names, str) else input_names
        block = cls(symbol.load(symbol_file), [symbol.var(name) for name in names])
        if param_file is not None:
            block.params.load(param_file, ctx, allow_missing, ignore_extra, "", True, "saved")
        return block

    def _saved_name(self, attribute: str) -> str:
        return attribute.removeprefix(os.path.commonprefix(list(self._reg_params)))  # noqa: RUF071

    def hybrid_forward(self, F: Any, /, *inputs: Any, **weights: Any) -> Any:  # type: ignore[override]  # noqa: N803
        flat: list[Any] = []
        for each in inputs:
            flat += each if isinstance(each, (list, tuple)) else [each]
        if len(flat) != len(self._inputs):
            raise TypeError(
                f"the graph got {len(flat)} inputs; give one for each of {self._inputs}"
            )
        values = weights | dict(zip(self._inputs, flat, strict=True))
        outputs = self._program.run_in_full([values[name] for name in self._variables])
        return outputs[0] if len(outputs) == 1 else outputs
