"""ONNX's own tests of its operators, at their own tolerances.

NumPy runs them all. The other backends run a sample, or all with THOROUGH set.
"""

import re
from collections import Counter
from contextlib import nullcontext

import pytest

import crosstensor as xt
from natives import LACKS, framework
from node_cases import counted_cases, dtypes_of, output_dtypes_of, run_case
from sampling import THOROUGH, one_in

pytestmark = [pytest.mark.needs("onnx"), pytest.mark.slow]

FLOORS = {"numpy": 1900, "torch": 1900, "tensorflow": 1900, "jax": 1900, "paddle": 1850}
SUBSTITUTES = dict.fromkeys(("int16", "uint16", "uint32", "uint64"), "int64") | {
    "bfloat16": "float32"
}

# Which of those that concern rounding pass depends on the processor, so none has to fail.
GAPS = {
    r"ImageDecoder|DequantizePacked|Scan of opset 8": "refused as the model is loaded",
    r"^test_(bernoulli|training_dropout)(?!.*zero_ratio)": "expects NumPy's random numbers",
    r"^test_logsoftmax_small.*expanded": "its graph rounds away the digits that it expects",
    r"^test_averagepool_3d_dil.*pad_is_1_ceil_mode_is_True": "counts what overhangs the padding",
    r"^test_(attention.*_fp16|dft|geglu_tanh)\w* AssertionError: Not equal to tol": "rounding",
    r"^test_geglu(_approximate_none|_float16)?(_expanded)? AssertionError: Not equal to tol": (
        "rounding"  # Where x is -4, the 1 + erf in torch's own GELU cancels.
    ),
    r"^test_dynamicquantizelinear_expanded .* difference among violations: 1 ": "rounding",
}


def names_a_missing_dtype(error, case, backend, lacking):
    """Tell whether an error is the library's, and names the backend and a dtype that it lacks."""
    if not isinstance(error, xt.ConversionError | xt.UnsupportedError):
        return False
    needed = dtypes_of(case) & lacking
    # A Fourier transform has real inputs and outputs, and is complex within.
    if "complex64" in lacking and case.model.graph.node[0].op_type in ("DFT", "STFT"):
        needed |= {"complex", "complex64"}
    words = set(re.findall(r"\w+", str(error)))
    return backend in words and not needed.isdisjoint(words)


def outcome_of(name, case, backend):
    """Return "passed", the reason for a known gap, or else the error."""
    lacking = set() if backend == "jax" else LACKS.get(backend, set())  # JAX runs with x64.
    substitutes = {dtype: SUBSTITUTES[dtype] for dtype in lacking & SUBSTITUTES.keys()}
    try:
        run_case(case, backend, substitutes=substitutes)
    except Exception as error:
        if names_a_missing_dtype(error, case, backend, lacking):
            return "refused for a dtype that the backend lacks"
        failure = " ".join(f"{name} {type(error).__name__}: {error}".split())
        reasons = (reason for pattern, reason in GAPS.items() if re.search(pattern, failure))
        return next(reasons, f"unexpected: {failure}")
    if output_dtypes_of(case) & lacking:
        return "right, in the dtype that stands in"
    return "passed"


def test_each_node_test_passes_or_has_a_known_reason(backend):
    cases = sorted(counted_cases().items())
    is_whole = backend == "numpy" or THOROUGH
    if not is_whole:
        cases = one_in(30, cases)
    with framework("jax").enable_x64(True) if backend == "jax" else nullcontext():
        outcomes = Counter(outcome_of(name, case, backend) for name, case in cases)
    print(f"{backend}, of {len(cases)}: {dict(outcomes)}")
    assert not [outcome for outcome in outcomes if outcome.startswith("unexpected")]
    assert outcomes["passed"] >= (FLOORS.get(backend, 1800) if is_whole else 0.85 * len(cases))
