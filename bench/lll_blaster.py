"""Reduces a basis with BLASter for diatile-bench-lll, and prints the time of the reduction alone.

The settings are those of BLASter's own command line, except that it may use every core.
"""

import argparse
import importlib
import math
import os
import sys
import time

BLOCK_ROWS = 64


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", help="the folder that holds the built package blaster")
    parser.add_argument("threads", type=int)
    parser.add_argument("input")
    parser.add_argument("output")
    arguments = parser.parse_args()

    # As in BLASter's launcher: the threads of NumPy's OpenBLAS would fight its own.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    sys.path.insert(0, arguments.folder)
    blaster = importlib.import_module("blaster")
    columns = blaster.IO.read_qary_lattice(arguments.input)
    cores = min(arguments.threads, math.ceil(columns.shape[1] / BLOCK_ROWS))

    start = time.perf_counter()
    _, reduced, _ = blaster.reduce(columns, lll_size=BLOCK_ROWS, cores=cores, use_seysen=True)
    seconds = time.perf_counter() - start
    blaster.IO.write_lattice(reduced, arguments.output)
    print(f"Reduction took {1e3 * seconds:.3f} milliseconds.")


if __name__ == "__main__":
    main()
