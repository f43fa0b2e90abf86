"""Layers that normalise, and then scale by `gamma` and shift by `beta`."""

# ruff: noqa: N803

from typing import Any

from crosstensor.shims.mxnet.gluon._blocks import HybridBlock
from crosstensor.shims.mxnet.gluon.parameter import Parameter

__all__ = ["BatchNorm", "BatchNormReLU", "GroupNorm", "InstanceNorm", "LayerNorm"]


class _Norm(HybridBlock):
    def _build(self, length: int, scale: bool, center: bool, gamma: Any, beta: Any) -> None:
        self.gamma = self._vector("gamma", length, gamma, is_trained=scale)
        self.beta = self._vector("beta", length, beta, is_trained=center)

    def _vector(self, name: str, length: int, init: Any, *, is_trained: bool) -> Parameter:
        request = "write" if is_trained else "null"
        return self.params.get(
            name, grad_req=request, shape=(length,), init=init, allow_deferred_init=True
        )


class BatchNorm(_Norm):
    """Standardises each channel by running statistics, or in training by those of the batch."""

    def __init__(
        self,
        axis: int = 1,
        momentum: float = 0.9,
        epsilon: float = 1e-5,
        center: bool = True,
        scale: bool = True,
        use_global_stats: bool = False,
        beta_initializer: Any = "zeros",
        gamma_initializer: Any = "ones",
        running_mean_initializer: Any = "zeros",
        running_variance_initializer: Any = "ones",
        in_channels: int = 0,
        **kwargs: Any,
    ) -> None:
        super().__init__(**kwargs)
        self._kwargs = {
            "axis": axis,
            "eps": epsilon,
            "momentum": momentum,
            "fix_gamma": not scale,
            "use_global_stats": use_global_stats,
        }
        self.in_channels = in_channels
        self._build(in_channels, scale, center, gamma_initializer, beta_initializer)
        self.running_mean = self._vector(
            "running_mean", in_channels, running_mean_initializer, is_trained=False
        )
        self.running_var = self._vector(
            "running_var", in_channels, running_variance_initializer, is_trained=False
        )
        for parameter in self._reg_params.values():
            parameter._keeps_float32 = True
            parameter._differentiable = parameter.grad_req != "null"

    def hybrid_forward(
        self, F: Any, x: Any, gamma: Any, beta: Any, running_mean: Any, running_var: Any
    ) -> Any:
        return F.BatchNorm(x, gamma, beta, running_mean, running_var, name="fwd", **self._kwargs)


class BatchNormReLU(BatchNorm):
    """`BatchNorm`, and then a rectifier."""

    def hybrid_forward(self, F: Any, *args: Any, **kwargs: Any) -> Any:
        return F.relu(super().hybrid_forward(F, *args, **kwargs))


class InstanceNorm(_Norm):
    """Standardises each channel of each item."""

    def __init__(
        self,
        axis: int = 1,
        epsilon: float = 1e-5,
        center: bool = True,
        scale: bool = False,
        beta_initializer: Any = "zeros",
        gamma_initializer: Any = "ones",
        in_channels: int = 0,
        **kwargs: Any,
    ) -> None:
        super().__init__(**kwargs)
        self._axis = axis
        self._epsilon = epsilon
        self._build(in_channels, scale, center, gamma_initializer, beta_initializer)

    def hybrid_forward(self, F: Any, x: Any, gamma: Any, beta: Any) -> Any:
        result = F.InstanceNorm(F.swapaxes(x, 1, self._axis), gamma, beta, self._epsilon)
        return F.swapaxes(result, 1, self._axis)


class LayerNorm(_Norm):
    """Standardises along an axis."""

    def __init__(
        self,
        axis: int = -1,
        epsilon: float = 1e-5,
        center: bool = True,
        scale: bool = True,
        beta_initializer: Any = "zeros",
        gamma_initializer: Any = "ones",
        in_channels: int = 0,
        prefix: str | None = None,
        params: Any = None,
    ) -> None:
        super().__init__(prefix, params)
        self._axis = axis
        self._epsilon = epsilon
        self._build(in_channels, scale, center, gamma_initializer, beta_initializer)

    def hybrid_forward(self, F: Any, data: Any, gamma: Any, beta: Any) -> Any:
        return F.LayerNorm(data, gamma, beta, self._axis, self._epsilon)


class GroupNorm(_Norm):
    """Standardises each group of channels. `gamma` and `beta` have one element for each group."""

    def __init__(
        self,
        num_groups: int = 1,
        epsilon: float = 1e-5,
        center: bool = True,
        scale: bool = True,
        beta_initializer: Any = "zeros",
        gamma_initializer: Any = "ones",
        prefix: str | None = None,
        params: Any = None,
    ) -> None:
        super().__init__(prefix, params)
        self._num_groups = num_groups
        self._epsilon = epsilon
        self._build(num_groups, scale, center, gamma_initializer, beta_initializer)

    def hybrid_forward(self, F: Any, data: Any, gamma: Any, beta: Any) -> Any:
        return F.GroupNorm(data, gamma, beta, self._num_groups, self._epsilon)
