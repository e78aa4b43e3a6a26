"""`diatile lll`, against Python's fractions, and against fplll's bytes where it is installed."""

import json
import math
import random
import re
import shutil
import signal
import subprocess
import sys
from fractions import Fraction
from xml.etree import ElementTree

import numpy as np
import pytest
from program import as_fplll, product, transposed
from rationals import gram_schmidt, integers

SMALL, SMALL_REDUCED = [[201, 37], [1648, 297]], [[1, 32], [40, 1]]


def knapsack(rows, bits):
    source = random.Random(bits)
    return [[source.getrandbits(bits), *(int(i == j) for j in range(rows))] for i in range(rows)]


BASES = {
    "uniform": integers((10, 10), 20).tolist(),
    "knapsack": knapsack(8, 300),
    "two rows of huge entries": integers((2, 3), 4000).tolist(),
    "round 2⁶³": [[2**63 - 1, 2**63], [-(2**63) - 1, 2**64 + 1]],
    "more rows than columns": [[6, 0], [10, 0], [15, 0], [1, 7]],
    "dependent and zero rows": [[1, 2, 3], [0, 0, 0], [2, 4, 6], [7, 0, 1]],
    "μ of a half": [[2, 0], [1, 5]],
    "one entry": [[5]],
    "zeros": [[0, 0], [0, 0]],
}


def matrices_in(text):
    """Each must be laid out as fplll does it, with nothing between them."""
    found = [
        [list(map(int, row.split())) for row in re.findall(r"\[([-\d ]*)\]\n", matrix)]
        for matrix in re.findall(r"\[((?:\[[-\d ]*\]\n)*)\]\n", text)
    ]
    assert "".join(map(as_fplll, found)) == text
    return found


def assert_reduced(basis, delta="0.99", eta="0.51", depth=1):
    rows = [row for row in basis if any(row)]
    assert basis[len(basis) - len(rows) :] == rows
    if not rows:
        return
    mu, norms = gram_schmidt(rows)
    assert all(norms)
    for i in range(len(rows)):
        assert all(abs(mu[i, :i]) <= Fraction(eta))
        for j in range(max(i - depth, 0), i):
            assert sum(mu[i, j : i + 1] ** 2 * norms[j : i + 1]) >= Fraction(delta) * norms[j]


def assert_reduction(given, basis, transform, **conditions):
    assert product(transform, given) == basis
    assert len(transform) == len(given) and math.prod(gram_schmidt(transform)[1]) == 1
    assert_reduced(basis, **conditions)


def printed(diatile, arguments, given):
    return matrices_in(diatile.run(f"lll {arguments}", given=given).stdout)


@pytest.mark.parametrize("name", BASES)
def test_against_exact_rationals(diatile, name):
    given = BASES[name]
    basis, transform = printed(diatile, "-of bu", as_fplll(given))
    assert_reduction(given, basis, transform)
    assert diatile.run("lll --check", given=as_fplll(basis)).stdout == ""

    gram, transform = printed(diatile, "--gram -of bu", as_fplll(product(given, transposed(given))))
    basis = product(transform, given)
    assert gram == product(basis, transposed(basis))
    assert_reduction(given, basis, transform)


@pytest.mark.parametrize(
    ("arguments", "conditions"),
    [
        ("-d 0.999 -e 0.501", {"delta": "0.999", "eta": "0.501"}),
        ("-delta 0.999 -eta 0.501", {"delta": "0.999", "eta": "0.501"}),
        ("--depth 12", {"depth": 12}),
        ("-a lll -m proved -f mpfr -p 200 -z mpz -r 12 -y -l 0", {}),
    ],
)
def test_conditions(diatile, arguments, conditions):
    given = knapsack(12, 120)
    assert_reduction(given, *printed(diatile, f"{arguments} -of bu", as_fplll(given)), **conditions)


def test_check_takes_the_conditions(diatile):
    for arguments, status in [("-d 0.72 -e 0.6", 0), ("-d 0.73 -e 0.6", 1), ("-d 0.72 -e 0.59", 1)]:
        diatile.run(f"lll --check {arguments}", status, given="[[10 0][6 6]]")


def test_entries_of_thirty_thousand_bits(diatile, request):
    if hasattr(sys, "set_int_max_str_digits"):
        limit = sys.get_int_max_str_digits()
        request.addfinalizer(lambda: sys.set_int_max_str_digits(limit))
        sys.set_int_max_str_digits(0)
    given = integers((3, 3), 30_000).tolist()
    assert_reduction(given, *printed(diatile, "-of bu", as_fplll(given)))


def test_output_formats(diatile):
    text = as_fplll(SMALL)
    basis, transform = printed(diatile, "-of bu", text)
    assert printed(diatile, "", text) == printed(diatile, "- -of b", text) == [basis]
    assert printed(diatile, "-of ubu", text) == [transform, basis, transform]
    assert printed(diatile, "-ofu", text) == [transform]
    assert json.loads(diatile.run("lll -of uk", given=text).stdout) == transform
    assert diatile.run("lll -of bu", given="[]").stdout == "[]\n[]\n"
    assert diatile.run("lll -of bu", given="[[]]").stdout == "[[]\n]\n[[1 ]\n]\n"
    assert list(diatile.folder.iterdir()) == []


@pytest.mark.skipif(not shutil.which("fplll"), reason="fplll is not installed")
def test_the_bytes_are_those_of_fplll(diatile):
    # Bases whose reduction leaves no choice, not even of a sign.
    texts = ["[]", "[[]]", "[[][]]", "[[0 0][0 0]]", "[[-5]]", f"[[3 0][0 {-(10**40)}]]"]
    for text in [*texts, "[[1 0][1000 7]]", as_fplll(SMALL_REDUCED)]:
        for formats in ["b", "ub", *(["bkuk"] if any(map(str.isdigit, text)) else [])]:
            command = ["fplll", "-of", formats]
            wanted = subprocess.run(command, input=text, capture_output=True, text=True, check=True)
            assert diatile.run(f"lll -of {formats}", given=text).stdout == wanted.stdout


def test_a_batch_keeps_its_order(diatile):
    bases = [*BASES.values(), SMALL, *BASES.values()]
    text = "[]".join(map(as_fplll, bases))
    found = printed(diatile, "-of bu", text)
    assert found[2::4] == found[3::4] == [[]] * (len(bases) - 1)
    for given, basis, transform in zip(bases, found[::4], found[1::4], strict=True):
        assert_reduction(given, basis, transform)
    report = diatile.report("lll", given=text)
    assert report["rank"][::2] == [sum(map(any, basis)) for basis in found[::4]]
    assert report["changed"][::2] == [a != b for a, b in zip(bases, found[::4], strict=True)]
    assert (report["count"], report["shape"]) == (2 * len(bases) - 1, None)


def test_text_as_other_programs_print_it(diatile):
    wanted = printed(diatile, "", as_fplll(SMALL))
    array = np.array(SMALL)
    texts = [str(SMALL), json.dumps(SMALL, indent=1), str(array), repr(array), str(array * 1.0)]
    for text in [*texts, "[ 201   37]\r\n[1648  297]\r\n", "x;y\n201;37\n1648;297\n"]:
        assert printed(diatile, "", text) == wanted
    assert printed(diatile, "", str(np.array([SMALL] * 3))) == wanted * 3
    error = diatile.run("lll", 2, given=str(np.ones((40, 40), int))).stderr
    assert 'standard input:1: row 1, column 4 holds "..."' in error


def test_files_keep_every_digit(diatile):
    given = knapsack(3, 900)
    diatile.put("in.csv", "".join(",".join(map(str, row)) + "\n" for row in given))
    assert diatile.run("lll in.csv -o b.csv --transform u.tsv").stdout == ""
    basis, transform = diatile.read("b.csv"), diatile.read("u.tsv")
    assert_reduction(given, basis, transform)
    diatile.run("lll in.csv -o b.mtx --transform u.txt")
    assert printed(diatile, "b.mtx", "") == [basis]
    assert matrices_in((diatile.folder / "u.txt").read_text()) == [transform]
    diatile.run("lll in.csv -of ub -o in.csv.out")
    assert matrices_in((diatile.folder / "in.csv.out").read_text()) == [transform, basis]


def test_npy(diatile):
    bases = np.random.default_rng(1).integers(0, 100, (2, 3, 4, 5))
    for given in [np.asfortranarray(bases), bases.astype(np.uint8), bases.astype(np.float32)]:
        np.save(diatile.folder / "in.npy", given)
        diatile.run("lll in.npy -o b.npy --transform u.npy")
        found, transforms = (np.load(diatile.folder / name) for name in ("b.npy", "u.npy"))
        assert (found.dtype, found.shape, transforms.shape) == (np.int64, bases.shape, (2, 3, 4, 4))
        for at in np.ndindex(2, 3):
            assert_reduction(bases[at].tolist(), found[at].tolist(), transforms[at].tolist())
        assert printed(diatile, "in.npy", "") == found.reshape(6, 4, 5).tolist()

    np.save(diatile.folder / "in.npy", np.array([[2**64 - 1]], np.uint64))
    assert printed(diatile, "in.npy", "") == [[[2**64 - 1]]]
    np.save(diatile.folder / "in.npy", np.zeros((0, 2, 2), int))
    assert printed(diatile, "in.npy", "") == []
    np.save(diatile.folder / "in.npy", [[[1, 2]], [[3, 0.5]]])
    assert "matrix 2, row 1, column 2 is 0.5, but the" in diatile.refusal("lll in.npy")
    # Long entries that become short.
    diatile.run("lll -o b.npy", given=f"[[1 0][0 2]] [[1 0][{10**30} 3]] [[1 0][0 4]]")
    assert abs(np.load(diatile.folder / "b.npy")[:, 1]).tolist() == [[0, 2], [0, 3], [0, 4]]


@pytest.mark.parametrize(
    ("arguments", "text", "fault", "message"),
    [
        ("", "[[4 0][3 9]]", ("size", 1, 0, 0.75), "row 2 is not size-reduced against row 1"),
        (
            "",
            f"[[{10**30} 0][{51 * 10**28 + 1} {10**31}]]",
            ("size", 1, 0, 0.51),
            "is a little more than 0.51",
        ),
        ("", "[[4 0][0 2]]", ("lovasz", 1, 0, 0.25), "row 2 breaks the Lovász condition"),
        ("--gram", "[[16 0][0 4]]", ("lovasz", 1, 0, 0.25), "0.25 times"),
        ("", "[[1 0][0 0]]", ("dependent", 1), "row 2 depends on those before it"),
    ],
)
def test_check_names_the_fault(diatile, arguments, text, fault, message):
    done = diatile.run(f"lll --check {arguments}", 1, given=text)
    assert done.stdout == "" and message in done.stderr
    done = diatile.run(f"lll --check --json {arguments}", 1, given=f"[[1]] [[1 0][0 1]] {text}")
    report = json.loads(done.stdout)
    assert not report["reduced"] and "matrix 3: not reduced" in report["reason"]
    assert [tuple(found.values()) for found in report["faults"]] == [pytest.approx((2, *fault))]


def test_the_report(diatile):
    report = diatile.report("lll -d 0.75 -b 20 --transform u.txt", given=f"Basis\n{SMALL}")
    assert report["device"].startswith(diatile.device) and report["seconds"] >= 0
    wanted = {"shape": [2, 2], "rank": 2, "changed": True, "delta": 0.75, "eta": 0.51, "depth": 1}
    assert (wanted | {"output": None, "transform": "u.txt"}).items() <= report.items()
    assert "skipped 1 line" in report["remarks"][0] and "-b is for" in report["warnings"][0]
    (transform,) = matrices_in((diatile.folder / "u.txt").read_text())
    assert_reduction(SMALL, product(transform, SMALL), transform, delta="0.75")
    assert diatile.report("lll --check", given=as_fplll(SMALL_REDUCED))["reduced"]
    assert "lll: 100% done" in diatile.run("lll -v", given=as_fplll(SMALL)).stderr


def test_the_plot_shows_both_profiles(diatile):
    given = as_fplll([[2**40, 0], [0, 2**10]])
    assert len(printed(diatile, "--plot p.svg", given)) == 1
    picture = ElementTree.parse(diatile.folder / "p.svg")
    labels = {label.text: label for label in picture.iterfind(".//{*}text")}
    assert {"before", "after"} <= labels.keys()
    heights = [float(dot.get("cy")) for dot in picture.iterfind(".//{*}circle")]
    wanted = [float(labels[bits].get("y")) for bits in ("40", "10", "10", "40")]
    assert heights == pytest.approx(wanted, abs=10)
    diatile.run("lll --check --plot p.png", 1, given=given)
    assert (diatile.folder / "p.png").read_bytes().startswith(b"\x89PNG")


def test_progress_shows_and_ctrl_c_leaves_nothing(diatile):
    diatile.put("b", as_fplll(knapsack(200, 12_000)))
    diatile.put("u.txt", "old")
    diatile.interrupt_at(b"reducing", "lll b --transform u.txt --plot p.svg")
    assert {path.name for path in diatile.folder.iterdir()} == {"b", "u.txt"}
    assert (diatile.folder / "u.txt").read_text() == "old"


def test_ctrl_c_does_not_cut_the_output_short(diatile):
    text = as_fplll([[10**17] * 40_000])  # More than a pipe holds.
    diatile.put("b", text)
    with diatile.start("lll b") as process:
        first = process.stdout.read(1)
        process.send_signal(signal.SIGINT)
        assert (first + process.stdout.read()).decode() == text
    assert process.returncode == -signal.SIGINT


@pytest.mark.parametrize(
    ("arguments", "text", "message"),
    [
        ("-a bkz -b 20 -bkzmaxloops 2 -bkzautoabort", "", "-a bkz: diatile has LLL only"),
        ("-a svp -of s", "", "-a svp: diatile has LLL only"),
        ("-a l3", "", '-a is "l3"'),
        ("-of bv", "", '"v" is fplll\'s inverse transform'),
        ("-of x", "", '"x" is no format'),
        ("-of b -of u", "", ": -of is given more than once"),
        ("-m quick", "", '-m is "quick"'),
        ("-p many", "", '-p is "many"'),
        ("-d 0,99", "", '-d is "0,99"'),
        ("-d 1.5", "", "diatile: delta is 1.5"),
        ("-d nan", "", "delta"),
        ("-e 0.4", "", "eta"),
        ("--depth 0", "", '--depth is "0"'),
        ("--check -o r.txt", "", "--check writes no matrix"),
        ("--check -l 0", "", "Siegel"),
        ("--json -of u", "", "--json keeps standard output"),
        ("--json -o -", "", "--json keeps standard output"),
        ("--transform -", "", "two results would go to standard output"),
        ("-o r.txt --transform ./r.txt", "", "two results would go to"),
        ("-of bu -o r.csv", "", "with this format, -of is b or u"),
        ("--plot p.jpg", "", "use .png or .svg"),
        ("", "", "b: the file is empty"),
        ("", "[[1 2]\n[3]]", "b:2: row 2 has 1 entry"),
        ("", "[[1]] [[1 2]\n[3 1/2]]", 'b:2: matrix 2, row 2, column 2 holds "1/2"'),
        ("--gram", "[[1]] [[1 2]]", "b: matrix 2: it is 1×2, but a Gram matrix is square"),
        ("--gram", "[[1]] [[1 2][3 9]]", "symmetric"),
        ("--gram", "[[1]] [[1 0][0 1]] [[1 2][2 1]]", "b: matrix 3: the Gram matrix"),
        ("-o r.csv", "[[1]] [[2]]", "this format holds one matrix"),
        ("-o r.npy", "[[1]] [[2 3]]", "differ in shape"),
        ("-o r.npy --transform u.txt --plot p.svg", f"[[{2**63}]]", "too long for the 64 bits"),
    ],
)
def test_refusals_write_nothing(diatile, arguments, text, message):
    diatile.put("b", text)
    assert message in diatile.refusal(f"lll b {arguments}")
    assert [path.name for path in diatile.folder.iterdir()] == ["b"]
