"""What can be asked of any tensor."""

from crosstensor._base.dtypes import DType
from crosstensor._base.typing import Tensor
from crosstensor._runtime.owners import adapter_of, described, find_adapter, is_variable
from crosstensor._runtime.wrappers import Wrapper


def dtype(x: Tensor, /) -> DType:
    """Return the neutral dtype of a tensor.

    >>> xt.dtype(np.ones(3, "float32"))
    crosstensor.float32
    """
    x = described(x)
    return adapter_of(x).dtype(x)


def device(x: Tensor, /) -> str:
    """Return the name of the device that holds a tensor, such as "cpu" or "gpu:0".

    >>> xt.device(np.ones(3))
    'cpu'
    """
    x = described(x)
    return adapter_of(x).device(x)


def is_sparse(x: Tensor, /) -> bool:
    """Tell whether a tensor is sparse, in any of its framework's formats.

    >>> xt.is_sparse(np.ones(3))
    False
    """
    x = described(x)
    return adapter_of(x).is_sparse(x)


def is_tensor(x: object, /) -> bool:
    """Tell whether `x` is a dense or sparse tensor of some backend. No framework is imported.

    >>> xt.is_tensor(np.ones(2)), xt.is_tensor([1.0, 1.0])
    (True, False)
    """
    return isinstance(x, Wrapper) or is_variable(x) or find_adapter(x) is not None
