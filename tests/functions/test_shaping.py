"""Changes of shape, where some framework's own function gives another result."""

import numpy as np
import pytest

import crosstensor as xt
from literals import check_value_kind_and_shape


def test_an_empty_tensor_takes_another_empty_shape(backend):
    check_value_kind_and_shape(xt.reshape(xt.zeros((3, 0)), (0, 3)), backend, np.zeros((0, 3)))


def test_swapping_an_absent_axis_is_refused(backend):
    with pytest.raises(IndexError, match="; "):
        xt.swapaxes(xt.zeros((2, 3)), 0, 5)


def test_moving_to_an_absent_axis_is_refused(backend):
    with pytest.raises(IndexError, match="; "):
        xt.moveaxis(xt.zeros((2, 3)), 0, 5)


def test_zero_does_not_stand_for_a_length_to_keep(backend):
    with pytest.raises(ValueError, match="; "):
        xt.reshape(xt.zeros((2, 3)), (0, 3))


def test_squeezing_a_longer_axis_is_refused(backend):
    with pytest.raises(ValueError, match="; "):
        xt.squeeze(xt.zeros((2, 3)), 0)


@pytest.mark.needs("jax")
def test_jax_unstacks_an_axis_too_long_for_one_program():
    with xt.use("jax"):
        parts = xt.unstack(xt.arange(20_050))
    assert [int(part) for part in parts] == list(range(20_050))
