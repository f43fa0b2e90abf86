"""Handing an Array to another library by DLPack."""

import numpy as np
import pytest

import crosstensor as xt
from boxes import Box, BoxAdapter, box_backend
from crosstensor.capabilities import Exchange
from crosstensor.capabilities.memory import Exported
from natives import check, framework, make, on

HOST, FIRST_GPU, SECOND_GPU = (1, 0), (2, 0), (2, 1)


@pytest.mark.needs("torch")
@on("numpy", "torch", "jax", "tensorflow", "paddle")
def test_bfloat16_is_exported(backend):
    torch = framework("torch")
    values = [[1.5, -2], [2.0**100, 0]]
    a = xt.wrap(make(backend, values, "bfloat16")).T
    expected = np.transpose(values)
    check(torch.from_dlpack(a), "torch", expected, "bfloat16")
    check(torch.from_dlpack(a.__dlpack__()), "torch", expected, "bfloat16")


def test_an_array_on_the_host_is_not_exported_to_a_gpu():
    with pytest.raises(BufferError, match=r"xt\.to"):
        xt.wrap(np.ones(2)).__dlpack__(dl_device=FIRST_GPU)


class BoxOnGpu(BoxAdapter):
    def device(self, x):
        return "gpu:0"


class HandingOver(Exchange):
    """Its capsule is the box itself, which shows what was handed over."""

    has_dlpack = True

    def is_packed(self, x):
        return x.data.flags.c_contiguous

    def copy(self, x):
        return Box(x.data.copy())

    def to_dlpack(self, x):
        return Exported(x, "gpu:0")


def test_an_adapter_on_a_gpu_copies_only_where_that_is_allowed():
    packed = Box(np.arange(4.0))
    stepped = Box(packed.data[::2])
    with box_backend(BoxOnGpu, exchange=HandingOver):
        assert xt.Array(packed).__dlpack__(copy=False, dl_device=FIRST_GPU) is packed
        assert xt.Array(packed).__dlpack__(copy=True) is not packed
        assert xt.Array(stepped).__dlpack__().data.flags.c_contiguous
        with pytest.raises(BufferError, match="C order"):
            xt.Array(stepped).__dlpack__(copy=False)
        with pytest.raises(BufferError, match="to the host"):
            xt.Array(packed).__dlpack__(copy=False, dl_device=HOST)
        with pytest.raises(BufferError, match=r"xt\.to"):
            xt.Array(packed).__dlpack__(dl_device=SECOND_GPU)
