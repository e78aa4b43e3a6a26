"""Times whole commands as several CPU ranks of one thread each, beside one such process.

A time is the least of the repeats, since other work on the machine only adds to it.
"""

import argparse
import json
import os
import shlex
import subprocess
import tempfile
import time
from pathlib import Path

import numpy as np

CASES = {
    "Sweep of 32×32, 240 rows": "pattern grid.csv --wavelength 0.8:1.2:40 --steer 0:60:6,30",
    "8,000 trials of 32×32": "pattern grid.csv --wavelength 1 --trials 8000 --phase-error 5",
    "5,000 q-ary bases of 64 rows": "lll bases.npy -o reduced.npy",
    "600 of 128 rows": "lll large.npy -o reduced.npy",
}


def qary_bases(count, rows, modulus=2**30 - 35):
    half = rows // 2
    bases = np.tile(np.diag([1] * half + [modulus] * half), (count, 1, 1))
    bases[:, :half, half:] = np.random.default_rng(0).integers(modulus, size=(count, half, half))
    return bases


def timed(command, folder):
    """The seconds of the whole command, and those that it reports for computing."""
    start = time.perf_counter()
    output = subprocess.check_output(command, cwd=folder, stdin=subprocess.DEVNULL)
    return time.perf_counter() - start, json.loads(output)["seconds"]


def seconds_of_two_at_once(command, folder):
    """Each does the whole job, so this shows how far the machine itself scales."""
    start = time.perf_counter()
    with subprocess.Popen(command, cwd=folder, stdout=subprocess.DEVNULL):
        timed(command, folder)
    return time.perf_counter() - start


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--program", type=Path, default="build/bin/diatile")
    parser.add_argument("--launcher", default="mpirun -n 2")
    parser.add_argument("--repeats", type=int, default=3)
    settings = parser.parse_args()
    program = settings.program.resolve()
    print(f"Load before: {os.getloadavg()[0]:.2f}")
    print("| Case | Alone, s | Ranks, s | Ratio | Ratio of the computing | Of two apart |")
    with tempfile.TemporaryDirectory() as folder:
        layout = [program, "layout", "grid", "32x32", "-o", "grid.csv"]
        subprocess.check_output(layout, cwd=folder)
        np.save(Path(folder, "bases.npy"), qary_bases(5000, 64))
        np.save(Path(folder, "large.npy"), qary_bases(600, 128))
        for name, arguments in CASES.items():
            command = [program, *arguments.split(), "--device", "cpu", "--threads", "1", "--json"]
            samples = [
                (
                    *timed(command, folder),
                    *timed(shlex.split(settings.launcher) + command, folder),
                    seconds_of_two_at_once(command, folder),
                )
                for _ in range(settings.repeats)
            ]
            alone, work, shared, shared_work, pair = map(min, zip(*samples, strict=True))
            ratios = f"{alone / shared:.2f} | {work / shared_work:.2f} | {2 * alone / pair:.2f}"
            print(f"| {name} | {alone:.2f} | {shared:.2f} | {ratios} |", flush=True)


if __name__ == "__main__":
    main()
