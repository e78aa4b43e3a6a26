"""Times a streamed `gram` from ordinary host memory, beside a copy from pinned memory.

PyTorch makes the copy, which is the most that the bus can carry.
"""

import argparse
import statistics
import time
from collections.abc import Callable
from functools import partial

import numpy as np
import torch

import diatile


def median_seconds(work: Callable[[], object], runs: int) -> float:
    times = []
    for _ in range(runs + 1):
        start = time.perf_counter()
        work()
        torch.cuda.synchronize()
        times.append(time.perf_counter() - start)
    return statistics.median(times[1:])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--gib", type=float, default=16, help="of each table")
    parser.add_argument("--runs", type=int, default=3)
    parser.add_argument("--threads", type=int)
    arguments = parser.parse_args()

    pinned = torch.ones(1 << 30, dtype=torch.uint8).pin_memory()
    target = torch.empty_like(pinned, device="cuda")
    bus = len(pinned) / median_seconds(lambda: target.copy_(pinned, non_blocking=True), 7)
    print(f"A copy from pinned memory: {bus / 1e9:.1f} GB/s")
    print("| Table | Seconds | GB/s | Of the copy's |\n| --- | ---: | ---: | ---: |")
    memory = np.empty(int(arguments.gib * 2**30), np.uint8)
    for dtype, columns in (("float32", 16), ("float64", 64), ("float64", 512)):
        x = memory.view(dtype).reshape(-1, columns)
        x[...] = 1
        gram = partial(
            diatile.gram, x, device="cuda", memory_limit=1 << 30, threads=arguments.threads
        )
        if not np.allclose(gram(), len(x), rtol=1e-6):
            raise SystemExit("the result is wrong")
        seconds = median_seconds(gram, arguments.runs)
        rate = x.nbytes / seconds
        cells = f"{seconds:.3f} | {rate / 1e9:.1f} | {rate / bus:.0%}"
        print(f"| {len(x)}×{columns} {dtype} | {cells} |", flush=True)


if __name__ == "__main__":
    main()
