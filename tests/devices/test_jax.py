"""JAX's default device, shardings and modes, on four host devices."""

import re
import textwrap

import pytest

import crosstensor as xt
from natives import check, framework, in_fresh_process

pytestmark = pytest.mark.needs("jax")

PRELUDE = """
import jax, jax.numpy as jnp, numpy as np, crosstensor as xt
from jax.sharding import AxisType, Mesh, NamedSharding, PartitionSpec as P
first, second, *others = jax.devices()
"""


def on_four_devices(code):
    flags = "--xla_force_host_platform_device_count=4"
    in_fresh_process(PRELUDE + textwrap.dedent(code), XLA_FLAGS=flags)


@pytest.mark.slow
def test_a_host_array_follows_the_default_device_and_stays_free_to_move():
    on_four_devices("""
        host = np.ones(3, "float32")
        with jax.default_device(second):
            for x in (xt.to(host, "jax"), xt.to([host], "jax")[0], xt.add(jnp.ones(3), host)):
                assert (x.devices(), x.committed) == ({second}, False)
        assert xt.to(host, "jax").devices() == {first}
        pinned = xt.to(host, "jax", "cpu:2")
        assert xt.tril(xt.stack([pinned, host])).devices() == xt.ones_like(pinned).devices()
        assert (xt.device(pinned), xt.device(xt.to(pinned, "cpu"))) == ("cpu:2", "cpu")
        (outcome,) = xt.testing.conformance("jax", "linspace", device="cpu:3")
        assert outcome.status == "passed", outcome
    """)


@pytest.mark.slow
def test_a_sharding_is_kept_as_jax_numpy_keeps_it():
    on_four_devices("""
        def same(ours, theirs):
            np.testing.assert_allclose(ours, theirs)
            assert ours.sharding.is_equivalent_to(theirs.sharding, ours.ndim), ours.sharding

        host = np.arange(8, dtype="float32")
        for kind in (AxisType.Auto, AxisType.Explicit):
            mesh = Mesh(np.array(jax.devices()[::-1]), ("rows",), axis_types=(kind,))
            x = jax.device_put(host, NamedSharding(mesh, P("rows")))
            same(xt.ones_like(x), jnp.ones_like(x))
            same(xt.ones_like(x, dtype="int8"), jnp.ones_like(x, "int8"))
            same(xt.add(x, host), x + host)
            with jax.set_mesh(mesh):
                square = lambda x: xt.sum(xt.square(x))
                same(xt.grad(square)(x), jax.grad(square)(x))
                same(jax.jit(xt.grad(square))(x), jax.jit(jax.grad(square))(x))
                rows = P("rows")
                each = lambda f: jax.shard_map(f, mesh=mesh, in_specs=rows, out_specs=rows)
                same(each(xt.grad(square))(x), each(jax.grad(square))(x))
    """)


@pytest.mark.slow
def test_an_extreme_keeps_a_nan_of_any_shard():
    on_four_devices("""
        mesh = Mesh(np.array(jax.devices()).reshape(2, 2), ("rows", "columns"))
        sharded = lambda x, *spec: jax.device_put(x, NamedSharding(mesh, P(*spec)))
        host = np.ones((4, 4), "float32")
        host[1, 2] = np.nan
        ids = np.int32([0, 0, 0, 1])

        for compiled in (lambda f: f, xt.jit, jax.jit):
            for extreme in (xt.max, xt.min):
                assert np.isnan(compiled(extreme)(sharded(host, "rows", "columns")))
            for extreme in (xt.segment_max, xt.segment_min):
                found = compiled(lambda x, ids: extreme(x, ids, 2))(
                    sharded(host, "rows", "columns"), sharded(ids, "rows")
                )
                np.testing.assert_array_equal(found, [[1, 1, np.nan, 1], [1, 1, 1, 1]])
    """)


@pytest.mark.slow
def test_a_convolution_and_its_gradients_count_each_replica_once():
    on_four_devices("""
        from functools import partial

        signal = np.arange(32, dtype="float32").reshape(2, 2, 8)
        grid = np.array(jax.devices()).reshape(2, 2)
        along_time = P(None, None, "shards")

        def check(layer, groups, kind, of_signal, of_weight):
            layer = partial(layer, groups=groups)
            weight = np.arange(8 // groups, dtype="float32").reshape(2, -1, 2)
            mesh = Mesh(grid, ("shards", "replicas"), axis_types=(AxisType.Auto, kind))
            placed = jax.device_put(
                (signal, weight), (NamedSharding(mesh, of_signal), NamedSharding(mesh, of_weight))
            )
            for called in (layer, xt.jit(layer), jax.jit(layer)):
                np.testing.assert_array_equal(called(*placed), layer(signal, weight))
            gradients = jax.jit(jax.grad(lambda x, w: xt.sum(xt.square(layer(x, w))), (0, 1)))
            for sharded, whole in zip(gradients(*placed), gradients(signal, weight), strict=True):
                np.testing.assert_array_equal(sharded, whole)

        for layer in (xt.nn.conv1d, xt.nn.conv_transpose1d):
            for kind in (AxisType.Auto, AxisType.Explicit):
                check(layer, 1, kind, along_time, along_time)
                check(layer, 1, kind, along_time, P())
                check(layer, 2, kind, P("shards"), P())
    """)


def test_a_layer_broadcasts_its_bias_where_rank_promotion_raises():
    with xt.use("jax"), framework("jax").numpy_rank_promotion("raise"):
        check(xt.nn.linear(xt.ones((2, 3)), xt.ones((1, 3)), xt.ones(1)), "jax", [[4], [4]])


def program_for_cuda(function, *shapes):
    jax = framework("jax")
    operands = [jax.ShapeDtypeStruct(shape, "float32") for shape in shapes]
    return jax.jit(function).trace(*operands).lower(lowering_platforms=("cuda",)).as_text()


@pytest.mark.parametrize(
    ("function", "shape"),
    [
        (xt.matmul, (2, 2)),
        (xt.nn.linear, (2, 2)),
        (lambda a, b: xt.einsum("ij,kj", a, b), (2, 2)),
        (xt.nn.conv2d, (2, 2, 3, 3)),
    ],
)
def test_a_product_on_a_gpu_has_all_its_digits_unless_the_user_chooses(function, shape):
    assert "HIGHEST" in program_for_cuda(function, shape, shape)
    with framework("jax").default_matmul_precision("tensorfloat32"):
        assert "HIGHEST" not in program_for_cuda(function, shape, shape)


def test_a_quotient_on_a_gpu_is_rounded_from_doubles():
    assert re.search(r"divide.*f64", program_for_cuda(xt.divide, (3,), ()))
