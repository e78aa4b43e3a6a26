"""`diatile synthesize`, judged by sums in NumPy."""

import io
import json
from xml.etree import ElementTree

import numpy as np
import pytest
from beams import ALONG, LINE, line_db, spiral

ON_LINE = "synthesize line.csv --wavelength 1"


@pytest.fixture(autouse=True)
def line(diatile):
    diatile.put("line.csv", LINE)


def files_of(diatile):
    return {path.name for path in diatile.folder.iterdir()}


def test_the_report_is_true_of_the_weights(diatile):
    report = diatile.report(f"{ON_LINE} --steer 30 --main-lobe 0.1 -o w.npy")
    weights = np.load(diatile.folder / "w.npy")
    assert weights.shape == (32,) and weights.dtype == np.complex128
    assert line_db(weights, 0.5) == pytest.approx(0, abs=1e-8)
    highest = line_db(weights)[abs(ALONG - 0.5) >= 0.1 - 1e-12].max()
    assert report["sidelobe_db"] == pytest.approx(highest, abs=2e-3)
    assert -36.5 <= report["bound_db"] <= highest <= -36.40
    assert report["efficiency"] == pytest.approx(1 / (32 * np.vdot(weights, weights).real))
    assert report["amplitude_range_db"] == pytest.approx(20 * np.ptp(np.log10(abs(weights))))
    assert report["device"].startswith(diatile.device) and report["seconds"] > 0
    wanted = {"command": "synthesize", "elements": 32, "output": "w.npy", "plot": None}
    wanted |= {"steer": {"theta_deg": 30, "phi_deg": 0}, "meets_mask": True, "is_optimal": True}
    wanted |= {"margins": [], "margin_db": None, "margin_bound_db": None, "warnings": []}
    assert {key: report[key] for key in wanted} == wanted


@pytest.mark.parametrize("name", ["w.npy", "w.csv", "w.txt"])
def test_pattern_reads_the_weights(diatile, name):
    found = diatile.report(f"{ON_LINE} --steer 20 --main-lobe 0.1 -o {name}")
    layout = "line.csv" if name == "w.npy" else name
    figures = diatile.report(f"pattern {layout} --wavelength 1 --weights {name}")
    assert figures["sidelobe_db"] == pytest.approx(found["sidelobe_db"], abs=0.02)
    assert figures["peak_db"] == pytest.approx(0, abs=0.01) and figures["warnings"] == []


def test_without_a_file_the_weights_are_printed_apart_from_the_summary(diatile):
    done = diatile.run(f"{ON_LINE} --main-lobe 0.1 --steer 10 --phase-bits 3")
    table = np.genfromtxt(io.StringIO(done.stdout), delimiter=",", names=True)
    assert np.array_equal(table["x"], LINE[:, 0]) and set(table["state"]) <= set(range(8))
    shifted = table["amplitude"] * np.exp(2j * np.pi * table["state"] / 8)
    np.testing.assert_allclose(table["re"] + 1j * table["im"], shifted, atol=1e-12)
    assert "Sidelobe level" in done.stderr and "included in the weights" in done.stderr
    assert diatile.report(f"{ON_LINE} --main-lobe 0.1")["output"] is None
    assert files_of(diatile) == {"line.csv"}


def test_a_mask_passes_or_fails_and_the_files_are_written_either_way(diatile):
    def mask(level):
        return json.dumps({"regions": [{"name": "far", "radius": [0.1, None], "upper_db": level}]})

    summary = diatile.run(f"{ON_LINE} --mask - -o w.npy", given=mask(-30)).stdout
    assert "Mask              met\nWorst margin      +6.4" in summary
    command = f"{ON_LINE} --mask - -o failed.npy --plot p.svg --title Row"
    summary = diatile.run(command, 1, mask(-40)).stdout
    assert "NOT MET\nWorst margin      -3.5" in summary and '"far"' in summary
    assert "Row" in "".join(ElementTree.parse(diatile.folder / "p.svg").getroot().itertext())

    report = json.loads(diatile.run(f"{command} --json", 1, mask(-40)).stdout)
    (worst,) = report["margins"]
    assert not report["meets_mask"] and report["margin_db"] == worst["margin_db"] < 0
    u = np.sin(np.radians(worst["theta_deg"])) * np.cos(np.radians(worst["phi_deg"]))
    level = line_db(np.load(diatile.folder / "failed.npy"), u)
    assert level == pytest.approx(worst["level_db"], abs=1e-3)


def test_each_option_reaches_the_picture(diatile):
    diatile.run("layout grid 4x4 -o grid.csv")
    command = "synthesize grid.csv --wavelength 1 --main-lobe 0.6 --plot p.svg"
    pictures = set()
    for options in ("--uv 32", "--uv 48", "--uv 32 --zoom 3", "--uv 32 --range-db 17"):
        diatile.run(f"{command} {options}")
        pictures.add((diatile.folder / "p.svg").read_text())
    assert len(pictures) == 4


def test_each_option_reaches_the_search(diatile):
    def report(options):
        return diatile.report(f"{ON_LINE} {options}")

    assert 0.95 - 1e-9 <= report("--main-lobe 0.1 --min-efficiency 0.95")["efficiency"] <= 0.96
    assert 5.9 <= report("--main-lobe 0.1 --amplitude-range 6")["amplitude_range_db"] <= 6 + 1e-6
    assert report("--main-lobe 0.1 --phase-only")["amplitude_range_db"] < 1e-6
    tapered = report("--main-lobe 0.1 --phase-only --taper hamming")["amplitude_range_db"]
    assert tapered == pytest.approx(20 * np.ptp(np.log10(np.hamming(32))))
    tight = report("--main-lobe 0.1 --gap 0.002")
    assert tight["sidelobe_db"] - tight["bound_db"] <= 0.002
    assert not report("--main-lobe 0.1 --gap 0.001 --max-seconds 1e-9")["is_optimal"]
    diatile.put("top.json", '{"regions": [{"u": [-0.3, 0.3], "lower_db": -0.5, "upper_db": 0}]}')
    assert report("--mask top.json --main-lobe 0.4")["bound_db"] is None
    assert -35.5 < report("--mask top.json --main-lobe 0.4 --flat-phase")["bound_db"] < -35.3


def test_progress_shows_and_ctrl_c_leaves_nothing(diatile):
    diatile.put("wide.csv", spiral(600 if diatile.device == "cpu" else 6000))
    diatile.put("w.csv", "old")
    options = "--wavelength 1 --main-lobe 0.05 --gap 0.001 -o w.csv --plot p.svg"
    diatile.interrupt_at(b", round ", f"synthesize wide.csv {options}")
    assert files_of(diatile) == {"line.csv", "wide.csv", "w.csv"}
    assert (diatile.folder / "w.csv").read_text() == "old"


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("", "--main-lobe is needed"),
        ("--main-lobe 10", "not in degrees"),
        ("--main-lobe nan", '--main-lobe is "nan"'),
        ("--mask m.json", 'm.json: region 1: there is no key "upper"; did you mean upper_db?'),
        ("--mask none.json", "none.json: cannot be opened"),
        ("--mask - --element -", "only one of the files can be -"),
        ("--mask m.json --min-efficiency 50", "from 1e-6 to 1"),
        ("--mask m.json --amplitude-range -20", "0 or more, in dB"),
        ("--mask m.json --gap 0", "from 0.001 to 10"),
        ("--mask m.json --max-seconds 0", "a positive number, or inf"),
        ("--mask m.json --steer 0:60:3", "one frequency and one direction"),
        ("--mask m.json --steer none", "weights need a direction"),
        ("--mask m.json --design 1", "there is no option --design"),
        ("--mask m.json --taper hann", "goes only with --phase-only"),
        ("--mask m.json --title T", "add --plot FILE"),
        ("--mask m.json --zoom 4", "--zoom is for the picture"),
        ("--mask m.json --plot p.svg --uv 5000", "5000"),
        ("--mask m.json -o w.xlsx", "the extension picks the format"),
        ("--mask m.json -o none/w.csv", "none/w.csv"),
        ("--mask m.json -o - --json", "--json keeps standard output"),
        ("--mask m.json --plot p.jpg", "p.jpg"),
        ("--mask m.json --plot p.svg --range-db 999", "999"),
    ],
)
def test_misuse_is_named_before_the_layout_is_read(diatile, options, message):
    diatile.put("m.json", '{"regions": [{"upper": 0}]}')
    assert message in diatile.refusal(f"synthesize none.csv --wavelength 1 {options}")
    assert files_of(diatile) == {"line.csv", "m.json"}
