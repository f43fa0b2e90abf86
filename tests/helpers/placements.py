"""The conformance cases on tensors that lie somewhere special. Each sweep prints its faults.

Devices are set up before a framework starts, so a sweep runs in a process of its own:

    python tests/helpers/placements.py sharded 3 1    # three cases of every function
"""

import json
import os
import sys
from contextlib import nullcontext

import numpy as np

import crosstensor as xt
from compilers import traceable_cases
from crosstensor.testing._suite import FUNCTIONS
from crosstensor.testing._suite.running import as_function_of_tensors, describe, fault_in
from sampling import one_in, sampled

DENSE = [name for name in FUNCTIONS if not name.startswith("sparse.") and name != "to"]


def tensors_in(result):
    return [part for part in xt.tree.leaves(result) if hasattr(part, "shape")]


def with_values(backend, place, check, *, around=nullcontext, back=lambda x: x):
    """Return a test of one case, whose tensors `place` moves and whose results `check` sees."""

    def run(apply, tensors):
        with around():
            result = apply(*map(place, tensors))
        for part in tensors_in(result):
            check(part)
        return xt.tree.map(back, result)

    return backend, lambda function, case: fault_in(function, case, backend, run)


def sharded():
    """Over the last four of five devices, so that a constant on the first would show."""
    os.environ["XLA_FLAGS"] = "--xla_force_host_platform_device_count=5"
    import jax
    from jax.sharding import Mesh, NamedSharding, PartitionSpec

    mesh = Mesh(np.array(jax.devices()[1:]).reshape(2, 2), ("rows", "columns"))

    def place(x):
        even = [axis for axis, n in enumerate(x.shape) if n and n % 2 == 0]
        names = dict(zip(even, mesh.axis_names, strict=False))
        return jax.device_put(x, NamedSharding(mesh, PartitionSpec(*map(names.get, range(x.ndim)))))

    def check(x):
        assert x.devices() == set(mesh.devices.flat) or not x.size, f"it lies on {x.devices()}"

    around = lambda: jax.numpy_rank_promotion("allow")
    return with_values("jax", place, check, around=around, back=lambda x: xt.asarray(np.asarray(x)))


def rank_promotion():
    import jax

    def test(function, case):
        ranks = {x.ndim for x in as_function_of_tensors(function, case)[1]} - {0}
        is_own = len(ranks) > 1 and (case.is_pointwise or function == "where")
        with jax.numpy_rank_promotion("allow" if is_own else "raise"):
            return fault_in(function, case, "jax")

    return "jax", test


def two_cpus():
    import tensorflow as tf

    (cpu,) = tf.config.list_physical_devices("CPU")
    tf.config.set_logical_device_configuration(cpu, [tf.config.LogicalDeviceConfiguration()] * 2)
    return tf


def second_device():
    tf = two_cpus()

    def test(function, case):
        with tf.device("CPU:1"):
            return fault_in(function, case, "tensorflow")

    return "tensorflow", test


def autocast():
    """A function keeps its dtype and values, unless torch's namesake takes the lower precision."""
    import torch

    def test(function, case):
        apply, arrays = as_function_of_tensors(function, case)
        if any(x.dtype == "float16" for x in arrays):  # Here torch's own cat refuses them.
            return None
        with xt.use("torch"), torch.autocast("cpu"):
            if function not in LOWERED:
                return fault_in(function, case, "torch")
            if any(x.dtype != "float32" or x.size < 2 for x in arrays):
                return None
            result = xt.tree.leaves(apply(*map(xt.asarray, arrays)))[0]
        expected = xt.tree.leaves(case.expected)[0]
        wanted = (torch.bfloat16, *[torch.float32] * (function in SOMETIMES))
        if result.dtype not in wanted:
            return f"has dtype {result.dtype}"
        slack = 0.1 * np.abs(np.nan_to_num(expected, posinf=0, neginf=0)).max(initial=1)
        is_close = np.allclose(result.float(), expected, 0, slack, equal_nan=True)
        return None if is_close else "is far off"

    return "torch", test


SOMETIMES = ("einsum", "linalg.matrix_power")  # They may have no product to compute.
SOMETIMES += ("nn.lstm", "nn.gru", "nn.rnn")  # Their states may stay in float32.
LOWERED = (
    "dot",
    *SOMETIMES,
    *[module + name for module in ("", "linalg.") for name in ("matmul", "tensordot", "vecdot")],
    "nn.linear",
    *[f"nn.{name}{rank}d" for name in ("conv", "conv_transpose") for rank in (1, 2, 3)],
    "nn.scaled_dot_product_attention",
)


def without_memory(device):
    """Any read of a value raises on these tensors, and so does a constant on the host."""
    import torch
    from torch._subclasses import FakeTensorMode

    def test(function, case):
        apply, arrays = as_function_of_tensors(function, case)
        with xt.use("torch"):
            given = [xt.asarray(x, copy=True) for x in arrays]
            with nullcontext() if device == "meta" else FakeTensorMode():
                results = apply(
                    *[torch.empty(x.shape, dtype=x.dtype, device=device) for x in given]
                )
        found = [(str(x.device), tuple(x.shape)) for x in tensors_in(results)]
        is_right = {place for place, _ in found} == {device} and (
            case.view
            or [shape for _, shape in found] == [x.shape for x in tensors_in(case.expected)]
        )
        return None if is_right else f"gives {found}"

    return "torch", test


def distributed():
    import torch
    from torch.distributed.tensor import DTensor, init_device_mesh
    from torch.testing._internal.distributed.fake_pg import FakeStore

    torch.distributed.init_process_group("fake", store=FakeStore(), rank=0, world_size=1)
    mesh = init_device_mesh("cpu", (1,))

    def check(x):
        assert isinstance(x, DTensor), "it is not distributed"

    place = lambda x: DTensor.from_local(x, mesh)
    return with_values("torch", place, check, back=lambda x: x.to_local())


def keras_variables():
    import keras

    def place(x):
        name = xt.dtype(x).name
        return keras.Variable(x, dtype=name, trainable=False) if name in ("float32", "int32") else x

    return with_values(keras.backend.backend(), place, lambda x: None, back=xt.asarray)


SWEEPS = {
    "sharded": sharded,
    "rank_promotion": rank_promotion,
    "second_device": second_device,
    "autocast": autocast,
    "meta": lambda: without_memory("meta"),
    "fake": lambda: without_memory("cuda:1"),
    "distributed": distributed,
    "keras": keras_variables,
}


def faults(sweep, count, functions=DENSE):
    """Return the first fault of each function that has one, and how many cases ran."""
    backend, test = SWEEPS[sweep]()
    found, ran = {}, 0
    for function in functions:
        cases = [
            case
            for case in traceable_cases(function, backend)
            if as_function_of_tensors(function, case)[1] and case.through is None
        ]
        for case in sampled(cases, count, function, sweep):
            try:
                fault, ran = test(function, case), ran + 1
            except Exception as error:
                fault = f"raises {error!r:.200}"
            if fault:
                found.setdefault(function, f"{describe(function, case)}: {fault}")
    return found, ran


if __name__ == "__main__":
    sweep, count, step = sys.argv[1:]
    print(json.dumps(faults(sweep, int(count), one_in(int(step), DENSE)), indent=1))
