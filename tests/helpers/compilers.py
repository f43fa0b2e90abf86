"""Each framework's way to compile a function of tensors, and to run it once."""

from contextlib import nullcontext

import numpy as np

import crosstensor as xt
from crosstensor.testing._suite.running import cases_of
from natives import framework


def compiled(backend, function, **options):
    module = framework(backend)
    if backend == "torch":
        module.compiler.reset()
        return module.compile(function, fullgraph=True, **{"backend": "aot_eager", **options})
    if backend == "paddle":
        return module.jit.to_static(function, full_graph=True, backend=None, **options)
    return (module.jit if backend == "jax" else module.function)(function, **options)


def run_compiled(backend, function, tensors, *, knows_lengths=True):
    """Compile and run. Without `knows_lengths`, no length above 1 is known until run time."""
    if backend == "dask":
        return _in_chunks(function, tensors, knows_lengths)
    module = framework(backend)
    given = [x.type.shape if backend == "pytensor" else x.shape for x in tensors]
    shapes = [[n if knows_lengths or n < 2 else None for n in shape] for shape in given]
    pairs = list(zip(shapes, tensors, strict=True))
    if backend == "pytensor":
        return _in_pytensor(function, tensors, [x.type.clone(shape=dims) for dims, x in pairs])
    if backend == "paddle":
        as_written = module.jit.not_to_static(function)

        def of_list(tensors):
            return as_written(*tensors)

        specs = [module.static.InputSpec(dims, x.dtype) for dims, x in pairs]
        return compiled(backend, of_list, input_spec=[specs])(tensors)
    if backend == "tensorflow":
        specs = [module.TensorSpec(dims, x.dtype) for dims, x in pairs]
        return compiled(backend, function, input_signature=specs, autograph=False)(*tensors)
    options = {"dynamic": not knows_lengths} if backend == "torch" else {}
    return compiled(backend, function, **options)(*tensors)


def _in_pytensor(function, constants, types):
    """Apply all of PyTensor's rewrites, and run the graph without its slow compilers."""
    import pytensor.tensor as pt

    pytensor, inputs = framework("pytensor"), [each() for each in types]
    outputs = function(*inputs)
    listed = list(outputs) if isinstance(outputs, (list, tuple)) else [outputs]
    mode = pytensor.compile.Mode("py", "fast_run").excluding("fusion", "inplace")
    graph = pytensor.function(inputs, listed, mode=mode, on_unused_input="ignore")
    results = [pt.constant(np.asarray(x)) for x in graph(*[x.data for x in constants])]
    return results if isinstance(outputs, (list, tuple)) else results[0]


def _in_chunks(function, tensors, knows_lengths):
    """Cut each axis into up to three chunks, and fail if the function computes anything."""

    def refuse(*args, **options):
        raise AssertionError("the function is not lazy")

    def cut(x):
        x = x.rechunk([-(-n // 3) or 1 for n in x.shape]) if x.size > 1 else x
        for axis, n in enumerate(() if knows_lengths else x.shape):
            if n > 1:
                mask = xt.to(np.ones(n, bool), "dask").rechunk(x.chunks[axis])
                x = x[(*[slice(None)] * axis, mask)]
        return x

    tensors = [cut(x) for x in tensors]
    with framework("dask").config.set(scheduler=refuse):
        result = function(*tensors)
    return xt.tree.map(lambda part: xt.asarray(part.compute()), result)


def traceable_cases(function, backend, knows_lengths=True):
    def has_tensors(result):
        parts = result if isinstance(result, (list, tuple)) else [result]
        return any(isinstance(part, np.ndarray) for part in parts)

    if function == "unstack" and not knows_lengths:  # The number of parts must be known.
        return []
    if backend == "dask" and function in ("cond", "while_loop", "fori_loop"):
        return []  # Dask has to compute a condition.
    takes_steps = function in ("scan", "nn.lstm", "nn.gru", "nn.rnn")
    if backend == "dask" and takes_steps and not knows_lengths:
        return []  # Dask has no loop, so the number of steps must be known.
    return [c for c in cases_of(function, backend) if c.is_traceable and has_tensors(c.expected)]


def without_machine_code(backend, torch_backend="eager"):
    """Return a block in which a function is traced as usual, with the slow last stage left out."""
    module = framework(backend)
    if backend == "torch" and hasattr(module.compiler, "set_stance"):
        return module.compiler.set_stance(force_backend=torch_backend)
    if backend == "pytensor":
        return module.config.change_flags(mode="FAST_COMPILE")
    return nullcontext()
