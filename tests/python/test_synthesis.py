"""diatile.antenna.synthesize, judged on dense grids by sums in NumPy."""

import json
import re
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import pytest
from beams import ALONG, LINE, decibels, field, line_db, plane_db, spiral
from sides import run_python

from diatile import antenna

FLAT_TOP = {
    "regions": [
        {"u": [-0.3, 0.3], "lower_db": -0.5, "upper_db": 0},
        {"radius": [0.4, None], "relative_db": 0},
    ]
}
ROUNDING_DB = 1e-6


def on_line(**options):
    return antenna.synthesize(LINE, wavelength=1, **options)


def assert_level(result, levels, pass_mark):
    """The reported level is the true one: no sample passes it, and one comes near."""
    assert levels.max() <= pass_mark
    assert result.sidelobe_db - 0.02 <= levels.max() <= result.sidelobe_db + 1e-3


def test_a_line_reaches_chebyshev(device):
    result = on_line(main_lobe=0.1, device=device)
    assert abs(field(LINE, result.weights, 0)) == pytest.approx(1, abs=1e-9)
    assert_level(result, line_db(result.weights)[abs(ALONG) >= 0.1], -36.40)
    assert -36.5 <= result.bound_db <= -36.4505
    assert result.is_optimal and result.meets_mask
    assert result.margins == () and result.margin_db is None


@pytest.mark.parametrize(("flat_phase", "pass_mark"), [(True, -35.3), (False, -45.5)])
def test_a_flat_top(flat_phase, pass_mark, device):
    result = on_line(mask=FLAT_TOP, flat_phase=flat_phase, device=device)
    levels = line_db(result.weights)
    top = levels[abs(ALONG) <= 0.3]
    assert top.min() >= -0.5 - ROUNDING_DB and top.max() <= ROUNDING_DB
    assert_level(result, levels[abs(ALONG) >= 0.4], pass_mark)
    assert result.meets_mask and len(result.margins) == 2
    assert result.bound_db <= -35.374 if flat_phase else result.bound_db is None


def test_a_spiral_with_a_notch(device):
    positions = spiral(64)
    result = antenna.synthesize(
        positions,
        wavelength=1,
        steer=np.degrees(np.arcsin(0.3)),
        main_lobe=0.3,
        mask={"regions": [{"u": [-0.6, -0.4], "v": [0.2, 0.4], "relative_db": -20}]},
        device=device,
    )
    assert abs(field(positions, result.weights, 0.3)) == pytest.approx(1, abs=1e-9)
    u, v, levels = plane_db(positions, result.weights)
    notch = (u >= -0.6) & (u <= -0.4) & (v >= 0.2) & (v <= 0.4)
    assert_level(result, (levels + 20 * notch)[np.hypot(u - 0.3, v) >= 0.3], -28.65)
    assert -28.85 <= result.bound_db <= result.sidelobe_db


def test_a_mask_that_cannot_be_met_says_where(device):
    mask = {"regions": [{"name": "far", "radius": [0.1, None], "upper_db": -40}]}
    result = on_line(mask=mask, device=device)
    (worst,) = result.margins
    assert not result.meets_mask and '"far"' in worst.limit
    assert result.margin_db == pytest.approx(-40 + 36.4506, abs=0.05)
    assert result.margin_db <= result.margin_bound_db < 0
    u = np.sin(np.radians(worst.theta_deg)) * np.cos(np.radians(worst.phi_deg))
    assert line_db(result.weights, u) == pytest.approx(worst.level_db, abs=1e-3)
    assert worst.level_db == pytest.approx(-40 - worst.margin_db)


def test_limits_on_the_weights_are_kept(device):
    def amplitudes(**options):
        return abs(on_line(main_lobe=0.1, device=device, **options).weights)

    sizes = amplitudes(amplitude_range_db=6)
    assert 5.9 <= np.ptp(decibels(sizes)) <= 6 + ROUNDING_DB
    sizes = amplitudes(min_efficiency=0.95)
    assert 0.95 - 1e-9 <= sizes.sum() ** 2 / (32 * sizes @ sizes) <= 0.96
    given = 2 - abs(LINE[:, 0]) / 8
    assert np.ptp(decibels(amplitudes(phase_only=True, weights=given) / given)) < ROUNDING_DB


def test_the_result_is_an_antenna_and_is_saved(tmp_path, device):
    result = antenna.synthesize(
        LINE / 10, frequency=3430, speed=343, steer=20, main_lobe=0.15, phase_bits=4, device=device
    )
    assert result.steer == (20, 0) and result.antenna.frequency == 3430
    assert not result.weights.flags.writeable
    assert result.antenna.cut(0, theta=20).db == pytest.approx(0, abs=1e-6)
    for name in ("w.npy", "w.csv"):
        result.save(tmp_path / name)
        assert np.array_equal(antenna.read_weights(tmp_path / name, 32), result.weights)
    table = np.genfromtxt(tmp_path / "w.csv", delimiter=",", names=True)
    assert np.array_equal(table["x"], LINE[:, 0] / 10)
    shifted = table["amplitude"] * np.exp(2j * np.pi * table["state"] / 16)
    np.testing.assert_allclose(shifted, result.weights, atol=1e-12)
    result.plot(tmp_path / "p.svg", uv=64, title="Microphones", device=device)
    assert "Microphones" in "".join(ElementTree.parse(tmp_path / "p.svg").getroot().itertext())


def test_a_mask_is_a_path_or_a_dict_of_any_numbers(tmp_path):
    mask = {"regions": [{"radius": [0.125, None], "relative_db": 0}], "nulls": [{"theta": 30}]}
    (tmp_path / "m.json").write_text(json.dumps(mask))
    weights = on_line(mask=tmp_path / "m.json").weights
    assert line_db(weights, 0.5) <= -120
    region = {"radius": np.array([0.125, np.inf], np.float32), "relative_db": np.int8(0)}
    mask = {"regions": (region,), "nulls": [antenna.Angles(30, 0)]}
    assert np.array_equal(on_line(mask=mask).weights, weights)


def masks_of_the_manual():
    page = (Path(__file__).parents[2] / "docs/masks.md").read_text(encoding="utf-8")
    return [json.loads(text) for text in re.findall(r"```json\n(.*?)```", page, re.DOTALL)]


def test_the_masks_of_the_manual_are_met():
    cosecant, *others = (on_line(mask=mask) for mask in masks_of_the_manual())
    assert [result.meets_mask for result in (cosecant, *others)] == 4 * [True]
    u = ALONG[(ALONG >= 0.1) & (ALONG <= 0.7)]
    ripple = line_db(cosecant.weights, u) - decibels(0.1 / u)
    assert ripple.min() >= -1 - ROUNDING_DB and ripple.max() <= ROUNDING_DB


def test_progress_is_reported_and_can_end_the_call(device):
    seen = []
    result = on_line(main_lobe=0.1, progress=seen.append, device=device)
    assert seen[-1].stage and seen[-1].rounds >= 1
    assert seen[-1].sidelobe_db == pytest.approx(result.sidelobe_db, abs=0.01)
    with pytest.raises(ZeroDivisionError):
        on_line(main_lobe=0.1, progress=lambda now: 1 / 0, device=device)
    assert np.array_equal(on_line(main_lobe=0.1, device=device).weights, result.weights)


def test_ctrl_c_stops_a_search_that_holds_no_gil(device):
    printed = run_python(f"""
        import os, signal, threading
        from diatile import antenna
        signal.signal(signal.SIGINT, signal.default_int_handler)
        options = dict(wavelength=1, device="{device}", gap_db=0.001)
        antenna.synthesize([0, 0.5], main_lobe=0.5, **options)
        threading.Timer(0.3, os.kill, (os.getpid(), signal.SIGINT)).start()
        try:
            antenna.synthesize(antenna.spiral_layout(3000, 17), main_lobe=0.04, **options)
        except KeyboardInterrupt:
            print(len(antenna.synthesize([0, 0.5], main_lobe=0.5, **options).weights))
        """)
    assert printed == "2\n"


@pytest.mark.parametrize(
    ("options", "error", "message"),
    [
        ({"main_lobe": None}, TypeError, "give main_lobe"),
        ({"main_lobe": "wide"}, TypeError, "main_lobe must be real"),
        ({"main_lobe": -1}, ValueError, "-1"),
        ({"min_efficiency": 1.5}, ValueError, "1.5"),
        ({"taper": "hann"}, ValueError, "phase.only"),
        ({"phase_only": "no"}, TypeError, "phase_only must be True or False"),
        ({"steer": None}, TypeError, "weights need a direction"),
        ({"progress": 1}, TypeError, "progress must be a function"),
        ({"mask": [{"u": 0}]}, TypeError, "mask must be a dict or a path"),
        ({"mask": "absent.json"}, FileNotFoundError, "absent.json"),
        ({"mask": {"regions": [{"uper_db": 0}]}}, ValueError, "mask: region 1: .*mean upper_db"),
        ({"mask": {"nulls": [{"u": np.nan}]}}, ValueError, "mask holds NaN"),
        ({"mask": {"nulls": [{"u": 1j}]}}, TypeError, "mask must hold only"),
        ({"mask": {"regions": [{"v": [0, 1], "upper_db": -9}]}}, ValueError, "line array"),
    ],
)
def test_misuse_is_named(options, error, message):
    with pytest.raises(error, match=message):
        on_line(**{"main_lobe": 0.1} | options)
