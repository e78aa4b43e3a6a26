"""`diatile gso`, against Python's fractions."""

import random
from decimal import Decimal
from fractions import Fraction
from xml.etree import ElementTree

import numpy as np
import pytest
from program import as_fplll, assert_close, product, transposed
from rationals import gram_schmidt


def long_entries():
    source = random.Random(1)
    return [[source.getrandbits(3000) - 2**2999 for _ in range(6)] for _ in range(5)]


def nearly_dependent():
    source = random.Random(2)
    common = [source.getrandbits(400) for _ in range(7)]
    return [[(i + 1) * entry + source.randint(-3, 3) for entry in common] for i in range(7)]


def knapsack():
    source = random.Random(3)
    return [[source.getrandbits(1000), *(int(i == j) for j in range(12))] for i in range(12)]


BASES = {
    "long entries": long_entries(),
    "nearly dependent": nearly_dependent(),
    "knapsack": knapsack(),
    "more rows than columns": [[6, 0], [10, 0], [15, 0], [1, 7]],
    "dependent and zero rows": [[0, 0, 0], [1, 2, 3], [2, 4, 6], [7, 0, 1]],
    "one entry": [[5]],
    "zeros": [[0, 0], [0, 0]],
    "round 2⁶³": [[2**63 - 1, 2**63], [-(2**63) - 1, 2**64 + 1]],
    "decimals": [["0.1", "0.2", "1/3"], ["0.3", "0.6", "1"], ["1e-400", "2.5e30", "-7"]],
}


def assert_right(diatile, arguments, basis, least_bits=53):
    mu, norms = gram_schmidt(basis)
    report = diatile.report(f"gso {arguments} -o mu.csv")
    assert report["rank"] == sum(norm != 0 for norm in norms)
    assert least_bits <= report["good_bits"] <= report["precision"]
    assert_close([report["squared_norms"]], [norms], report["good_bits"])
    assert_close(diatile.read("mu.csv"), mu, report["good_bits"], floor=1)
    return report


@pytest.mark.parametrize("name", BASES)
def test_against_exact_rationals(diatile, name):
    basis = BASES[name]
    diatile.put("basis.txt", as_fplll(basis))
    assert_right(diatile, "basis.txt", basis)
    assert_right(diatile, "basis.txt --accuracy 700", basis, 700)
    assert assert_right(diatile, "basis.txt --precision 4096", basis)["precision"] >= 4096
    diatile.put("gram.txt", product(basis, transposed(basis)))
    assert_right(diatile, "gram.txt --gram", basis)


def test_only_good_digits_are_written(diatile):
    basis = nearly_dependent()
    diatile.put("basis.txt", basis)
    report = diatile.report("gso basis.txt -o mu.csv")
    mu, norms = gram_schmidt(basis)
    written = (
        report["squared_norms"] + (diatile.folder / "mu.csv").read_text().replace(",", " ").split()
    )
    for text, exact in zip(written, [*norms, *mu.flat], strict=True):
        _, digits, exponent = Decimal(text).normalize().as_tuple()
        assert len(digits) <= 17
        assert abs(Fraction(text) - exact) < Fraction(10) ** exponent


def test_text_and_report(diatile):
    lines = diatile.run("gso -", given="[[2 0][1 0.5][0 0]]").stdout.splitlines()
    rows = [["1", "1.0000", "4"], ["2", "-1.0000", "0.25"], ["3", "-inf", "0"]]
    assert [line.split() for line in lines[1:4]] == rows
    assert lines[4] == "rank 2 of 3 rows"
    assert diatile.run("gso - -o -", given="[[2 0][1 5]]").stdout == "1 0\n0.5 1\n"
    report = diatile.report("gso -", given="[]")
    assert (report["squared_norms"], report["rank"]) == ([], 0)
    assert report["device"].startswith(diatile.device) and report["seconds"] >= 0


def test_other_formats(diatile):
    diatile.put("b.csv", "x;y\n0,1;2\n3;4,5\n")
    assert_right(diatile, "b.csv", [["0.1", 2], [3, "4.5"]])
    diatile.put(
        "b.mtx", f"%%MatrixMarket matrix coordinate integer symmetric\n2 2 1\n2 1 {3**99}\n"
    )
    assert_right(diatile, "b.mtx", [[0, 3**99], [3**99, 0]])
    for dtype in (np.float64, np.float16, np.uint8, np.bool_):
        values = np.array([[0.1, 2.3], [7, 0]]).astype(dtype)
        np.save(diatile.folder / "b.npy", values)
        assert_right(diatile, "b.npy", values.astype(float).tolist())


def test_a_batch(diatile):
    bases = np.random.default_rng(4).integers(-(2**62), 2**62, (3, 4, 4))
    bases[1, 2] = bases[1, 0]
    np.save(diatile.folder / "b.npy", bases)
    report = diatile.report("gso b.npy -o mu.npy")
    assert report["rank"] == [4, 3, 4]
    found = zip(np.load(diatile.folder / "mu.npy").tolist(), report["squared_norms"], strict=True)
    for basis, (found_mu, found_norms) in zip(bases.tolist(), found, strict=True):
        mu, norms = gram_schmidt(basis)
        assert_close([found_norms], [norms], 53)
        assert_close(found_mu, mu, 52, floor=1)


def test_several_matrices_in_a_row(diatile):
    bases = [[[2, 1], [1, "0.5"]], [[3, 0, 2**70]], [[1, 2], [3, 4]]]
    diatile.put("b", "".join(map(as_fplll, bases)))
    report = diatile.report("gso b --plot p.svg")
    assert (report["rank"], report["shape"]) == ([1, 1, 2], None)
    for basis, norms in zip(bases, report["squared_norms"], strict=True):
        assert_close([norms], [gram_schmidt(basis)[1]], 53)
    assert "differ in shape" in diatile.refusal("gso b -o mu.npy")
    diatile.run("gso - -o mu.npy", given="[[2 0][1 5]] [[4 0][1 1]]")
    assert np.load(diatile.folder / "mu.npy")[:, 1, 0].tolist() == [0.5, 0.25]


def test_the_plot_shows_the_profile(diatile):
    diatile.put("b", [[2**40, 0, 0], [5, 2**10, 0], [0, 0, 0], [1, 1, 2**20]])
    diatile.run("gso b --plot p.svg")
    picture = ElementTree.parse(diatile.folder / "p.svg")
    labels = {label.text: label for label in picture.iterfind(".//{*}text")}
    assert {"row i", "log₂ ‖b*ᵢ‖", "depends on the rows before it"} <= labels.keys()
    dots = list(picture.iterfind(".//{*}circle"))
    for dot, (row, height) in zip(dots, [("1", "40"), ("2", "10"), ("4", "20")], strict=True):
        assert float(dot.get("cx")) == pytest.approx(float(labels[row].get("x")), abs=1)
        assert float(dot.get("cy")) == pytest.approx(float(labels[height].get("y")), abs=10)
    diatile.run("gso - --plot p.png", given="[]")
    assert (diatile.folder / "p.png").read_bytes().startswith(b"\x89PNG")


@pytest.mark.parametrize(
    ("arguments", "text", "message"),
    [
        ("", "1 2\n3 nan\n", 'b:2: row 2, column 2 holds "nan", but must be finite'),
        ("", "1 2\n3 1e999999999\n", "with an exponent within"),
        ("", "1 2j\n", 'b:1: "2j" is complex'),
        ("", "[[1 2]\n[3]]", "b:2: row 2 has 1 entry, but the first has 2"),
        ("--gram", "1 2\n", "but a Gram matrix is square"),
        ("--gram", "1 2\n3 9\n", "symmetric"),
        ("--gram", "1 2\n2 1\n", "semidefinite"),
        ("--plot p.jpg", "", "use .png or .svg"),
        ("--accuracy 0", "", '--accuracy is "0"'),
        ("--accuracy 60 -o mu.npy", "", ".npy has no type for multiple precision"),
        ("-o mu.npy --plot p.svg", "[[1][1e400]]", "too large for the f64 of a .npy file"),
    ],
)
def test_refusals_write_nothing(diatile, arguments, text, message):
    diatile.put("b", text)
    assert message in diatile.refusal(f"gso b {arguments}")
    assert [path.name for path in diatile.folder.iterdir()] == ["b"]
