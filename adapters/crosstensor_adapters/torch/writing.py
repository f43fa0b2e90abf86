"""Indexing torch's tensors with no check beforehand, and writing into them."""

from typing import Any

import torch
from torch import Tensor

from crosstensor.capabilities import Writing
from crosstensor_adapters.torch.modes import is_recording, is_transformed


def own_index(x: Tensor, index: Any) -> Tensor:
    if x.layout is not torch.strided or is_recording():
        raise TypeError("only a dense tensor of known lengths is indexed as NumPy's array is")
    return x[index]


class TorchWriting(Writing):
    # By a number, a GPU would divide as it multiplies by the reciprocal.
    updates = {"add": Tensor.add_, "subtract": Tensor.sub_, "multiply": Tensor.mul_}

    def is_plain(self, x: object) -> bool:
        if type(x) is not Tensor or is_recording() or is_transformed():
            return False
        if x.requires_grad or x.layout is not torch.strided or x.is_meta:
            return False
        return not x.is_inference() or torch.is_inference_mode_enabled()

    def shares(self, x: Tensor, whole: Tensor) -> bool:
        return x is whole or x.untyped_storage().data_ptr() == whole.untyped_storage().data_ptr()

    def put(self, x: Tensor, index: tuple[Any, ...], values: Tensor) -> bool:
        try:
            x[index] = values
        except NotImplementedError:  # No kernel picks from the wide unsigned integers.
            return False
        return True
