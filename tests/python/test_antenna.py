"""diatile.antenna, against sums in NumPy and closed forms."""

import dataclasses
import doctest
import gc
import json
import os
import pickle
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest
from sides import random, run_python

from diatile import antenna
from diatile.antenna import Antenna, Element, Layout

DATA = Path(os.environ.get("DIATILE_DATA") or Path(__file__).parents[3] / "shared/data")
POSITIONS = 2 * random((40, 3))
WEIGHTS = random((40,), "complex128")


@pytest.fixture
def cloud():
    return Antenna(POSITIONS, wavelength=1, weights=WEIGHTS)


def unit_vectors(theta, phi):
    theta, phi = np.radians(np.broadcast_arrays(theta, phi))
    return np.stack([np.sin(theta) * np.cos(phi), np.sin(theta) * np.sin(phi), np.cos(theta)], -1)


def cloud_field(theta, phi):
    return np.exp(2j * np.pi * unit_vectors(theta, phi) @ POSITIONS.T) @ WEIGHTS


def assert_close(values, expected, within=1e-7):
    assert np.shape(values) == np.shape(expected)
    np.testing.assert_allclose(values, expected, rtol=0, atol=within)


def test_patterns_in_each_kind_of_coordinates(cloud, device):
    theta, phi = np.array([-20.0, 0, 75, 130]), np.array([10, 200, 300])
    expected = cloud_field(theta[:, None], phi)
    polar = cloud.pattern(theta=theta, phi=phi, device=device)
    assert polar.coordinates == "theta_phi" and polar.cross is None
    assert_close(polar.field, expected)
    assert_close(polar.db, 20 * np.log10(abs(expected)), 1e-5)
    assert_close(polar.relative_db, 20 * np.log10(abs(expected) / abs(expected).max()), 1e-5)
    assert_close(cloud.pattern(azimuth=phi, elevation=90 - theta, device=device).field, expected.T)

    paired = cloud.pattern(theta=theta[:, None], phi=phi, paired=True, device=device)
    assert_close(paired.field, expected)
    assert paired.axes[1].shape == (4, 3)
    assert_close(cloud.pattern(u=0, v=0.5, device=device).field, cloud_field(30, 90))
    cut = cloud.cut(45, device=device)
    assert_close(cut.field, cloud_field(np.linspace(-180, 180, 3601), 45))
    assert cloud.pattern(theta=[], phi=phi, device=device).relative_db.shape == (0, 3)


def test_the_uv_grid_and_its_zoom(cloud, device):
    grid = cloud.pattern(5, device=device)
    assert grid.axes[0].tolist() == [-1, -0.5, 0, 0.5, 1]
    assert_close(grid.field[1, 2], cloud_field(30, 180))
    assert np.isnan(grid.field[0, 0]) and np.nanmax(grid.relative_db) == 0

    layout = antenna.grid_layout(8, 8, 0.5)
    steered = Antenna(layout, wavelength=1, steer=(30, 90))
    for array in (steered, Antenna(layout, wavelength=1, weights=steered.weights)):
        zoomed = array.pattern(3, zoom=10, device=device)
        assert_close(zoomed.axes, [[-0.1, 0, 0.1], [0.4, 0.5, 0.6]], 1e-5)


def test_figures_of_known_arrays(device):
    line = Antenna(antenna.line_layout(100, 0.5), wavelength=1, steer=60).figures(device=device)
    assert line.peak == pytest.approx((60, 0), abs=1e-4)
    assert line.beamwidth_deg == (pytest.approx(2.03147, abs=1e-4), None)
    assert line.sidelobe_db == pytest.approx(-13.2585, abs=1e-3)
    assert line.elements == 100 and line.search.is_along_axis and line.notes
    assert pickle.loads(pickle.dumps(line)) == line
    assert json.loads(json.dumps(dataclasses.asdict(line)))["grating_lobes"] == []
    with pytest.raises(dataclasses.FrozenInstanceError):
        line.elements = 1

    sparse = Antenna(antenna.grid_layout(8, 8, 1), wavelength=1, steer=(30, 0))
    other = sparse.figures(beam=(29, 180), search_theta_deg=80, threads=1, device=device)
    assert other.search.theta_deg == 80 and other.peak == pytest.approx((30, 180), abs=1e-4)
    assert [round(lobe.theta_deg, 3) for lobe in other.grating_lobes] == [30]


def test_directivity_is_the_pair_sum(cloud, device):
    distances = np.linalg.norm(POSITIONS[:, None] - POSITIONS, axis=-1)
    power = (WEIGHTS @ np.sinc(2 * distances) @ WEIGHTS.conj()).real
    figures = cloud.figures(device=device)
    peak = abs(cloud_field(*figures.peak))
    assert figures.peak_db == pytest.approx(20 * np.log10(peak), abs=1e-4)
    assert figures.directivity_dbi == pytest.approx(10 * np.log10(peak**2 / power), abs=1e-3)


def test_weights_are_the_product_of_their_parts():
    x = np.arange(9) * 0.2
    amplitudes = antenna.taper(x, "hamming")
    array = Antenna(
        x, frequency=686, speed=343, design=343, steer=-30, weights=WEIGHTS[:9], taper="hamming"
    )
    assert (array.wavelength, array.frequency, array.steer) == (0.5, 686, (-30, 0))
    assert_close(array.weights, WEIGHTS[:9] * amplitudes * np.exp(1j * np.pi * x))
    assert any("Hamming" in remark for remark in array.remarks)
    assert_close(Antenna(x, wavelength=1, steer=20, phase_bits=2).weights ** 4, np.ones(9))
    assert Antenna(x, wavelength=1).steer == (0, 0)
    assert Antenna(x, wavelength=1, steer=None).steer is None


def test_arrays_outlive_their_owners_and_inputs_are_copied():
    positions = POSITIONS.copy()
    layout = Layout(positions)
    positions[:] = 0
    array = Antenna(layout, wavelength=1, weights=WEIGHTS)
    weights, field = array.weights, array.cut(0, [10, 20]).field
    assert not field.flags.owndata and field.flags.writeable
    assert not weights.flags.writeable and not layout.positions.flags.writeable
    del array
    gc.collect()
    assert_close(weights, WEIGHTS)
    assert_close(field, cloud_field([10, 20], 0))


def test_generated_layouts(tmp_path):
    assert_close(antenna.grid_layout(2, 2, 1, 4).positions[1], [0.5, -2, 0])
    assert len(antenna.triangular_layout(3, 4, 1)) == 12 and len(antenna.rings_layout(2, 1)) == 19
    assert_close(np.linalg.norm(antenna.spiral_layout(2, 4).positions[0]), 2)
    cylinder = antenna.cylinder_layout(6, 2, radius=3, spacing=1)
    assert_close(cylinder.normals, cylinder.positions * [1, 1, 0] / 3)
    moved = cylinder.jittered(0.1, seed=3)
    assert 0.01 < abs(moved.positions - cylinder.positions).max() <= 0.1
    moved.save(tmp_path / "cylinder.csv")
    for again in (
        antenna.read_layout(tmp_path / "cylinder.csv"),
        pickle.loads(pickle.dumps(moved)),
    ):
        assert_close(again.positions, moved.positions, 0)
        assert_close(again.normals, cylinder.normals)


def test_elements(device):
    def alone(element, layout=(0,), **directions):
        return Antenna(layout, wavelength=1, element=element).pattern(**directions, device=device)

    assert_close(alone(Element.cosine(2), theta=[60, 120], phi=0).field, [0.25, 0])
    assert_close(alone("cos:1", Layout([0], normals=(1, 0, 0)), theta=30, phi=0).field, 0.5)
    along_y = alone(Element.dipole((0, 1, 0)), theta=0, phi=0, co_polar="y")
    assert_close([abs(along_y.field), abs(along_y.cross)], [1, 0])

    # A short dipole along x.
    theta, phi = np.arange(0, 181, 5), np.arange(0, 360, 5)
    t, p = np.meshgrid(np.radians(theta), np.radians(phi), indexing="ij")
    fields = np.cos(t) * np.cos(p), -np.sin(p)
    for angles in ((theta, phi), (np.degrees(t), np.degrees(p))):
        short = Antenna([0], wavelength=1, element=Element.from_arrays(*angles, *fields))
        assert short.figures(device=device).directivity_dbi == pytest.approx(1.761, abs=2e-3)
    plain = Element.from_arrays(theta, phi, 2 + np.cos(t))
    assert not plain.is_polarised
    assert_close(alone(plain, theta=62, phi=7).field, 2 + np.cos(np.radians(62)), 1e-4)


def test_sweeps(device):
    line = antenna.line_layout(64, 0.5)
    band = {"frequency": [80, 100, 120], "speed": 100, "device": device}
    rows = antenna.sweep(line, steer=[(0, 0), (30, 0)], **band)
    assert [(row.frequency, row.design, row.steer) for row in rows[:2]] == [
        (80, 100, (0, 0)),
        (80, 100, (30, 0)),
    ]
    squint = np.degrees(np.arcsin(50 / np.array(band["frequency"])))
    assert_close([row.figures.peak.theta_deg for row in rows[1::2]], squint, 1e-4)
    rows = antenna.sweep(line, steer=(30, 0), steering="delay", **band)
    assert_close([row.figures.peak.theta_deg for row in rows], [30, 30, 30], 1e-4)


def test_saved_patterns(cloud, device, tmp_path):
    pattern = cloud.pattern(theta=[0, 40], phi=[0, 90, 180], device=device)
    pattern.save(tmp_path / "a.npz")
    with np.load(tmp_path / "a.npz") as saved:
        assert_close(saved["pattern"], cloud_field(saved["theta_deg"][:, None], saved["phi_deg"]))
        assert_close(saved["weights"], WEIGHTS)
        assert json.loads(saved["settings"].item())["wavelength"] == 1
    pattern.save(str(tmp_path / "a.csv"))
    lines = [line for line in (tmp_path / "a.csv").read_text().splitlines() if line[0] != "#"]
    table = np.genfromtxt(lines, delimiter=",", names=True)
    assert_close(table["db"], pattern.db.ravel())


def test_plots(device, tmp_path):
    array = Antenna(antenna.grid_layout(6, 6, 1), wavelength=1, steer=(20, 45))
    figures = array.plot(tmp_path / "a.png", uv=64, device=device)
    assert figures.grating_lobes and (tmp_path / "a.png").read_bytes().startswith(b"\x89PNG")
    array.plot(tmp_path / "b.svg", figures, uv=64, zoom=2, range_db=30, title="θ", device=device)
    assert "<svg" in (tmp_path / "b.svg").read_text()
    with pytest.raises(ValueError, match="figures are of 36 elements"):
        Antenna([0], wavelength=1).plot(tmp_path / "c.png", figures)


def test_files(tmp_path):
    wide = tmp_path / os.fsdecode(b"wid\xe9.csv")
    wide.write_text("kind,a,b,c\nlow,9,0,0\nlow,9,0.5,0\nmid,9,1,0\nhigh,9,0.1,7\n")
    for columns in ("b,c", ["b", "c"], (3, 4)):
        layout = antenna.read_layout(wide, columns=columns, where={"kind": ["low", "mid"]})
        assert layout.positions[:, 0].tolist() == [0, 0.5, 1]
    (tmp_path / "w.txt").write_text("1\n2j\n-3\n")
    assert antenna.read_weights(tmp_path / "w.txt", 3).tolist() == [1, 2j, -3]
    assert Antenna(layout, wavelength=1, weights=tmp_path / "w.txt").weights[1] == 2j

    (tmp_path / "doubtful.csv").write_text("0,1\n0.5,0.25\n1.5,0.75\n")
    with pytest.warns(antenna.FileWarning, match="doubtful.csv") as caught:
        Antenna(tmp_path / "doubtful.csv", wavelength=1)
    assert caught[0].filename == __file__


def test_a_real_station(device):
    path = DATA / "arrays/oskar_example_station_layout.txt"
    if not path.exists():
        pytest.skip(f"{path} is absent")
    figures = Antenna(path, frequency=100e6).figures(device=device)
    assert figures.directivity_dbi == pytest.approx(35.4303, abs=1e-3)
    assert figures.sidelobe_db == pytest.approx(-17.48, abs=0.01)
    assert figures.beamwidth_deg == pytest.approx((2.2064, 2.2064), abs=1e-3)


def pair(**options):
    return Antenna([0, 0.5], **{"wavelength": 1} | options)


MISTAKES = [
    (lambda: Antenna("absent.csv", wavelength=1), FileNotFoundError, "absent.csv"),
    (lambda: pair(weights=Path("absent")), FileNotFoundError, "absent"),
    (lambda: pair(element="absent.ffd"), FileNotFoundError, "absent.ffd"),
    (lambda: pair().plot("absent/a.png"), FileNotFoundError, "absent/a.png"),
    (lambda: pair().plot("a.jpg"), ValueError, r"\.png"),
    (lambda: pair(element="dipol"), ValueError, "dipol"),
    (lambda: pair(frequency=1), TypeError, "either frequency"),
    (lambda: pair(speed=343), TypeError, "only with frequency"),
    (lambda: pair(wavelength="1m"), TypeError, "wavelength must be real"),
    (lambda: pair(wavelength=[1, 2]), TypeError, "one number"),
    (lambda: pair(wavelength=-1), ValueError, "positive"),
    (lambda: pair(steer=(1, 2, 3)), ValueError, "steer must be"),
    (lambda: pair(weights=[]), ValueError, r"must be \(2,\)"),
    (lambda: pair(weights=np.ma.masked_equal([1, 2], 2)), ValueError, "masked"),
    (lambda: pair(phase_bits=2.5), TypeError, "phase_bits must be an integer"),
    (lambda: Layout(np.zeros((3, 10))), ValueError, "a row for each element"),
    (lambda: Layout([1j]), TypeError, "positions must be real"),
    (lambda: Antenna([], wavelength=1), ValueError, "no elements"),
    (lambda: Element.from_arrays([0, 9], [0, 9, 18], np.ones((3, 2))), ValueError, "do not fit"),
    (lambda: pair().pattern(theta=0, azimuth=0), ValueError, "each choose the directions"),
    (lambda: pair().pattern(9, theta=0), ValueError, "no coordinates"),
    (lambda: pair().pattern(theta=np.ones((2, 2))), ValueError, "paired=True"),
    (lambda: pair().pattern(4_000_000), MemoryError, "directions"),
    (lambda: pair().figures(device="tpu"), ValueError, "device is 'tpu'"),
    (lambda: antenna.sweep([0, 1], wavelength=1, steer=[0, 30]), ValueError, "rows of them"),
]


@pytest.mark.parametrize(("call", "error", "message"), MISTAKES, ids=[row[2] for row in MISTAKES])
def test_mistakes_are_named(call, error, message):
    with pytest.raises(error, match=message):
        call()


def test_threads_share_an_antenna(cloud, device):
    with ThreadPoolExecutor(4) as pool:
        cuts = list(pool.map(lambda phi: cloud.cut(phi, device=device), range(8)))
    for phi, cut in enumerate(cuts):
        assert_close(cut.field, cloud_field(cut.axes[0], phi))


def test_ctrl_c_stops_a_sweep_that_holds_no_gil():
    printed = run_python("""
        import os, signal, threading, numpy as np
        from diatile import antenna
        signal.signal(signal.SIGINT, signal.default_int_handler)
        layout = antenna.spiral_layout(10_000, 40)
        threading.Timer(0.3, os.kill, (os.getpid(), signal.SIGINT)).start()
        try:
            antenna.sweep(layout, wavelength=np.linspace(1, 2, 1_000_000))
        except KeyboardInterrupt:
            print(antenna.Antenna([0, 0.5], wavelength=1).figures().elements)
        """)
    assert printed == "2\n"


def test_it_is_documented():
    runner = doctest.DocTestRunner()
    items = [getattr(antenna, name) for name in antenna.__all__]
    for item in [antenna, *filter(callable, items)]:
        assert item.__doc__
        names = dict(vars(antenna))
        runner.run(doctest.DocTestParser().get_doctest(item.__doc__, names, item.__name__, None, 0))
    assert runner.tries >= 6 and runner.failures == 0
