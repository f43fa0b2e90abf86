"""What eager code raises for a value, it raises under `jit` and `vmap` too."""

import numpy as np
import pytest
from numpy.linalg import LinAlgError

import crosstensor as xt
from compilers import without_machine_code
from literals import floats, ints
from natives import DIFFERENTIABLE, check, framework, on, read

EYE, SINGULAR = np.eye(2, dtype="float32"), np.float32([[1, 2], [2, 4]])
SPOILT = np.float32([[1, 0], [0, np.nan]])
GOOD, BAD = np.int32([2, 0]), np.int32([0, 5])


def line():
    return floats(10, 20, 30)


def table():
    return xt.reshape(xt.arange(6, dtype="float32"), (2, 3))


def chosen(p):
    return xt.random.choice(xt.random.key(0), 2, (), p=p)


# Each function takes the good argument, and refuses the bad one.
MISTAKES = {
    "take": (lambda i: xt.take(line(), i), GOOD, BAD, IndexError),
    "take from the end": (lambda i: xt.take(line(), i), -GOOD - 1, -BAD, IndexError),
    "bytes as indices": (lambda i: xt.take(line(), i), *np.uint8([GOOD, BAD]), IndexError),
    "set_at": (lambda i: xt.set_at(line(), i, 1.0), GOOD, BAD, IndexError),
    "add_at": (lambda i: xt.add_at(table(), (..., i), 1.0), GOOD, BAD * 10**8, IndexError),
    "points": (lambda i: xt.getitem(table(), (ints(0, 1), i)), GOOD, BAD, IndexError),
    "along an axis": (
        lambda i: xt.take_along_axis(table(), xt.reshape(i, (2, 1))),
        GOOD,
        BAD,
        IndexError,
    ),
    "embedding": (lambda i: xt.nn.embedding(i, xt.eye(3)), GOOD, -GOOD, IndexError),
    "one_hot": (lambda i: xt.nn.one_hot(i, 3), GOOD, BAD, IndexError),
    "labels": (lambda i: xt.nn.cross_entropy(table(), i), np.int32([2, -100]), BAD, IndexError),
    "segments": (lambda i: xt.segment_sum(floats(1, 2), i, 3), GOOD, BAD, IndexError),
    "bincount": (lambda i: xt.bincount(i, length=3), BAD, -BAD, ValueError),
    "power": (lambda n: xt.pow(2, n), GOOD, -GOOD, ValueError),
    "quantile": (lambda q: xt.quantile(line(), q), *np.float32([0.5, 2]), ValueError),
    "chances": (chosen, *np.float32([[0, 1], [-1, 2]]), ValueError),
    "inv": (xt.linalg.inv, EYE, SINGULAR, LinAlgError),
    "solve": (lambda a: xt.linalg.solve(a, floats(1, np.nan)), EYE, SINGULAR, LinAlgError),
    "cholesky": (xt.linalg.cholesky, EYE, -EYE, LinAlgError),
    "svdvals": (xt.linalg.svdvals, EYE, SPOILT, LinAlgError),
    "triangle": (lambda a: xt.linalg.solve_triangular(a, floats(1, 1)), EYE, 1 - EYE, LinAlgError),
    "sqrtm": (xt.linalg.sqrtm, EYE, -EYE, LinAlgError),
}


@pytest.fixture
def quickly(backend):
    with without_machine_code(backend, "aot_eager"):
        yield


@pytest.mark.usefixtures("quickly")
@pytest.mark.parametrize(("function", "good", "bad", "error"), MISTAKES.values(), ids=MISTAKES)
def test_a_bad_value_raises_in_a_graph_that_has_run_well(backend, function, good, bad, error):
    compiled = xt.jit(function)
    with xt.use("numpy"):
        expected = function(np.asarray(good))
    for _ in range(2):
        found = read(compiled(xt.asarray(np.asarray(good))))
        np.testing.assert_allclose(found, expected, 1e-5, 1e-6)
        with pytest.raises(error):
            compiled(xt.asarray(np.asarray(bad)))


def picked(x, i):
    return xt.getitem(x, i)


def in_a_branch(x, i):
    return xt.cond(xt.not_equal(i, 7), picked, lambda x, i: xt.sum(x), x, i)


def in_a_while(x, i):
    """It would never end, if an index that is too great gave some element."""
    goes_on = lambda state: xt.less(state[1], 25)
    step = lambda state: (xt.add(state[0], 0), xt.multiply(picked(x, state[0]), xt.less(i, 3)))
    return xt.while_loop(goes_on, step, (i, xt.min(x)))[1]


def in_the_test_of_a_while(x, i):
    start = xt.subtract(i, 2)
    return picked(
        x, xt.while_loop(lambda j: xt.less(picked(x, j), 25), lambda j: xt.add(j, 1), start)
    )


def in_a_scan(x, i):
    return xt.scan(lambda _, j: (picked(x, j), None), xt.min(x), xt.stack([i, i]))[0]


def in_a_batch(x, i):
    return xt.max(xt.vmap(picked, (None, 0))(x, xt.stack([xt.zeros_like(i), i])))


def in_a_batch_of_branches(x, i):
    return xt.min(xt.vmap(in_a_branch, (None, 0))(x, xt.stack([xt.add(i, 5), i])))


def in_a_gradient(x, i):
    return xt.sum(xt.grad(lambda x: xt.divide(xt.square(picked(x, i)), 2))(x))


with_a_rule = xt.custom_vjp(picked)
with_a_rule.defvjp(lambda x, i: (picked(x, i), None), lambda _, g: (None, None))

NESTED = {
    each.__name__: each
    for each in (in_a_branch, in_a_while, in_the_test_of_a_while, in_a_scan, in_a_batch)
} | {"branches": in_a_batch_of_branches, "jit": xt.jit(picked), "rule": with_a_rule}


@pytest.mark.usefixtures("quickly")
@pytest.mark.parametrize("function", NESTED.values(), ids=NESTED)
def test_a_check_leaves_the_transforms_inside(backend, function):
    compiled = xt.jit(function)
    check(compiled(line(), xt.asarray(np.int32(2))), backend, 30)
    with pytest.raises(IndexError):
        compiled(line(), xt.asarray(np.int32(5)))


@on(*DIFFERENTIABLE)
@pytest.mark.usefixtures("quickly")
def test_a_check_leaves_a_gradient_inside_or_outside(backend):
    outside = lambda x, i: xt.multiply(xt.sum(xt.grad(xt.jit(picked))(x, i)), 30)
    for function in (xt.jit(in_a_gradient), outside):
        check(function(line(), xt.asarray(np.int32(2))), backend, 30)
        with pytest.raises(IndexError):
            read(function(line(), xt.asarray(np.int32(5))))


@pytest.mark.usefixtures("quickly")
def test_a_branch_that_is_not_taken_raises_nothing(backend):
    check(xt.jit(in_a_branch)(line(), xt.asarray(np.int32(7))), backend, 60)


@pytest.mark.usefixtures("quickly")
@pytest.mark.parametrize("function", [picked, xt.jit(picked)], ids=["plain", "compiled"])
def test_vmap_checks_in_eager_code(backend, function):
    mapped = xt.vmap(function, (None, 0))
    check(mapped(line(), ints(2, -3)), backend, [30, 10])
    for index in (3, -4):
        with pytest.raises(IndexError):
            read(mapped(line(), ints(0, index)))


@on("jax")
def test_a_singular_matrix_raises_while_it_is_differentiated(backend):
    with pytest.raises(LinAlgError):
        xt.grad(lambda a: xt.sum(xt.linalg.inv(a)))(xt.asarray(SINGULAR))


@on("jax")
def test_jaxs_own_transforms_work_inside(backend):
    jax = framework(backend)
    mapped = xt.jit(jax.vmap(jax.jit(picked), (None, 0)))
    check(mapped(line(), ints(2, 0)), backend, [30, 10])
    with pytest.raises(IndexError):
        xt.jit(jax.grad(picked))(line(), xt.asarray(np.int32(5)))


@on("tensorflow")
def test_tensorflows_own_branches_work_inside(backend):
    tf = framework(backend)
    compiled = xt.jit(lambda x, i: tf.cond(i > 0, lambda: picked(x, i), lambda: x[0]))
    check(compiled(line(), xt.asarray(np.int32(2))), backend, 30)
    with pytest.raises(IndexError):
        compiled(line(), xt.asarray(np.int32(5)))


@on("jax")
def test_a_graph_has_checking_nodes_only_where_it_checks(backend):
    jax = framework(backend)

    def plain(x, i):
        looped = xt.while_loop(lambda x: xt.sum(x) < 100, xt.exp, x)
        return xt.scan(lambda c, y: (xt.cond(i > 0, xt.sin, xt.cos, c + y), c), 0.0, looped)

    def size(compiled):
        text = str(jax.make_jaxpr(compiled)(line(), xt.asarray(np.int32(2))))
        return [text.count(name) for name in ("reduce_or", "reduce_min", " ge ", "i32[] = while")]

    assert size(xt.jit(plain)) == size(jax.jit(plain))
    assert size(xt.jit(picked, checks=False)) == size(jax.jit(xt.getitem)) != size(xt.jit(picked))


@on("jax", "torch")
@pytest.mark.usefixtures("quickly")
def test_checks_can_be_dropped(backend):
    unchecked = xt.jit(lambda i: xt.bincount(i, length=2), checks=False)
    if backend == "torch":
        pytest.importorskip("torch", "2.11", "older releases are not compiled")
    check(unchecked(ints(1, -1)), backend, [0, 1])


@on("torch", "paddle", "pytensor")
@pytest.mark.slow
def test_a_real_kernel_never_meets_a_bad_index(backend):
    def both(x, i):
        return xt.add_at(x, i, xt.take(x, i))

    compiled = xt.jit(both)
    for length in (20_000, 30_000):  # torch then compiles for any length.
        indices = np.arange(length)
        check(compiled(xt.ones(length), xt.asarray(indices)), backend, np.full(length, 2))
        indices[777] = 10**9
        with pytest.raises(IndexError):
            compiled(xt.ones(length), xt.asarray(indices))
