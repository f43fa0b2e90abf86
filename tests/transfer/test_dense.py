"""Dense tensors between backends: values, memory, and what must be refused."""

import gc
import weakref

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra import numpy as hnp

import crosstensor as xt
from crosstensor._runtime.registry import adapter_named
from crosstensor._transfer.dense import hand_over
from crosstensor._transfer.narrowing import fits_on_device
from layouts import LAYOUTS, laid_out, transfer_outcome
from natives import (
    BACKENDS,
    COMPLEX,
    MUTABLE,
    check,
    framework,
    held,
    in_fresh_process,
    make,
    on,
    overwrite,
    read,
)


def test_every_dtype_and_layout_crosses_exactly(source, target):
    for dtype in held(source):
        for layout in LAYOUTS:
            print(dtype, layout)
            outcome = transfer_outcome(source, target, dtype, layout)
            if outcome is not None:
                assert (outcome == "refused") == (target == "mxnet" and dtype in COMPLEX)
            assert outcome in (dtype, None) or dtype not in held(target)


@settings(max_examples=10)
@given(data=st.data())
def test_a_round_trip_changes_nothing(source, target, data):
    dtype = data.draw(st.sampled_from([d for d in held(source, held(target)) if d != "bfloat16"]))
    array = data.draw(hnp.arrays(dtype, hnp.array_shapes(min_dims=0, min_side=0, max_side=3)))
    back = xt.to(xt.to(make(source, array), target), source)
    check(back, source, array, dtype)
    assert read(back).tobytes() == array.tobytes()


SHARE_WRITES = {"numpy", "torch", "paddle"}


@settings(max_examples=12)
@given(
    copy=st.sampled_from([None, True]),
    size=st.sampled_from([1, 3, 64, 5000]),
    dtype=st.sampled_from(["float32", "uint8", "int32"]),
)
def test_a_write_shows_only_between_frameworks_that_share(source, target, copy, size, dtype):
    shares = copy is None and (source == target or {source, target} <= SHARE_WRITES)
    for written in (0, 1):
        x = laid_out(source, np.ones(size, dtype), "contiguous")
        pair = x, xt.to(x, target, copy=copy)
        is_locked = isinstance(pair[written], np.ndarray) and not pair[written].flags.writeable
        if is_locked:
            assert source not in MUTABLE
            assert copy is None
        elif (source, target)[written] in MUTABLE:
            overwrite(pair[written], 7)
            check(pair[1 - written], (target, source)[written], np.full(size, 7 if shares else 1))


def test_copy_false_shares_or_raises(source, target):
    x = laid_out(source, np.ones(64, "float32"), "contiguous")
    immutable_to_writable = source not in MUTABLE and target in ("torch", "paddle")
    if source != target and ("mxnet" in (source, target) or immutable_to_writable):
        with pytest.raises(xt.ConversionError, match="copy=False"):
            xt.to(x, target, copy=False)
        return
    y = xt.to(x, target, copy=False)
    assert y is x or np.shares_memory(xt.to(x, "numpy"), xt.to(y, "numpy"))


@pytest.mark.parametrize("target", ["torch", "jax", "tensorflow", "paddle"])
def test_copy_false_refuses_a_layout_or_dtype_that_needs_one(target):
    for array in (np.arange(64, dtype="float32")[::-1], np.ones(64, ">f4")):
        with pytest.raises(xt.ConversionError, match="copy=False"):
            xt.to(array, target, copy=False)


def test_shared_memory_outlives_its_source(source, target):
    y = xt.to(make(source, np.arange(100_000), "float32"), target)
    gc.collect()
    litter = [make(source, np.zeros(100_000), "float32") for _ in range(4)]
    check(y, target, np.arange(100_000))
    check(litter[0], source, np.zeros(100_000))


@on(*BACKENDS[1:])
def test_a_round_trip_keeps_nothing_alive(backend):
    array = np.ones(1000, "float32")
    reference = weakref.ref(array)
    xt.to(xt.to(array, backend), "numpy")
    del array
    gc.collect()
    assert reference() is None


def test_the_other_byte_order_crosses(target):
    for dtype in (">f4", ">i4", ">f2"):
        assert read(xt.to(np.array([1, 2], dtype), target)).tolist() == [1, 2]
    assert read(xt.to(np.array([1, 2], np.longlong), target)).tolist() == [1, 2]


def test_a_field_of_a_record_array_crosses(target):
    records = np.array([(1, 2.5), (3, 4.5)], [("a", "u1"), ("b", "f4")])
    check(xt.to(records["b"], target), target, [2.5, 4.5], "float32")


@pytest.mark.parametrize(
    ("target", "value", "dtype", "message"),
    [
        ("jax", 2**33 + 5, "int64", "jax_enable_x64"),
        ("jax", -(2**31) - 1, "int64", "jax_enable_x64"),
        ("jax", 2**32, "uint64", "jax_enable_x64"),
        ("jax", 1e300, "float64", "jax_enable_x64"),
        ("jax", 1e300j, "complex128", "jax_enable_x64"),
        ("paddle", 2**63, "uint64", "do not fit int64"),
        ("mxnet", 2**63, "uint64", "do not fit int64"),
    ],
)
def test_a_value_that_narrowing_would_change_is_refused(target, value, dtype, message):
    with pytest.raises(xt.ConversionError, match=message):
        xt.to(np.array([1, value], dtype), target)


@on("jax")
def test_floats_may_round_and_need_not_be_finite(backend):
    values = [0.1, np.nan, np.inf, -np.inf, 1e-300]
    check(xt.to(np.array(values), "jax"), "jax", np.array(values, "float32"), "float32")


@on("numpy", "torch", "paddle")
def test_narrowing_can_be_checked_without_bringing_values_to_the_host(backend):
    for values, dtype, narrow, fits in [
        ([1, -(2**31)], "int64", xt.int32, True),
        ([1, 2**31], "int64", xt.int32, False),
        ([0.1, np.inf, np.nan], "float64", xt.float32, True),
        ([0.1, np.inf, 1e300], "float64", xt.float32, False),
    ]:
        with np.errstate(invalid="ignore"):
            assert (
                fits_on_device(adapter_named(backend), make(backend, values, dtype), narrow) is fits
            )


@pytest.mark.parametrize("source", BACKENDS[1:6])
@pytest.mark.parametrize("target", BACKENDS[1:6])
def test_the_dlpack_route_of_a_gpu_also_works_on_the_cpu(source, target):
    values = np.arange(24).reshape(4, 6) % 2
    for dtype in held(source, held(target)) if source != target else ():
        for layout in LAYOUTS:
            x = laid_out(source, values.astype(getattr(xt, dtype).dtype), layout)
            if x is not None:
                print(dtype, layout)
                expected = read(x)
                y = hand_over(
                    adapter_named(source), x, adapter_named(target), getattr(xt, dtype), None
                )
                check(xt.reshape(y, expected.shape, copy=True), target, expected, dtype)
    x = make(source, np.ones(64), "float32")
    y = hand_over(adapter_named(source), x, adapter_named(target), xt.float32, None)
    if (source in MUTABLE) != (target in MUTABLE):
        written, other = (x, y) if source in MUTABLE else (y, x)
        overwrite(written, 7)
        assert read(other).max() == 1


@pytest.mark.needs("torch")
def test_packed_uploads_keep_values_apart():
    from crosstensor_adapters.torch.uploads import upload

    arrays = [
        laid_out("numpy", np.arange(24).reshape(4, 6).astype(getattr(xt, dtype).dtype), layout)
        for dtype in held("torch")
        for layout in LAYOUTS
    ]
    arrays.insert(9, np.ones(2**23, "float32"))
    tensors = upload(arrays, framework("torch").device("cpu"))
    for array, tensor in zip(arrays, tensors, strict=True):
        check(tensor, "torch", array, array.dtype.name)
    addresses = [tensor.untyped_storage().data_ptr() for tensor in tensors if tensor.numel()]
    assert len(set(addresses)) == len(addresses)


@pytest.mark.needs("torch", "jax", "tensorflow", "paddle")
def test_hand_overs_that_kill_a_process_natively(tmp_path):
    in_fresh_process(f"""
        import numpy as np, tensorflow as tf, torch, crosstensor as xt

        assert xt.to(np.arange(3)[::-1], "torch").tolist() == [2, 1, 0]
        for offset in range(1, 17):
            misaligned = np.ones(2048, "float32")[offset:]
            assert tf.reduce_sum(xt.to(misaligned, "tf") * 2) == 2 * len(misaligned)

        np.save({str(tmp_path / "a.npy")!r}, np.ones(4096))
        for backend in ("torch", "paddle"):
            xt.to(np.load({str(tmp_path / "a.npy")!r}, mmap_mode="r"), backend).fill_(7)
        assert np.load({str(tmp_path / "a.npy")!r}).max() == 1

        xt.to(tf.constant(7.0), "torch").fill_(0)
        assert tf.constant(7.0) == 7

        try:
            xt.to(tf.constant(["a"]), "torch")
        except xt.ConversionError:
            pass
        else:
            raise AssertionError("strings crossed")

        for dtype in (torch.float32, torch.bfloat16):
            tensor = torch.ones(1000, dtype=dtype)
            view = xt.to(tensor, "numpy")
            try:
                tensor.resize_(10**6)
            except RuntimeError:
                pass
            litter = [torch.zeros(1000, dtype=dtype) for _ in range(100)]
            assert view.min() == 1
    """)


@on("jax", "tensorflow")
def test_a_write_right_after_the_move_changes_nothing(backend):
    busy = make(backend, np.ones((500, 500)), "float32")
    for copy in (None, True):
        array = laid_out("numpy", np.ones(2**20, "float32"), "contiguous")
        queued = busy @ busy
        x = xt.to(array, backend, copy=copy)
        array[:] = 7
        assert read(x).max() == 1
        assert read(queued).max() == 500


@pytest.mark.needs("torch")
def test_torch_flags_cross_as_values(target):
    torch = framework("torch")
    check(xt.to(torch.ones(2, requires_grad=True) * 2, target), target, [2, 2])
    check(xt.to(torch.tensor([1j]).conj().imag, target), target, [-1])
    if target != "mxnet":
        check(xt.to(torch.tensor([1j]).conj(), target), target, [-1j])
    if target != "torch":
        check(xt.to(torch.ones(2).to_mkldnn(), target), target, [1, 1])


@pytest.mark.needs("tensorflow")
def test_a_later_assignment_to_a_variable_changes_nothing(target):
    variable = framework("tensorflow").Variable(np.ones((64, 2), "float32"))
    x = xt.to(variable, target, copy=True if target == "tensorflow" else None)
    variable.assign_add(variable)
    variable.scatter_nd_update([[0, 0]], [5.0])
    check(x, target, np.ones((64, 2)))


@pytest.mark.needs("pytensor")
def test_a_shared_variable_crosses_as_its_present_value(target):
    shared = framework("pytensor").shared(np.ones(64, "float32"))
    x = xt.to(xt.to(shared + shared, "numpy"), target), xt.to(xt.to(shared, "numpy"), target)
    shared.get_value(borrow=True)[:] = 7
    check(x[0], target, np.full(64, 2))
    check(x[1], target, np.ones(64))


@pytest.mark.needs("paddle")
def test_a_paddle_tensor_that_wants_a_gradient_crosses(target):
    x = make("paddle", [1, 2], "float32")
    x.stop_gradient = False
    check(xt.to(x * 2, target), target, [2, 4])
    assert not x.stop_gradient


class WithUnit(np.ndarray):
    def __array_finalize__(self, source):
        self.unit = "metre"


def meaningful(source):
    """Tensors that are more than a buffer of numbers."""
    module = framework(source)
    if source == "numpy":
        yield np.ma.array([1.0, 2.0], mask=[0, 1])
        yield np.ones(2).view(WithUnit)
        yield np.ma.array(np.ones(2).view(WithUnit))
        yield from (np.array(["a"]), np.array([None]), np.array([1], "m8[s]"), np.zeros(1, "f4,f4"))
        yield np.ones(1, np.longdouble)
    if source == "torch":
        ones = module.ones(2)
        yield module.quantize_per_tensor(ones, 0.1, 3, module.quint8)
        yield module.nested.nested_tensor([ones, ones[:1]], layout=module.jagged)
        yield module.nested.nested_tensor([ones, ones[:1]])
        yield module.masked.masked_tensor(ones, ones > 0)
        yield ones.to("meta")
        yield ones.to(module.float8_e4m3fn)
    if source == "jax":
        yield module.random.key(0)
    if source == "tensorflow":
        yield module.ragged.constant([[1], [2, 3]])
        yield module.constant(["a"])
        yield module.quantization.quantize([1.0], 0, 1, module.quint8).output
    if source == "pytensor":
        yield module.tensor.vector() + 1


@pytest.mark.needs("torch")
@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("source", ["numpy", "torch", "jax", "tensorflow", "pytensor"])
def test_what_cannot_cross_with_its_meaning_is_refused(source):
    for x in meaningful(source):
        print(type(x), x.dtype)
        with pytest.raises(xt.ConversionError, match="; "):
            xt.to(x, "torch" if source == "numpy" else "numpy")


def test_array_subclasses_that_are_only_values_cross(target, tmp_path):
    mapped = np.memmap(tmp_path / "a", "float32", "w+", shape=(2,))
    for x in (
        mapped,
        np.ma.array(np.zeros(2, "float32")),
        mapped.view(type("Mine", (np.ndarray,), {})),
    ):
        assert read(xt.to(x, target)).tolist() == [0, 0]


@on("jax", "tensorflow", "torch")
def test_a_tracer_cannot_change_backend(backend):
    module = framework(backend)
    trace = module.function if backend == "tensorflow" else module.vmap
    with pytest.raises(xt.ConversionError, match="no values yet"):
        trace(lambda x: xt.to(x, "numpy"))(make(backend, [[1.0]], "float32"))


@pytest.mark.needs("pytensor")
def test_a_graph_with_a_lazy_op_is_evaluated():
    branch = framework("pytensor").ifelse(*[make("pytensor", value) for value in (1, [2.0], [3.0])])
    check(xt.to(branch, "numpy"), "numpy", [2])


@pytest.mark.needs("mxnet")
def test_large_arrays_that_mxnet_takes_over_survive_queued_work_and_exit():
    in_fresh_process("""
        import numpy as np, crosstensor as xt

        for dtype in ("uint8", "int8", "float16", "int64", "float32"):
            array = np.ones(2**22, dtype)
            sums = [xt.to(array, "mxnet") * 2 for _ in range(8)]
            written = xt.to(array, "mxnet")
            written[:] = 7
            assert sums[-1].asnumpy().min() == 2 and written.asnumpy().min() == 7
            assert array.max() == 1 and written.dtype == array.dtype
        queued = [xt.to(array, "mxnet").exp().exp() for _ in range(8)]
    """)


@on("mxnet")
def test_what_mkldnn_has_left_in_a_layout_of_its_own_can_be_read_and_used(backend):
    images, weight = (
        make(backend, np.ones((1, 16, 4, 4)), "float32"),
        make(backend, np.ones((16, 16, 3, 3)), "float32"),
    )
    result = xt.nn.conv2d(images, weight)
    np.testing.assert_array_equal(xt.to(result, "numpy"), np.full((1, 16, 2, 2), 144))
    assert xt.to(xt.nn.conv_transpose2d(result, weight), "numpy")[0, 0, 0, 0] == 144 * 16
