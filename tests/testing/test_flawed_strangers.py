"""The checks `jit` and `lengths`, on adapters that have one flaw each."""

import numpy as np

import crosstensor as xt
from box_kernels import BoxFunctions, boxed
from boxes import box_backend
from crosstensor.capabilities import Transforms, native


class Compiler(Transforms):
    def can_compile(self, inputs):
        return True

    def compile(self, function):
        return function


class DroppingErrors(Compiler):
    def compile(self, function):
        def compiled(*args):
            try:
                return function(*args)
            except IndexError:
                return args[0]

        return compiled


class WrappingNumbers(Compiler):
    def compile(self, function):
        return lambda *args: function(*[x % 256 if type(x) is int else x for x in args])


def _in_sequence(x, axes, keepdims):
    return np.sum(x, axes, x.dtype, keepdims=keepdims)


def _in_doubles(x, axes, keepdims):
    return np.sum(x, axes, "float64", keepdims=keepdims).astype(x.dtype)


class AddingInSequence(BoxFunctions):
    sum = native(boxed(_in_sequence), {"float32", "float64"})


class AddingInDoubles(BoxFunctions):
    sum = native(boxed(_in_doubles), {"float32", "float64"})


def failures(function, check, **capabilities):
    with box_backend(**{"functions": BoxFunctions, **capabilities}):
        return xt.testing.conformance("box", function, checks=check)[0].failures


def test_a_sound_compiler_passes():
    assert failures("take", "jit", transforms=Compiler) == []
    assert failures("less", "jit", transforms=Compiler) == []


def test_a_compiler_that_drops_an_error_fails():
    found = failures("take", "jit", transforms=DroppingErrors)
    assert found[0].endswith("gives a result, where eager code raises IndexError")


def test_a_compiler_that_wraps_a_number_around_fails():
    found = failures("less", "jit", transforms=WrappingNumbers)
    assert "under jit: with 256, it has " in found[0]


def test_a_long_sum_in_sequence_fails():
    assert failures("sum", "lengths", functions=AddingInDoubles) == []
    (found,) = failures("sum", "lengths", functions=AddingInSequence)
    assert found.startswith("sum(float32[300001, 2], axis=0")
