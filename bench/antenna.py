"""Times `diatile pattern` from a CSV file to its figures and picture, beside phased-array-modeling.

Each run is a whole process, on a half-wave grid whose elements are jittered by 0.1 wavelengths. The
peer runs antenna_peer.py under --peer-python, and is left out if that cannot import it.
"""

import argparse
import json
import math
import os
import statistics
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path
from typing import Any

HERE = Path(__file__).resolve().parent
MAP_SIDE = 1024
# The peer holds a phase and two complex numbers for each pair of an element and a direction.
PEER_BYTES_FOR_A_PAIR = 40


@dataclass(frozen=True)
class Timing:
    seconds: float
    peak_bytes: float
    report: dict[str, Any]


def run_once(command: list[str]) -> Timing:
    start = time.perf_counter()
    with subprocess.Popen(command, stdout=subprocess.PIPE) as process:
        assert process.stdout is not None
        printed = process.stdout.read()
        _, status, usage = os.wait4(process.pid, 0)
        process.returncode = os.waitstatus_to_exitcode(status)
    seconds = time.perf_counter() - start
    if process.returncode != 0:
        sys.exit(f"{' '.join(command)} ended with status {process.returncode}")
    return Timing(seconds, 1024 * usage.ru_maxrss, json.loads(printed))


def median_of(command: list[str], runs: int) -> Timing:
    timings = [run_once(command) for _ in range(runs)]
    return Timing(
        statistics.median(timing.seconds for timing in timings),
        statistics.median(timing.peak_bytes for timing in timings),
        timings[-1].report,
    )


def print_row(cells: list[str]) -> None:
    print(f"| {' | '.join(cells)} |", flush=True)


def print_timing(side: int, program: str, timing: Timing, own: Timing) -> None:
    def shown(value: float | None, form: str) -> str:
        return "none" if value is None else format(value, form)

    report = timing.report
    is_partial = not report.get("search", {}).get("is_complete", True)
    print_row(
        [
            f"{side}×{side}",
            program,
            f"{timing.seconds:.2f}",
            f"{timing.seconds / own.seconds:.1f}",
            f"{timing.peak_bytes / 1e9:.2f}",
            shown(report["directivity_dbi"], ".3f"),
            shown(report["beamwidth_deg"][0], ".4f"),
            shown(report["sidelobe_db"], ".2f") + (" (partial search)" if is_partial else ""),
        ]
    )


def has_peer(python: str) -> bool:
    try:
        done = subprocess.run([python, "-c", "import phased_array"], capture_output=True)
    except OSError:
        return False
    return done.returncode == 0


def peer_cases(arguments: argparse.Namespace) -> list[tuple[int, str]]:
    """Each side, with the way that the peer is used on it."""
    if not has_peer(arguments.peer_python):
        print(
            f"The peer is left out: {arguments.peer_python} cannot import it. "
            "Run pip install phased-array-modeling, or give --peer-python.",
            file=sys.stderr,
        )
        return []
    largest = math.isqrt(int(arguments.peer_gb * 1e9 / PEER_BYTES_FOR_A_PAIR / MAP_SIDE**2))
    whole = [(largest, "whole")] if largest >= 4 else []
    return whole + [(side, "blocks") for side in arguments.peer_sides]


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("--diatile", default=str(HERE.parent / "build/bin/diatile"), help="the program")
    add("--device", default="cpu", help="cpu, cuda or auto")
    add("--sides", type=int, nargs="*", default=[100, 1000], help="of the grids")
    add("--runs", type=int, default=5, help="of diatile, for each median")
    add("--peer-python", default=sys.executable, help="an interpreter that has the peer")
    add("--peer-runs", type=int, default=1, help="of the peer, for each median")
    add(
        "--peer-gb",
        type=float,
        default=5,
        help="its own calls take the largest grid that fits in so many GB; 0 leaves them out",
    )
    add(
        "--peer-sides",
        type=int,
        nargs="*",
        default=[100],
        help="grids for the peer in blocks of directions on every core; 100 takes minutes",
    )
    return parser.parse_args()


def main() -> None:
    arguments = parse_arguments()
    if not os.access(arguments.diatile, os.X_OK):
        sys.exit(f"there is no program {arguments.diatile}; run make build, or give --diatile")
    peers = peer_cases(arguments)
    headings = ["Grid", "Program", "Seconds", "Over diatile's", "Peak GB"]
    headings += ["Directivity dBi", "Beamwidth °", "Sidelobe dB"]
    print_row(headings)
    print_row(["---"] * len(headings))
    with tempfile.TemporaryDirectory() as folder:
        layout, picture = f"{folder}/layout.csv", f"{folder}/picture.png"
        for side in sorted({*arguments.sides, *(side for side, _ in peers)}):
            grid = ["grid", f"{side}x{side}", "--spacing", "0.5", "--jitter", "0.1", "-o", layout]
            subprocess.run([arguments.diatile, "layout", *grid], check=True, stdout=subprocess.PIPE)
            command = [arguments.diatile, "pattern", layout, "--wavelength", "1", "--json"]
            command += ["--plot", picture, "--uv", str(MAP_SIDE), "--device", arguments.device]
            own = median_of(command, arguments.runs)
            print_timing(side, f"diatile on {own.report['device']}", own, own)
            for way in (way for peer_side, way in peers if peer_side == side):
                command = [arguments.peer_python, str(HERE / "antenna_peer.py"), way]
                command += [layout, picture, str(MAP_SIDE)]
                timing = median_of(command, arguments.peer_runs)
                print_timing(side, f"phased-array-modeling, {way}", timing, own)


if __name__ == "__main__":
    main()
