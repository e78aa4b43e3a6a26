"""fourier_sum, fourier_adjoint and FourierPlan. Streams and signals have their own files."""

import concurrent.futures
import copy
import gc
import re

import numpy as np
import pytest
from sides import FLOATING, Jax, Torch, random, run_python
from waves import assert_within, exact_adjoint, exact_sum, listed

from diatile import FourierPlan, Grid, fourier_adjoint, fourier_sum

METHODS = ["direct", "separable", "nufft"]

R = 5 * random((61, 2))
C = random((61,), "complex128")
S = random((37, 2))
U, V = np.linspace(-1, 1, 13), np.sort(random((9,)))


@pytest.mark.parametrize("method", ["auto", "direct", "nufft"])
@pytest.mark.parametrize("dim", [1, 2, 3])
def test_a_list_of_directions(side, dim, method):
    r, s, values = 2 * random((61, dim)), random((37, dim)), random((37,), "complex128")
    for tolerance in (1e-3, 1e-6, 1e-12):
        options = {"tolerance": tolerance, "method": method, **side.options}
        field = side.get(fourier_sum(*map(side.put, (r, C, s)), **options))
        assert field.dtype == np.complex128
        assert_within(field, exact_sum(r, C, s), C, tolerance)
        back = side.get(fourier_adjoint(*map(side.put, (r, values, s)), **options))
        assert_within(back, exact_adjoint(r, values, s), values, tolerance)


@pytest.mark.parametrize(
    ("dim", "method"), [(1, "direct"), (1, "nufft"), *((d, m) for d in (2, 3) for m in METHODS)]
)
def test_a_grid_with_several_vectors(side, dim, method):
    r, axes = 2 * random((61, dim)), (U, V, np.linspace(0.5, 1, 4))[:dim]
    s, shape = listed(*axes), tuple(map(len, axes))
    weights, values = random((2, 3, 61), "complex128"), random((2, len(s)), "complex128")
    grid = Grid(*map(side.put, axes))
    options = {"tolerance": 1e-9, "method": method, "return_method": True, **side.options}

    field, chosen = fourier_sum(side.put(r), side.put(weights), grid, **options)
    assert chosen == method
    assert_within(side.get(field), exact_sum(r, weights, s).reshape(2, 3, *shape), weights, 1e-9)
    back, chosen = fourier_adjoint(
        side.put(r), side.put(values.reshape(2, *shape)), grid, **options
    )
    assert chosen == method
    assert_within(side.get(back), exact_adjoint(r, values, s), values, 1e-9)


def test_a_uniform_line_gives_the_dirichlet_kernel(side):
    count, u = 100_001, np.arange(1, 300) / 2**20
    x = (np.arange(count) - count // 2) / 2
    arrays = (array.astype("float32") for array in (x, np.ones(count), u))
    field = side.get(fourier_sum(*map(side.put, arrays), **side.options))
    assert field.dtype == np.complex64
    assert_within(field, np.sin(count * np.pi * u / 2) / np.sin(np.pi * u / 2), np.ones(count))


def test_the_choice_follows_the_size_and_the_memory_limit():
    assert fourier_sum(R, C, S, return_method=True)[1] == "direct"
    r, c, s = 20 * random((30_000,)), np.ones(30_000), random((10_000,))
    assert fourier_sum(r, c, s, threads=1, return_method=True)[1] == "nufft"
    assert FourierPlan(r, s, threads=1).method == "nufft"
    for limit in (0, 100):
        assert FourierPlan(r, s, threads=1, memory_limit=limit).method == "direct"
        with pytest.raises(MemoryError, match="the nufft method needs"):
            fourier_sum(r, c, s, method="nufft", memory_limit=limit)


@pytest.mark.parametrize(
    ("coordinates", "weights", "options", "result"),
    [
        ("float32", "float32", {}, "complex64"),
        ("float32", "complex64", {"tolerance": 2.4e-7}, "complex64"),
        ("float32", "complex64", {"tolerance": 1e-12}, "complex128"),
        ("float32", "float32", {"dtype": complex}, "complex128"),
        ("float32", "float64", {}, "complex128"),
        ("float64", "complex64", {}, "complex128"),
        ("float64", "complex128", {"dtype": np.complex64}, "complex64"),
        ("float16", "bool", {}, "complex64"),
        ("int32", "int8", {}, "complex128"),
    ],
)
def test_types(side, coordinates, weights, options, result):
    r, c, s = 9 * random((61, 2), coordinates), random((61,), weights), random((37, 2), "float32")
    field = side.get(fourier_sum(*map(side.put, (r, c, s)), **options, **side.options))
    assert field.dtype == result
    assert_within(field, exact_sum(r, c, s), c, options.get("tolerance", 1e-6))


def test_coordinates_are_not_rounded_for_a_single_precision_result(side):
    r = 1e3 * R + 4e6
    field = fourier_sum(*map(side.put, (r, C, S)), dtype="complex64", **side.options)
    assert_within(side.get(field), exact_sum(r, C, S), C)


def test_lists_join_the_other_arrays(side):
    field = fourier_sum([0, 0.25], side.put([1.0, 2.0]), Grid(range(3)), **side.options)
    assert_within(side.get(field), np.array([3, 1 + 2j, -1]), [1, 2])


def test_libraries_mix():
    torch, jax = Torch(), Jax()
    field = fourier_sum(R, torch.put(C), Grid(jax.put(U), V), dtype=torch.torch.complex64)
    assert_within(torch.get(field), exact_sum(R, C, listed(U, V)).reshape(13, 9), C)
    field = fourier_sum(R, torch.put(C).conj(), S)
    assert_within(torch.get(field), exact_sum(R, C.conj(), S), C)


def test_jax_without_float64():
    Jax()
    printed = run_python(
        """
        import diatile, jax.numpy as jnp, numpy as np
        arrays = np.array([1e8 + 0.5]), jnp.ones(1), np.ones(1)
        field = diatile.fourier_sum(*arrays)
        print(field.dtype, round(field.real.item(), 5))
        for options in ({"tolerance": 1e-9}, {"dtype": complex}):
            try:
                diatile.fourier_sum(*arrays, **options)
            except (TypeError, ValueError) as error:
                print("jax_enable_x64" in str(error))
        """,
        JAX_PLATFORMS="cpu",
        JAX_ENABLE_X64="0",
    )
    assert printed.split() == ["complex64", "-1.0", "True", "True"]


@pytest.mark.parametrize("method", METHODS)
def test_strides_and_out(mutable, method):
    weights = random((61, 3), "complex128")
    r, c = mutable.put(R.T).T, mutable.put(weights).T
    grid = Grid(mutable.put(U.repeat(2))[::2], mutable.put(V))
    whole = mutable.put(np.full((3, 13, 18), 7, "complex64"))
    out = whole[..., ::2]
    assert fourier_sum(r, c, grid, method=method, out=out, **mutable.options) is out
    expected = exact_sum(R, weights.T, listed(U, V)).reshape(3, 13, 9)
    assert_within(mutable.get(whole)[..., ::2], expected, weights.T)
    assert np.all(mutable.get(whole)[..., 1::2] == 7)


@pytest.mark.parametrize("method", ["auto", *METHODS])
def test_empty_arrays(side, method):
    def run(function, r, c, u):
        grid = Grid(side.put(u), side.put(V))
        return side.get(function(side.put(r), side.put(c), grid, method=method, **side.options))

    assert np.array_equal(run(fourier_sum, R[:0], C[:0], U), np.zeros((13, 9)))
    assert run(fourier_sum, R, C, U[:0]).shape == (0, 9)
    assert run(fourier_sum, R, np.ones((0, 61)), U).shape == (0, 13, 9)
    assert np.array_equal(run(fourier_adjoint, R, np.ones((0, 9)), U[:0]), np.zeros(61))


@pytest.mark.parametrize("method", METHODS)
def test_a_nan_weight_spoils_only_its_own_sum(side, method):
    weights = np.stack([C, C])
    weights[0, 5] = np.nan
    grid = Grid(side.put(U), side.put(V))
    field = side.get(
        fourier_sum(side.put(R), side.put(weights), grid, method=method, **side.options)
    )
    assert np.isnan(field[0]).all()
    assert_within(field[1].ravel(), exact_sum(R, C, listed(U, V)), C)


def test_coordinates_that_are_not_finite_are_named(side):
    r, s = R.copy(), S.copy()
    r[40, 1], s[3, 0] = np.nan, -np.inf
    with pytest.raises(ValueError, match=r"fourier_sum: positions\[40, 1\] is NaN"):
        fourier_sum(*map(side.put, (r, C, S)), **side.options)
    with pytest.raises(ValueError, match=r"FourierPlan: directions\[3, 0\] is -inf"):
        FourierPlan(side.put(R), side.put(s), **side.options)


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("dtype", ["complex64", "complex128"])
def test_a_plan_outlives_its_arrays_and_takes_any_weights(side, method, dtype):
    r, u, v = map(side.put, (R, U, V))
    plan = FourierPlan(r, Grid(u, v), method=method, dtype=dtype, **side.options)
    if side.is_mutable:
        r[...] = u[...] = v[...] = 0
    del r, u, v
    gc.collect()
    assert (plan.method, plan.dtype) == (method, dtype)
    assert plan.description.startswith(method)
    assert f"61 positions, 13 x 9 directions, tolerance 1e-06, {method}" in repr(plan)

    s = listed(U, V)
    for count, kind in enumerate([*FLOATING, "int16"], 1):
        weights, values = random((count, 61), kind), random((117,), kind)
        field = side.get(plan.sum(side.put(weights)))
        assert field.dtype == dtype
        assert_within(field, exact_sum(R, weights, s).reshape(count, 13, 9), weights)
        back = side.get(plan.adjoint(side.put(values.reshape(13, 9))))
        assert_within(back, exact_adjoint(R, values, s), values)


def test_a_plan_takes_host_arrays_wherever_it_is(side):
    plan = FourierPlan(side.put(R), side.put(S), **side.options)
    assert plan.device == ("cuda:0" if "cu" in side.name else "cpu")
    out = np.empty(37, complex)
    assert plan.sum(C.tolist(), out=out) is out
    assert_within(out, exact_sum(R, C, S), C)


def test_a_plan_of_single_precision_widens_for_its_tolerance():
    r, s = R.astype("float32"), S.astype("float32")
    assert FourierPlan(r, s).dtype == np.complex64
    assert_within(FourierPlan(r, s, 1e-12).sum(C), exact_sum(r, C, s), C, 1e-12)


def test_threads_share_a_plan(side):
    plan = FourierPlan(side.put(R), side.put(S), method="nufft", **side.options)

    def work(seed):
        weights = random((61,), "complex128", seed)
        expected = exact_sum(R, weights, S)
        for _ in range(10):
            assert_within(side.get(plan.sum(side.put(weights))), expected, weights)

    with concurrent.futures.ThreadPoolExecutor(4) as pool:
        list(pool.map(work, range(8)))


SINGLE = np.empty(37, "complex64")

VALUE_ERRORS = {
    "its shape is (2, 61); transpose it": lambda: fourier_sum(R.T, C, S),
    "pass the axes of a grid as Grid(u, v)": lambda: fourier_sum(R, C, (U, U)),
    "for each point, but its shape is (5, 4)": lambda: fourier_sum(np.ones((5, 4)), C, S),
    "for each point, but its shape is ()": lambda: fourier_sum(R[:, 0], C, 0.5),
    "positions are 2-D, but directions are 1-D": lambda: fourier_sum(R, C, U),
    "for one direction, pass a list of one": lambda: fourier_sum(R, C, S[0]),
    "positions are 2-D, but the grid is 1-D": lambda: fourier_sum(R, C, Grid(U)),
    "the grid's u must be a vector": lambda: fourier_sum(R, C, Grid(*np.meshgrid(U, V))),
    "Grid: it takes 1 to 3 vectors, but got 4": lambda: Grid(U, U, U, U),
    "weights has the shape (60,), but must end in (61,)": lambda: fourier_sum(R, C[1:], S),
    "must end in (13, 9), one for each direction": lambda: fourier_adjoint(R, C, Grid(U, V)),
    "FourierPlan.sum: weights has the shape (37,)": lambda: FourierPlan(R, S).sum(S[:, 0]),
    "has 7 batch axes": lambda: fourier_sum(R, C.reshape(7 * (1,) + (61,)), Grid(U, V)),
    "out has the shape (37,), but must have (36,)": lambda: fourier_sum(R, C, S[1:], out=SINGLE),
    "out overlaps weights": lambda: fourier_sum(R, C, R, out=C),
    "tolerance is 0, but must be at least 1e-13": lambda: fourier_sum(R, C, S, 0),
    "tolerance is 1e-15, but": lambda: FourierPlan(R, S, 1e-15),
    "tolerance is 1, but": lambda: fourier_sum(R, C, S, 1),
    "tolerance is nan": lambda: fourier_sum(R, C, S, np.nan),
    'only 2.4e-07; pass dtype="complex128"': lambda: fourier_sum(R, C, S, 1e-9, dtype="complex64"),
    "pass an out of complex128": lambda: fourier_sum(R, C, S, 1e-9, out=SINGLE),
    "method is 'fft', but must be": lambda: fourier_sum(R, C, S, method="fft"),
    "the separable method cannot": lambda: fourier_sum(R, C, S, method="separable"),
    "memory_limit is -1": lambda: fourier_sum(R, C, S, memory_limit=-1),
    "are the positions in wavelengths?": lambda: fourier_sum(1e14 * R, C, S),
}

TYPE_ERRORS = {
    "positions is complex128, but coordinates must be real": lambda: fourier_sum(R + 0j, C, S),
    "weights must be an array or a list": lambda: fourier_sum(R, None, S),
    "tolerance must be": lambda: fourier_sum(R, C, S, "1e-6"),
    "method must be": lambda: fourier_sum(R, C, S, method=None),
    "dtype is 'float32', but must be": lambda: fourier_sum(R, C, S, dtype=np.float32),
    "out is float64, but must be complex64 or": lambda: fourier_sum(R, C, S, out=np.empty(37)),
    "out is complex64, but must be complex128": lambda: FourierPlan(R, S).sum(C, out=SINGLE),
    "cannot be pickled or copied": lambda: copy.copy(FourierPlan(R, S)),
}


@pytest.mark.parametrize("message", VALUE_ERRORS | TYPE_ERRORS)
def test_bad_arguments(message):
    kind = ValueError if message in VALUE_ERRORS else TypeError
    with pytest.raises(kind, match=re.escape(message)):
        (VALUE_ERRORS | TYPE_ERRORS)[message]()
