"""Antenna.trials, against sums in NumPy and the statistics that were asked for."""

import numpy as np
import pytest
from beams import ALONG, LINE, line_db

from diatile import antenna
from diatile.antenna import Antenna

ERRORS = {"amplitude_error_db": 1, "phase_error_deg": 8, "failures": 0.05, "seed": 2**64 - 1}


@pytest.fixture
def row():
    return Antenna(LINE, wavelength=1, steer=30, taper="chebyshev:35")


def test_each_trial_is_true_of_its_weights(row, device):
    trials = row.trials(20, **ERRORS, device=device)
    assert len(trials) == 20 and trials.method == "batch" and trials.notes == ()
    assert trials.nominal.sidelobe_db == pytest.approx(-35, abs=1e-3)
    for k in range(20):
        weights = trials.antenna(k).weights
        levels = line_db(weights)
        padded = np.pad(levels, 1, constant_values=-np.inf)
        *_, sidelobe, peak = np.sort(levels[(levels > padded[:-2]) & (levels > padded[2:])])
        change = peak - line_db(row.weights, 0.5)
        fed = 20 * np.log10(np.linalg.norm(weights) / np.linalg.norm(row.weights))
        squint = np.degrees(np.arcsin(ALONG[levels.argmax()])) - 30
        assert trials.sidelobe_db[k] == pytest.approx(sidelobe - peak, abs=1e-3)
        assert trials.peak_change_db[k] == pytest.approx(change, abs=1e-4)
        assert trials.gain_change_db[k] == pytest.approx(change - fed, abs=1e-4)
        assert trials.pointing_error_deg[k] == pytest.approx(abs(squint), abs=2e-3)
        assert trials.failed[k] == (weights == 0).sum()


def test_errors_are_independent_and_of_their_sizes():
    panel = Antenna(antenna.grid_layout(150, 150, spacing=0.001), wavelength=0.03, steer=20)
    trials = panel.trials(2, **ERRORS, position_error=(1e-4, 0, 3e-4))
    drawn = []
    for one in map(trials.antenna, (0, 1)):
        factors = one.weights / panel.weights
        shifts = one.layout.positions - panel.layout.positions
        alive = factors != 0
        assert alive.mean() == pytest.approx(0.95, abs=0.005) and not shifts[:, 1].any()
        factors[~alive] = 1
        feed = np.array([20 * np.log10(abs(factors)), np.angle(factors, deg=True) / 8])
        drawn += [*feed / np.sqrt(0.95), shifts[:, 0] / 1e-4, shifts[:, 2] / 3e-4]
    np.testing.assert_allclose(np.cov(drawn), np.eye(8), atol=0.04)
    np.testing.assert_allclose(np.mean(drawn, axis=1), 0, atol=0.03)
    assert np.mean(np.abs(drawn[2:4]) > 2) == pytest.approx(0.0455, abs=0.004)


def test_a_seed_keeps_its_errors():
    # Trial 0 of element 0 has Philox's published words for a counter and a key of zero.
    radius, turn = (np.array([0x6627E8D5, 0xE169C58D]) + 0.5) / 2**32
    pair = np.sqrt(-2 * np.log(radius)) * np.exp(2j * np.pi * turn)
    trials = Antenna([0, 0.5], wavelength=1).trials(1, amplitude_error_db=2, phase_error_deg=10)
    expected = 10 ** (2 * pair.real / 20) * np.exp(1j * np.radians(10 * pair.imag))
    assert trials.antenna(0).weights[0] == pytest.approx(expected, rel=1e-12)


def test_percentiles_are_those_of_numpy(row):
    trials = row.trials(101, **ERRORS)
    for percent in (0, 33.3, 95, 100):
        for name, value in trials.percentile(percent).items():
            assert value == pytest.approx(np.percentile(getattr(trials, name), percent))
    assert not trials.sidelobe_db.flags.writeable
    assert repr(trials) == "<diatile.antenna.Trials: 101 of 32 elements>"


@pytest.mark.parametrize(
    ("options", "error", "message"),
    [
        ({"count": 0}, ValueError, "the count is 0"),
        ({"count": 1.5}, TypeError, "count must be an integer"),
        ({"seed": -1}, ValueError, "seed is -1"),
        ({"phase_error_deg": "5"}, TypeError, "phase_error_deg must be real"),
        ({"position_error": (1, 2)}, ValueError, r"one number or \(x, y, z\)"),
        ({"failures": 5}, ValueError, "the chance of a failure is 5"),
    ],
)
def test_a_bad_argument_is_named(row, options, error, message):
    with pytest.raises(error, match=message):
        row.trials(**options)
