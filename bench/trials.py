"""Times Antenna.trials beside a loop of Antenna.figures over the same perturbed antennas."""

import argparse
import time

from diatile import antenna

ERRORS = {"amplitude_error_db": 0.5, "phase_error_deg": 5, "failures": 0.02}
TAPERED = {"steer": (30, 45), "taper": "taylor:30:4"}
CONFORMAL = {"steer": (70, 20), "element": "cos:1"}
# A name, a layout, its feed, the position error in wavelengths, and the trials.
CASES = [
    ("Line of 64", antenna.line_layout(64, 0.5), TAPERED, 0, 10_000),
    ("16×16", antenna.grid_layout(16, 16, 0.5), TAPERED, 0, 2000),
    ("16×16", antenna.grid_layout(16, 16, 0.5), TAPERED, 0.01, 1000),
    ("16×16", antenna.grid_layout(16, 16, 0.5), TAPERED, 0.1, 1000),
    ("32×32", antenna.grid_layout(32, 32, 0.5), TAPERED, 0, 1000),
    ("100×100", antenna.grid_layout(100, 100, 0.5), TAPERED, 0, 200),
    ("Cylinder of 24×6", antenna.cylinder_layout(24, 6, radius=2, spacing=0.5), CONFORMAL, 0, 500),
]
LOOPED = 20


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--device", default="cpu")
    parser.add_argument("--threads", type=int)
    settings = vars(parser.parse_args())
    print("| Array | Position error | Method | Trials/s | Loop | Ratio | Largest difference, dB |")
    for name, layout, feed, position, count in CASES:
        array = antenna.Antenna(layout, wavelength=1, **feed)
        array.trials(1, **ERRORS, position_error=position, **settings)
        start = time.perf_counter()
        trials = array.trials(count, **ERRORS, position_error=position, **settings)
        rate = count / (time.perf_counter() - start)
        each = [trials.antenna(k) for k in range(LOOPED)]
        start = time.perf_counter()
        levels = [one.figures(**settings).sidelobe_db for one in each]
        loop = LOOPED / (time.perf_counter() - start)
        difference = abs(trials.sidelobe_db[:LOOPED] - levels).max()
        print(
            f"| {name} | {position} | {trials.method} | {rate:.0f} | {loop:.1f} "
            f"| {rate / loop:.1f} | {difference:.0e} |",
            flush=True,
        )


if __name__ == "__main__":
    main()
