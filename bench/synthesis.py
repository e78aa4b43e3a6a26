"""Times `diatile synthesize` on a sunflower layout, beside CVXPY with Clarabel.

The layout has 64 elements within 2.5 wavelengths, and grows at that density. It is steered to
u = 0.3, with a main lobe of 1.5 wavelengths over its diameter and an efficiency of at least 0.5.
NumPy judges each result on a dense grid.
"""

import argparse
import json
import statistics
import subprocess
import tempfile
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import synthesis_peer
from synthesis_peer import Complexes, Reals

BEAM = np.array([0.3, 0.0])
EFFICIENCY = 0.5
# Samples for each lobe's width: to judge within 0.02 dB, and for the peer to start from.
JUDGING_DENSITY = 32
STARTING_DENSITY = 1.5


@dataclass(frozen=True)
class Case:
    count: int

    @property
    def radius(self) -> float:
        return 2.5 * (self.count / 64) ** 0.5

    @property
    def main_lobe(self) -> float:
        return 0.75 / self.radius

    @property
    def gap_db(self) -> float:
        return 0.5 if self.count >= 10_000 else 0.1

    @property
    def positions(self) -> Reals:
        index = np.arange(self.count)
        places = self.radius * np.sqrt((index + 0.5) / self.count)
        angles = index * np.pi * (3 - 5**0.5)
        return np.column_stack([places * np.cos(angles), places * np.sin(angles)])

    def grid(self, density: float) -> tuple[Reals, Reals, Any]:
        """Its axis, its points, and which of them are sidelobes."""
        axis = np.linspace(-1, 1, round(4 * self.radius * density) + 1)
        points = np.stack(np.meshgrid(axis, axis, indexing="ij"), axis=-1)
        is_visible = np.linalg.norm(points, axis=-1) <= 1
        return axis, points, is_visible & (np.linalg.norm(points - BEAM, axis=-1) >= self.main_lobe)

    def borders(self, density: float) -> list[Reals]:
        circles = []
        for centre, radius in ((0 * BEAM, 1.0), (BEAM, self.main_lobe)):
            count = round(4 * np.pi * radius * self.radius * density)
            angles = np.linspace(0, 2 * np.pi, count, endpoint=False)
            circles.append(centre + radius * np.column_stack([np.cos(angles), np.sin(angles)]))
        return circles

    def peaks(self, weights: Complexes) -> tuple[Reals, Reals]:
        """The places and levels of the sidelobes' tops, and of those along the borders."""
        positions = self.positions
        axis, points, is_sidelobe = self.grid(JUDGING_DENSITY)
        along_u, along_v = (np.exp(2j * np.pi * np.outer(axis, way)) for way in positions.T)
        levels = np.abs((along_u * weights) @ along_v.T)
        is_top = is_sidelobe.copy()
        for shift in ((0, 1), (1, 0), (1, 1), (1, -1)):
            for sign in (1, -1):
                is_top &= levels >= np.roll(levels, sign * np.array(shift), axis=(0, 1))
        places, tops = [points[is_top]], [levels[is_top]]
        for circle in self.borders(JUDGING_DENSITY):
            parts = np.array_split(circle, 64)
            levels = np.abs(
                np.concatenate(
                    [np.exp(2j * np.pi * part @ positions.T) @ weights for part in parts]
                )
            )
            is_top = (levels >= np.roll(levels, 1)) & (levels >= np.roll(levels, -1))
            places.append(circle[is_top])
            tops.append(levels[is_top])
        gain = abs(np.exp(2j * np.pi * positions @ BEAM) @ weights)
        return np.concatenate(places), np.concatenate(tops) / gain


def time_diatile(case: Case, arguments: argparse.Namespace, folder: Path) -> list[str]:
    layout, output = folder / "layout.npy", folder / "weights.npy"
    np.save(layout, case.positions)
    command = [
        *(arguments.diatile, "synthesize", str(layout), "--wavelength", "1", "-o", str(output)),
        *("--steer", f"{np.degrees(np.arcsin(BEAM[0]))},0", "--main-lobe", str(case.main_lobe)),
        *("--min-efficiency", str(EFFICIENCY), "--gap", str(case.gap_db)),
        *("--device", arguments.device, "--json"),
    ]
    reports = [json.loads(subprocess.check_output(command)) for _ in range(arguments.runs)]
    weights, report = np.load(output), reports[-1]
    judged = 20 * np.log10(case.peaks(weights)[1].max())
    efficiency = np.abs(weights).sum() ** 2 / (case.count * np.linalg.norm(weights) ** 2)
    if judged - report["bound_db"] > case.gap_db or efficiency < EFFICIENCY - 1e-9:
        raise SystemExit(f"NumPy finds {judged} dB and an efficiency of {efficiency}: {report}")
    seconds = statistics.median(report["seconds"] for report in reports)
    levels = (report["sidelobe_db"], judged, report["bound_db"])
    return [f"diatile on {report['device']}", f"{seconds:.3f}", *(f"{db:.3f}" for db in levels)]


def time_peer(case: Case) -> list[str]:
    _, points, is_sidelobe = case.grid(STARTING_DENSITY)
    start = np.concatenate([points[is_sidelobe], *case.borders(2 * STARTING_DENSITY)])
    seconds, level, bound = synthesis_peer.synthesize(
        case.positions, BEAM, start, EFFICIENCY, case.gap_db, case.peaks
    )
    return ["CVXPY with Clarabel", f"{seconds:.1f}", "", f"{level:.3f}", f"{bound:.3f}"]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("elements", type=int, nargs="*", default=[256])
    parser.add_argument("--diatile", default="build/bin/diatile", help="the program")
    parser.add_argument("--device", default="cpu")
    parser.add_argument("--runs", type=int, default=5)
    parser.add_argument("--peer", action="store_true", help="time CVXPY too, which takes minutes")
    arguments = parser.parse_args()

    print("| Elements | Solver | Seconds | Sidelobes, dB | By NumPy | Bound |")
    print("| ---: | --- | ---: | ---: | ---: | ---: |")
    for case in map(Case, arguments.elements):
        with tempfile.TemporaryDirectory() as folder:
            rows = [time_diatile(case, arguments, Path(folder))]
        rows += [time_peer(case)] if arguments.peer else []
        for row in rows:
            print(f"| {case.count} | {' | '.join(row)} |", flush=True)


if __name__ == "__main__":
    main()
