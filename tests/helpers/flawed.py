"""Prints what each check finds in a backend whose kernels are right on small, plain calls."""

import json

import torch

import crosstensor as xt
from crosstensor.capabilities import native
from crosstensor.capabilities.dtypes import WIDE_FLOATS
from crosstensor_adapters.torch.functions import TorchFunctions
from crosstensor_adapters.torch.protocol import TorchAdapter
from crosstensor_adapters.torch.transforms import TorchTransforms


class Kernels(TorchFunctions):
    asinh = native(lambda x: torch.asinh(x.detach()))
    atan = native(lambda x: torch.atan(x) * (x.numel() < 4096), WIDE_FLOATS)
    positive = native(lambda x: x)


class Transforms(TorchTransforms):
    def compile(self, function):
        return lambda *args: torch.utils._pytree.tree_map(torch.zeros_like, function(*args))

    def vectorize(self, function, batches):
        outputs, extras = super().vectorize(function, batches)
        return [y.flip(-1) for y in outputs], extras


class Flawed(TorchAdapter):
    name = "flawed"

    def __init__(self):
        super().__init__()
        self.functions, self.transforms = Kernels(self), Transforms(self)


xt.register(Flawed())
SUBJECTS = {
    "values": "atan,positive",
    "gradients": "asinh",
    "jit": "exp",
    "vmap": "exp",
    "lengths": "atan",
    "memory": "positive",
    "programs": None,
}
found = {}
for check, functions in SUBJECTS.items():
    outcomes = xt.testing.conformance("flawed", functions, checks=check, programs=10)
    # The check of copies, which every run makes, also finds the flaw of `positive`.
    own = [outcome for outcome in outcomes if outcome.function != "kernels"]
    found[check] = [line for outcome in own for line in outcome.failures]
print(json.dumps(found))
