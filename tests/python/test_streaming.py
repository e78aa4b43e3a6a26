"""Work in slabs. Small whole numbers make NumPy's results exact, whatever the order of the sums."""

import itertools
from fractions import Fraction

import numpy as np
import pytest
from sides import FLOATING

import diatile

# It holds a few tiles of 16 or 32 rows, so every axis is cut.
TINY = 120_000


def whole(generator, shape, dtype):
    parts = generator.integers(-4, 5, (2, *shape))
    array = np.array(parts[0] + 1j * parts[1] if "complex" in dtype else parts[0], dtype)
    way = generator.integers(4)
    if way == 1:
        return np.asfortranarray(array)
    if way == 2:
        return np.repeat(array, 2, axis=-1)[..., ::2]
    return np.ascontiguousarray(array[::-1])[::-1] if way == 3 else array


@pytest.mark.parametrize("dtype", FLOATING)
@pytest.mark.parametrize("triangle", ["both", "lower", "upper"])
def test_adb_of_any_shape_and_layout(dtype, triangle, device):
    generator = np.random.default_rng(1)
    shapes = [(150, 131, 200), (1, 300, 77), (300, 3, 5), (70, 70, 0), (0, 5, 5), (40, 190, 1)]
    for (m, n, k), batch, beta in itertools.product(shapes, [(), (2, 3)], [0, 2]):
        a, b = whole(generator, (*batch, m, k), dtype), whole(generator, (*batch[1:], k, n), dtype)
        d, out = whole(generator, (k,), dtype), whole(generator, (*batch, m, n), dtype)
        rows, columns = np.indices((m, n))
        kept = {"both": rows < 0, "lower": rows < columns, "upper": rows > columns}[triangle]
        wanted = np.where(kept, out, 3 * (a * d) @ b + beta * out)
        if beta == 0:
            out[..., ~kept] = np.nan
        options = {"alpha": 3, "beta": beta, "triangle": triangle, "device": device}
        diatile.adb(a, d, b, out=out, memory_limit=TINY, **options)
        np.testing.assert_array_equal(out, wanted)


@pytest.mark.parametrize("dtype", FLOATING)
@pytest.mark.parametrize("conjugate", [True, False])
def test_gram_of_any_shape_and_layout(dtype, conjugate, device):
    generator = np.random.default_rng(2)
    for shape in [(20_001, 3), (300, 150), (5, 200), (0, 90), (3, 400, 20)]:
        x, d = whole(generator, shape, dtype), whole(generator, shape[:-1], dtype).real
        left = np.swapaxes(x.conj() if conjugate else x, -1, -2)
        product = (left * d[..., None, :]) @ x
        out = np.where(np.tri(shape[-1]) > 0, product, np.nan)
        diatile.gram(x, d, out=out, beta=-3, conjugate=conjugate, device=device, memory_limit=TINY)
        np.testing.assert_array_equal(out, -2 * product)


def test_thousands_of_slabs_round_no_more_than_one(device):
    x = np.full((3_000_000, 2), 0.1, np.float32)
    exact = len(x) * float(x[0, 0]) ** 2
    found = diatile.gram(x, device=device, memory_limit=20_000)
    assert np.abs(found - exact).max() <= 16 * 2.0**-24 * exact


def test_infinity_reaches_only_its_own_entries(device):
    x = np.ones((50_000, 3))
    x[7, 1] = np.inf
    wanted = np.full((3, 3), 50_000.0)
    wanted[1, :] = wanted[:, 1] = np.inf
    np.testing.assert_array_equal(diatile.gram(x, device=device, memory_limit=TINY), wanted)


@pytest.mark.parametrize("dtype", ["uint8", "float16", "float64", "complex64"])
def test_every_order_of_axes(dtype, device):
    a = whole(np.random.default_rng(3), (37, 5, 301), "complex64" if "x" in dtype else "int8")
    a = a.astype(dtype)
    for axes in itertools.permutations(range(3)):
        found = diatile.transpose(a, axes, device=device, memory_limit=10_000)
        np.testing.assert_array_equal(found, a.transpose(axes))
    if "x" in dtype:
        repeated = np.broadcast_to(a[:1], a.shape)
        found = diatile.transpose(
            repeated, scale=2j, conjugate=True, device=device, memory_limit=10_000
        )
        np.testing.assert_array_equal(found, 2j * np.swapaxes(repeated, 1, 2).conj())


@pytest.mark.parametrize("rows", [700, 100_003])
def test_a_fit_is_that_of_rationals(rows, device):
    generator = np.random.default_rng(4)
    x, weights = generator.integers(-50, 50, rows), generator.integers(0, 4, rows)
    y = 3 * x + generator.integers(-9, 9, rows)
    sums = [int((weights * each).sum()) for each in (1, x, x * x, y, x * y)]
    count, of_x, of_xx, of_y, of_xy = sums
    slope = Fraction(count * of_xy - of_x * of_y, count * of_xx - of_x**2)
    fit = diatile.lstsq(x, y, weights, intercept=True, device=device, memory_limit=20_000)
    wanted = [float((of_y - slope * of_x) / count), float(slope)]
    np.testing.assert_allclose(fit.coefficients, wanted, rtol=3e-16)
    assert fit.degrees_of_freedom == np.count_nonzero(weights) - 2


def test_close_powers_get_more_bits_or_an_error(device):
    t = 1000 + np.arange(200) / 256
    fit = diatile.lstsq(t, np.cos(t), degree=20, device=device, memory_limit=1 << 30)
    np.testing.assert_array_equal(
        fit.coefficients, diatile.lstsq(t, np.cos(t), degree=20).coefficients
    )
    with pytest.raises(MemoryError, match="multiple precision needs more memory"):
        diatile.lstsq(t, np.cos(t), degree=20, device=device, memory_limit=TINY)


def test_the_other_triangle_keeps_its_bits(device):
    a, out = np.ones((20, 5000)), np.full((20, 20), -0.0)
    diatile.adb(a, None, a.T, out=out, triangle="lower", device=device, memory_limit=TINY)
    np.testing.assert_array_equal(np.signbit(out), np.tri(20) == 0)


def test_a_bad_row_is_counted_through_the_slabs(device):
    x = np.arange(30_000.0)
    x[[20_123, 29_000]] = np.nan
    with pytest.raises(ValueError, match="20123"):
        diatile.lstsq(x, np.ones(30_000), device=device, memory_limit=20_000)


def test_misuse_is_named():
    x = np.ones((100, 100))
    with pytest.raises(MemoryError, match="least slabs take"):
        diatile.gram(x, memory_limit=100)
    with pytest.raises(ValueError, match="memory_limit is 0"):
        diatile.gram(x, memory_limit=0)
    with pytest.raises(ValueError, match="takes no limit"):
        diatile.gram(x, precision=128, memory_limit=TINY)
    with pytest.raises(ValueError, match="overlaps"):
        diatile.adb(x, None, x, out=x, memory_limit=TINY)


@pytest.mark.gpu
def test_arrays_past_the_gpus_memory_are_streamed_unasked():
    torch = pytest.importorskip("torch")
    spare = 1 << 30
    taken = torch.empty(torch.cuda.mem_get_info()[0] - spare, dtype=torch.uint8, device="cuda")
    try:
        found = diatile.gram(np.ones((2 * spare // 32, 4)), device="cuda")
    finally:
        del taken
        torch.cuda.empty_cache()
    np.testing.assert_array_equal(found, np.full((4, 4), 2 * spare // 32))
