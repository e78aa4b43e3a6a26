"""`diatile pattern --trials`, judged by NumPy and closed forms."""

import io

import numpy as np
import pytest
from beams import LINE

ON_LINE = "pattern line.csv --wavelength 1"
FIGURES = ["sidelobe_db", "gain_change_db", "peak_change_db", "pointing_error_deg"]


@pytest.fixture(autouse=True)
def line(diatile):
    diatile.put("line.csv", LINE)


def table_in(text, separator=","):
    return np.genfromtxt(io.StringIO(text), delimiter=separator, names=True)


def test_the_report_has_the_percentiles_of_the_table(diatile):
    errors = "--amplitude-error 0.5dB --phase-error 4deg --position-error 0.01,0,0 --failures 2%"
    report = diatile.report(f"{ON_LINE} --trials 300 --seed 9 {errors} --trials-output each.tsv")
    assert report["sidelobe_db"] == pytest.approx(-13.233, abs=1e-3)
    assert report["trials_output"] == "each.tsv"
    trials, table = report["trials"], table_in((diatile.folder / "each.tsv").read_text(), "\t")
    wanted = {"count": 300, "seed": 9, "amplitude_error_db": 0.5, "phase_error_deg": 4}
    wanted |= {"position_error": [0.01, 0, 0], "failures": 0.02, "method": "batch"}
    wanted |= {"percentiles": [0, 5, 10, 50, 90, 95, 100]}
    assert {key: trials[key] for key in wanted} == wanted
    assert table["trial"].tolist() == list(range(300))
    for name in FIGURES:
        assert trials[name] == pytest.approx(np.percentile(table[name], trials["percentiles"]))
    assert diatile.report(ON_LINE)["trials"] is None


def test_phase_errors_cost_what_ruze_says(diatile):
    done = diatile.run(f"{ON_LINE} --trials 3000 --phase-error 10 --trials-output -")
    coherent = np.exp(-(np.radians(10) ** 2))
    mean = np.mean(10 ** (table_in(done.stdout)["gain_change_db"] / 10))
    # One part in 32 is scattered into the beam, and one more is won back as the beam moves.
    assert mean == pytest.approx(coherent + 2 * (1 - coherent) / 32, abs=5e-4)
    assert "3000, with seed 0" in done.stderr and "phase 10° rms" in done.stderr


def test_the_summary_is_a_table_of_percentiles(diatile):
    arguments = f"{ON_LINE} --trials 51 --failures 0.1 --percentiles 50,100"
    lines = {
        line[:18].strip(): line[18:].split() for line in diatile.run(arguments).stdout.split("\n")
    }
    failed = table_in(diatile.run(f"{arguments} --trials-output -").stdout)["failed"]
    left = 10 * np.log10(1 - np.array([np.median(failed), failed.min()]) / 32)
    assert lines["Percentile"] == ["50", "100"]
    assert lines["Gain change, dB"] == [f"{value:.3f}" for value in left]
    assert lines["Peak change, dB"] == [f"{value:.3f}" for value in 2 * left]


def test_a_trial_with_no_beam_is_null_and_noted(diatile):
    diatile.put("line.csv", "x,y\n0,0\n0.5,0\n")
    trials = diatile.report(f"{ON_LINE} --trials 40 --failures 0.5 --percentiles 0,100")["trials"]
    assert trials["gain_change_db"] == [None, pytest.approx(0, abs=1e-9)]
    assert trials["sidelobe_db"] == [None, None] and "no beam in" in trials["notes"][0]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("--phase-error 5", "--phase-error is for random trials; add --trials N"),
        ("--trials 9", "--trials needs errors"),
        ("--trials 0 --failures 0.1", "a whole number from 1 to"),
        ("--trials 9 --failures 5", "a chance from 0 to below 1"),
        ("--trials 9 --amplitude-error 5%", "decibels, from 0 to 20"),
        ("--trials 9 --phase-error -1", "degrees, from 0 to 360"),
        ("--trials 9 --position-error 0,5", "or X,Y,Z"),
        ("--trials 9 --position-error 50", "which is 10 wavelengths"),
        ("--trials 9 --failures 1% --seed -1", "from 0 to below 2⁶⁴"),
        ("--trials 9 --failures 1% --percentiles 101", "numbers from 0 to 100"),
        ("--trials 9 --failures 1% --steer 0:30:2", "--trials needs one frequency"),
        ("--trials 9 --failures 1% --no-figures -o p.npz", "does not go with --no-figures"),
        ("--trials 9 --failures 1% --trials-output t.npy", "use .csv or .tsv"),
        ("--trials 9 --failures 1% --trials-output - --json", "give --trials-output a file"),
        ("--trials 9 --failures 1% --trials-output t.csv -o t.csv", "a file of its own"),
    ],
)
def test_bad_usage_is_named_and_writes_nothing(diatile, arguments, message):
    done = diatile.run(f"{ON_LINE} {arguments}", status=2)
    assert message in done.stderr and done.stdout == ""
    assert [path.name for path in diatile.folder.iterdir()] == ["line.csv"]
