"""Each framework's way to compile a function of tensors, and to run it once."""

import numpy as np

from natives import framework


def compiled(backend, function, **options):
    module = framework(backend)
    if backend == "torch":
        module.compiler.reset()
        return module.compile(function, fullgraph=True, **{"backend": "aot_eager", **options})
    if backend == "paddle":
        return module.jit.to_static(function, full_graph=True, backend=None, **options)
    return (module.jit if backend == "jax" else module.function)(function, **options)


def with_fixed_shapes(backend):
    """Return a runner for the conformance suite's cases."""
    if backend == "pytensor":
        return lambda function, tensors: _in_pytensor(function, tensors, [x.type for x in tensors])
    return lambda function, tensors: compiled(backend, function)(*tensors)


def with_unknown_lengths(backend):
    """As `with_fixed_shapes`, where no length above 1 is known until run time."""
    module = framework(backend)

    def run(function, tensors):
        if backend == "torch":
            return compiled(backend, function, dynamic=True)(*tensors)
        given = [x.type.shape if backend == "pytensor" else x.shape for x in tensors]
        pairs = [
            ([None if n > 1 else n for n in shape], x)
            for shape, x in zip(given, tensors, strict=True)
        ]
        if backend == "pytensor":
            return _in_pytensor(function, tensors, [x.type.clone(shape=dims) for dims, x in pairs])
        if backend == "paddle":
            specs = [module.static.InputSpec(dims, x.dtype) for dims, x in pairs]
            return compiled(backend, function, input_spec=specs)(*tensors)
        specs = [module.TensorSpec(dims, x.dtype) for dims, x in pairs]
        return compiled(backend, function, input_signature=specs)(*tensors)

    return run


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
