"""Times diatile's Python calls beside the one-liners that they replace.

On a GPU the peer is PyTorch. On the CPU the peers are NumPy and, if it is installed, tabmat. Each
side allocates its result, and the results are compared before they are timed.
"""

import argparse
import importlib.util
import itertools
import re
import statistics
import sys
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

import diatile

Work = Callable[[], Any]

TYPES = {
    "u8": "uint8",
    "f16": "float16",
    "f32": "float32",
    "f64": "float64",
    "c64": "complex64",
    "c128": "complex128",
}
REAL, ALL, SIZES = "f32 f64", "f32 f64 c64 c128", "u8 f16 f32 f64 c128"

# The cases of diatile-bench, under the same names, and those of lstsq.
CASES = {
    "cuda": [
        ("gram", ALL, "10000000x16 4000000x50 2000000x128 50000x4096 3003x1001"),
        ("gram", REAL, "500000x512"),
        ("adb", REAL, "64x64x2000000 1000000x64x64"),
        ("adb", ALL, "16x16x16:batch=100000 64x64x64:batch=20000"),
        ("adb", ALL, "4096x4096x4096 8192x8192x8192 1001x777x3003"),
        ("transpose", SIZES, "16384x16384 10007x19997 19997x10007"),
        ("transpose", SIZES, "50000000x3 3x50000000 10000000x17 17x10000000"),
        ("permute", SIZES, "64x224x224x64:axes=0,3,1,2 64x64x224x224:axes=0,2,3,1"),
        ("ratios", REAL, "16384x16384 19997x10007"),
        ("lstsq", ALL, "1000000x32"),
        ("lstsq", "f64", "10000000x8 100000x512 1000000x32:responses=8"),
    ],
    "cpu": [
        ("gram", REAL, "2000000x32 100000x128 10000x512"),
        ("gram", ALL, "1000000x16 400000x50 3003x1001"),
        ("adb", REAL, "64x64x200000 200000x64x64 2048x2048x2048"),
        ("adb", ALL, "16x16x16:batch=10000 64x64x64:batch=1000 1024x1024x1024 1001x777x3003"),
        ("transpose", "u8 f32 f64", "8192x8192 5003x9973 16000000x3 3x16000000 3000000x17"),
        ("permute", "u8 f32 f64", "16x224x224x64:axes=0,3,1,2"),
        ("ratios", REAL, "8192x8192 9973x5003"),
        ("lstsq", ALL, "1000000x32"),
        ("lstsq", "f64", "4000000x4 20000x512 1000000x32:responses=8"),
    ],
}

SMALL_CASES = [
    "adb:f32:32x32x32",
    "adb:f64:64x64x64",
    "adb:f32:128x128x128",
    "gram:f32:64x8",
    "gram:f32:1000x32",
    "gram:f64:2000x16",
    "transpose:f32:32x32",
    "transpose:f32:100x200",
    "ratios:f32:32x32",
    "gram:f32:20000x32",
]


class Host:
    peer = "NumPy"

    def random(self, shape: tuple[int, ...], dtype: str) -> Any:
        """Between 1 and 2, so that no sum cancels and no divisor is small."""
        parts = np.random.default_rng(0).random((1 + ("complex" in dtype), *shape), np.float32) + 1
        values = parts[0] + 1j * parts[1] if len(parts) == 2 else parts[0]
        return (values * 100 if dtype == "uint8" else values).astype(dtype)

    def permuted(self, a: Any, axes: tuple[int, ...]) -> Any:
        return np.ascontiguousarray(a.transpose(axes))

    def fitted(self, x: Any, y: Any) -> Any:
        return np.linalg.lstsq(x, y, rcond=0)[0]

    def seconds(self, work: Work) -> list[float]:
        time.sleep(0.15)  # The other side's threads spin for a while after their work.
        work()
        times = []
        for _ in range(3):
            start = time.perf_counter()
            work()
            times.append(time.perf_counter() - start)
        return times


class Gpu(Host):
    peer = "PyTorch"

    def __init__(self) -> None:
        self.torch = importlib.import_module("torch")

    def random(self, shape: tuple[int, ...], dtype: str) -> Any:
        kind = getattr(self.torch, dtype)
        if dtype == "uint8":
            return self.torch.randint(100, 200, shape, dtype=kind, device="cuda")
        return self.torch.rand(shape, dtype=kind, device="cuda") + 1

    def permuted(self, a: Any, axes: tuple[int, ...]) -> Any:
        return a.permute(axes).contiguous()

    def fitted(self, x: Any, y: Any) -> Any:
        return self.torch.linalg.lstsq(x, y).solution

    def seconds(self, work: Work) -> list[float]:
        marks = [self.torch.cuda.Event(enable_timing=True) for _ in range(4)]
        for mark in marks:
            work()
            mark.record()
        self.torch.cuda.synchronize()
        return [start.elapsed_time(end) / 1000 for start, end in itertools.pairwise(marks)]


@dataclass
class Race:
    ours: Work
    peers: dict[str, Work]


def gram_race(machine: Host, x: Any, d: Any) -> Race:
    peers: dict[str, Work] = {machine.peer: lambda: (x.T.conj() * d) @ x}
    if "float" in str(x.dtype):
        peers[machine.peer] = lambda: (x.T * d) @ x
        if isinstance(x, np.ndarray) and importlib.util.find_spec("tabmat"):
            matrix = importlib.import_module("tabmat").DenseMatrix(x)
            peers["tabmat"] = lambda: matrix.sandwich(d)
    return Race(lambda: diatile.gram(x, d), peers)


def make_race(machine: Host, name: str) -> Race:
    operation, letters, size_text, *options = name.split(":")
    dtype, real = TYPES[letters], TYPES[{"c64": "f32", "c128": "f64"}.get(letters, letters)]
    sizes = tuple(map(int, size_text.split("x")))
    numbers = tuple(map(int, options[0].split("=")[1].split(","))) if options else ()
    if operation == "gram":
        return gram_race(machine, machine.random(sizes, dtype), machine.random(sizes[:1], real))
    if operation == "adb":
        m, n, k = sizes
        a, b = machine.random((*numbers, m, k), dtype), machine.random((*numbers, k, n), dtype)
        d = machine.random((*numbers, k), real)
        across, down = d[..., None, :], d[..., None]
        # The smaller operand is the one to scale.
        peer = (lambda: (a * across) @ b) if m <= n else (lambda: a @ (down * b))
        return Race(lambda: diatile.adb(a, d, b), {machine.peer: peer})
    a = machine.random(sizes, dtype)
    if operation == "lstsq":
        # Squares make responses that the columns explain only in part.
        y = a[:, : numbers[0] if numbers else 1] ** 2
        return Race(
            lambda: diatile.lstsq(a, y).coefficients, {machine.peer: lambda: machine.fitted(a, y)}
        )
    if operation == "ratios":
        # Only the whole matrix has a one-liner of a single pass.
        return Race(
            lambda: diatile.ratios(a, triangle="both"), {machine.peer: lambda: a / a.diagonal()}
        )
    axes = numbers or (1, 0)
    return Race(
        lambda: diatile.transpose(a, axes), {machine.peer: lambda: machine.permuted(a, axes)}
    )


def agree(ours: Any, theirs: Any) -> bool:
    # Loose, because it must allow for the peer's rounding over ten million terms.
    return bool((ours == theirs).all() or abs(ours - theirs).max() <= 1e-3 * abs(theirs).max())


def run_race(machine: Host, name: str, rounds: int) -> bool:
    race = make_race(machine, name)
    result = race.ours()
    try:
        is_right = all(agree(result, peer()) for peer in race.peers.values())
    except RuntimeError as error:  # cuSOLVER refuses PyTorch's tallest fits.
        print(f"{name:<42} the peer failed: {str(error)[:60]}", flush=True)
        return True
    del result
    sides = {"diatile": race.ours, **race.peers}
    times: dict[str, list[float]] = {side: [] for side in sides}
    for _ in range(rounds):
        for side, work in sides.items():
            times[side] += machine.seconds(work)
    ms = {side: 1000 * statistics.median(values) for side, values in times.items()}
    line = f"{name:<42} diatile {ms['diatile']:8.3f} ms"
    for side in race.peers:
        line += f"   {side} {ms[side]:8.3f} ms {ms[side] / ms['diatile']:6.2f}×"
    print(line if is_right else line + "   THE RESULTS DIFFER", flush=True)
    return is_right


def report_host_time(machine: Gpu) -> None:
    """What a call costs the calling thread, with a queue that is never full."""
    a, out = machine.random((32, 32), "float32"), machine.random((32, 32), "float32")
    w = a[0]
    calls: dict[str, tuple[Work, Work]] = {
        "adb:f32:32x32x32 out=": (
            lambda: diatile.adb(a, w, a, out=out),
            lambda: machine.torch.mm(a * w, a, out=out),
        )
    }
    for name in SMALL_CASES:
        race = make_race(machine, name)
        calls[name] = race.ours, race.peers[machine.peer]

    def microseconds(work: Work, count: int = 100) -> Iterator[float]:
        for _ in range(31):
            machine.torch.cuda.synchronize()
            start = time.perf_counter()
            for _ in range(count):
                work()
            yield 1e6 * (time.perf_counter() - start) / count

    for name, sides in calls.items():
        ours, theirs = (statistics.median(microseconds(work)) for work in sides)
        print(f"{'host time: ' + name:<42} diatile {ours:8.1f} µs   PyTorch {theirs:8.1f} µs")


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--device", choices=CASES, help="by default cuda, if there is a GPU")
    parser.add_argument("--filter", default="", help="a regular expression for the cases' names")
    parser.add_argument("--rounds", type=int, default=3, help="turns of three timed calls a side")
    arguments = parser.parse_args()
    found = diatile.devices().usable
    device = arguments.device or ("cuda" if len(found) > 1 else "cpu")
    if device == "cuda" and len(found) == 1:
        parser.error(diatile.devices().gpu_problem)
    if device == "cuda" and not importlib.util.find_spec("torch"):
        parser.error("the GPU's peer is PyTorch, which is not installed; try --device cpu")
    machine = Gpu() if device == "cuda" else Host()
    print(found[1].name if device == "cuda" else f"{found[0].name}, {found[0].processors} threads")

    if isinstance(machine, Gpu) and re.search(arguments.filter, "host time"):
        report_host_time(machine)
    names = [
        f"{operation}:{letters}:{shape}"
        for operation, types, shapes in CASES[device]
        for shape in shapes.split()
        for letters in types.split()
    ]
    chosen = [name for name in names if re.search(arguments.filter, name)]
    agreed = [run_race(machine, name, arguments.rounds) for name in chosen]
    return 0 if all(agreed) else 1


if __name__ == "__main__":
    sys.exit(main())
