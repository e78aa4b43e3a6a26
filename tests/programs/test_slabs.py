"""--memory, and gram and lstsq over several ranks. Small whole numbers make NumPy's sums exact."""

import resource
import subprocess
import sys

import numpy as np
import pytest
from mpirun import Ranks

LIMIT = 48 << 20
# A child's peak starts at that of its parent, so a small process starts the program.
MEASURE = (
    "import resource, subprocess, sys; status = subprocess.call(sys.argv[1:]);"
    "print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss); sys.exit(status)"
)


def save(diatile, **arrays):
    for name, array in arrays.items():
        np.save(diatile.folder / name, array)


def load(diatile, name="out.npy"):
    return np.load(diatile.folder / name)


def whole(shape, dtype="float64", seed=0):
    return np.random.default_rng(seed).integers(-4, 5, shape, np.int8).astype(dtype)


def run_measured(diatile, arguments, status=0):
    command = diatile.command(f"{arguments} --memory {LIMIT} --threads 2 -o out.npy")
    done = subprocess.run(
        [sys.executable, "-c", MEASURE, *command],
        cwd=diatile.folder,
        capture_output=True,
        text=True,
    )
    assert done.returncode == status, done.stderr
    # CUDA's own memory is not limited.
    assert diatile.device == "cuda" or 1024 * int(done.stdout.split()[-1]) <= 1.1 * LIMIT
    return done


def run_within_limit(diatile, arguments):
    run_measured(diatile, arguments)
    return load(diatile)


@pytest.mark.parametrize("order", "CF")
def test_files_of_twice_the_limit(diatile, order):
    x, w = np.asarray(whole((1_500_007, 8)), order=order), whole(1_500_007, "int8", 1) + 4
    small = whole((8, 8), seed=2)
    save(diatile, x=x, w=w, small=small, y=x @ small[0])
    equal = np.testing.assert_array_equal
    equal(run_within_limit(diatile, "gram x.npy --weights w.npy"), (x.T * w) @ x)
    equal(run_within_limit(diatile, "transpose x.npy --scale 2"), 2 * x.T)
    equal(run_within_limit(diatile, "adb x.npy small.npy --initial x.npy"), x @ small + x)
    equal(run_within_limit(diatile, "lstsq x.npy y.npy --weights w.npy"), small[0])


def test_a_result_past_the_limit_is_written_in_tiles(diatile):
    x = whole((40, 3001), "float32")
    save(diatile, x=x)
    wanted = x.T.astype(float) @ x
    np.testing.assert_array_equal(run_within_limit(diatile, "gram x.npy --dtype f64"), wanted)
    found = run_within_limit(diatile, "adb x.npy x.npy --transpose-a --triangle upper")
    np.testing.assert_array_equal(found, np.triu(wanted))
    assert "only .npy files" in diatile.refusal("gram x.npy --dtype f64 --memory 48M -o out.csv", 3)


def test_a_table_gives_its_columns_where_they_lie(diatile):
    table = whole((3_000_000, 4), "int16")
    table[:, 0] = 7 + table[:, 1:] @ [1, -2, 3]
    save(diatile, table=table.astype(float), narrow=table)
    for name in ("table", "narrow"):
        found = run_within_limit(diatile, f"lstsq {name}.npy --response 1 --intercept")
        np.testing.assert_array_equal(found, [7, 1, -2, 3])
    assert "not side by side" in diatile.refusal("lstsq table.npy --response 2 --memory 48M", 3)


def test_columns_apart_are_copied_within_the_limit(diatile):
    table = whole((600_000, 30))
    table[:, -1] = 2 * table[:, 0] - table[:, 5]
    save(diatile, table=table)
    found = run_within_limit(diatile, "lstsq table.npy --response 30 --columns 1,6")
    np.testing.assert_array_equal(found, [2, -1])


def test_what_is_held_whole_is_refused_before_it_is_read(diatile):
    save(diatile, x=whole((4000, 2)), diagonal=np.eye(4000), wide=whole((2, 1_000_000)), y=[1, 2])
    (diatile.folder / "long.csv").write_text("1.00000000,2.00000000\n" * 3_000_000)
    for arguments, cause in [
        ("gram long.csv", "only .npy files are read in slabs"),
        ("lstsq long.csv --response 1", "only .npy files are read in slabs"),
        ("gram /dev/zero", "no pipe is"),
        ("gram x.npy --weights diagonal.npy", "save the weights as a vector"),
        ("lstsq wide.npy y.npy", "the names of the columns"),
    ]:
        assert cause in run_measured(diatile, arguments, 3).stderr


def test_more_bits_are_used_only_within_the_limit(diatile):
    t = 1000 + np.arange(200_000) / 256
    save(diatile, t=t, y=np.cos(t), short_t=t[:200], short_y=np.cos(t[:200]))
    assert "centre x" in run_measured(diatile, "lstsq t.npy y.npy --degree 20", 3).stderr
    short = "lstsq short_t.npy short_y.npy --degree 20"
    assert diatile.report(f"{short} -o whole.npy")["precision"] > 106
    np.testing.assert_array_equal(run_within_limit(diatile, short), load(diatile, "whole.npy"))


def test_a_late_fault_leaves_the_old_file(diatile):
    x = whole((2_000_000, 2))
    x[-1, 1] = 1e300
    save(diatile, x=x, one=np.eye(2), out=[1])
    before = sorted(diatile.folder.iterdir())
    product = "adb x.npy one.npy --memory 48M -o out.npy"
    message = diatile.refusal(f"{product} --dtype f32")
    assert "x.npy: row 2000000, column 2 is 1e+300, which f32 cannot hold" in message

    def fill_the_disk():
        resource.setrlimit(resource.RLIMIT_FSIZE, (1 << 20, 1 << 20))

    done = subprocess.run(
        diatile.command(product), cwd=diatile.folder, preexec_fn=fill_the_disk, capture_output=True
    )
    assert (done.returncode, b"cannot be written" in done.stderr) == (3, True)
    assert (sorted(diatile.folder.iterdir()), load(diatile).tolist()) == (before, [1])
    assert "(row 2000000, column 2 is inf)" in diatile.run(f"{product} --alpha 1e10").stderr


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("gram x.csv --memory 1M", "at least 32M"),
        ("gram x.csv --memory lots", "512M or 4G"),
        ("gram x.csv --memory 1G --precision 128", "does not go with --precision"),
        ("transpose x.csv --memory 1G --in-place", "does not go with --memory"),
    ],
)
def test_misuse_is_named(diatile, arguments, message):
    assert message in diatile.refusal(arguments)


@pytest.mark.parametrize("ranks", [1, 2, 3])
@pytest.mark.parametrize("rows", [2, 100_001])
def test_ranks_share_a_gram_matrix(diatile, ranks, rows):
    x = whole((rows, 5)) + 1j * whole((rows, 5), seed=1)
    w, start = whole(rows, seed=2), np.eye(5)
    save(diatile, x=x, w=w, start=start)
    Ranks(diatile).run(ranks, "gram x.npy --weights w.npy --initial start.npy -o out.npy")
    np.testing.assert_array_equal(load(diatile), (x.conj().T * w) @ x + start)


@pytest.mark.parametrize("ranks", [2, 3])
@pytest.mark.parametrize(
    ("rows", "arguments"),
    [
        (2, "x.npy y.npy --ridge 1"),
        (100_001, "x.npy y.npy --intercept"),
        (1001, "t.npy y.npy --degree 22"),
        (1001, "x.csv y.npy"),
    ],
)
def test_ranks_share_a_fit(diatile, ranks, rows, arguments):
    generator = np.random.default_rng(5)
    x = generator.standard_normal((rows, 3))
    save(diatile, x=x, y=generator.standard_normal(rows), t=generator.random(rows))
    diatile.put("x.csv", x[:1001].round(3))
    alone = diatile.report(f"lstsq {arguments} -o alone.npy")
    shared = Ranks(diatile).report(ranks, f"lstsq {arguments} -o out.npy")
    np.testing.assert_allclose(load(diatile), load(diatile, "alone.npy"), rtol=5e-16)
    assert shared["digits"] == pytest.approx(alone["digits"], abs=0.5)
    assert shared["degrees_of_freedom"] == pytest.approx(alone["degrees_of_freedom"])


def test_a_bad_row_of_the_last_rank_is_named(diatile):
    x = whole((1000, 2))
    x[900, 1] = np.nan
    save(diatile, x=x, y=x[:, 0], twice=x[:, [0, 0]])
    assert "row 901 of column 2" in Ranks(diatile).refusal(3, "lstsq x.npy y.npy -o out.npy")
    Ranks(diatile).run(3, "lstsq twice.npy y.npy -o out.npy", 1)
    assert not (diatile.folder / "out.npy").exists()
