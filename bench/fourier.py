"""Times Fourier sums beside their peers, and the automatic choice beside each forced method.

A peer that Python cannot import is left out; --peers adds a folder to look in. On a GPU the peers
are cuFINUFFT and KeOps, and PyTorch holds the arrays. On the CPU they are FINUFFT and NumPy.
"""

import argparse
import functools
import importlib
import importlib.util
import itertools
import math
import re
import shutil
import statistics
import subprocess
import sys
import time
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

import diatile

Work = Callable[[], Any]


class Host:
    nufft = "finufft"

    def __init__(self) -> None:
        self.xp: Any = np
        self.rng = np.random.default_rng(0)

    def array(self, values: Any, dtype: str) -> Any:
        return np.ascontiguousarray(values, dtype)

    def empty(self, shape: tuple[int, ...], dtype: str) -> Any:
        return np.empty(shape, dtype)

    def wait(self) -> None:
        pass

    def settle(self) -> None:
        time.sleep(0.1)  # The other side's threads spin for a while after their work.

    def uniform(self, shape: tuple[int, ...], half: float, dtype: str = "float64") -> Any:
        return self.array(self.rng.uniform(-half, half, shape), dtype)

    def weights(self, count: int, dtype: str) -> Any:
        return self.array(self.rng.normal(size=count) + 1j * self.rng.normal(size=count), dtype)

    def axis(self, side: int, dtype: str = "float64") -> Any:
        return self.array((np.arange(side) - side // 2) * 2 / side, dtype)

    def milliseconds(self, work: Work, budget: float = 0.1) -> float:
        """The median by the host's clock, with the wait for the result."""
        times: list[float] = []
        while len(times) < 4 or (sum(times[1:]) < budget and len(times) < 60):
            start = time.perf_counter()
            work()
            self.wait()
            times.append(time.perf_counter() - start)
        return 1000 * statistics.median(times[1:])


class Gpu(Host):
    nufft = "cufinufft"

    def __init__(self) -> None:
        super().__init__()
        self.xp = importlib.import_module("torch")

    def array(self, values: Any, dtype: str) -> Any:
        return self.xp.as_tensor(values, device="cuda").to(getattr(self.xp, dtype)).contiguous()

    def empty(self, shape: tuple[int, ...], dtype: str) -> Any:
        return self.xp.empty(shape, dtype=getattr(self.xp, dtype), device="cuda")

    def wait(self) -> None:
        self.xp.cuda.synchronize()

    def settle(self) -> None:
        self.wait()


def exact_sums(machine: Host, x: list[Any], c: Any, s: list[Any], in_turns: bool) -> Any:
    """The products of the leading 24 bits are exact in float64, and the rest are small."""

    def split(values: Any) -> tuple[Any, Any]:
        high = machine.array(machine.array(values, "float32"), "float64")
        return high, machine.array(values, "float64") - high

    waves = 1
    unit = 2j * math.pi if in_turns else 1j
    for (x_high, x_low), (s_high, s_low) in zip(map(split, x), map(split, s), strict=True):
        large = s_high[:, None] * x_high
        small = s_high[:, None] * x_low + s_low[:, None] * (x_high + x_low)
        large -= machine.xp.round(large) if in_turns else 0
        waves = waves * machine.xp.exp(unit * large) * machine.xp.exp(unit * small)
    return (waves * machine.array(c, "complex128")).sum(1)


@dataclass
class Case:
    elements: int
    widths: tuple[float, ...]
    """Of the aperture, in wavelengths. Directions span −1 to 1 along each axis."""
    side: int
    """There are side to the power of the dimension directions."""
    kinds: tuple[str, ...] = ("grid", "list")


def race_nufft(machine: Host, case: Case, kind: str, epsilon: float) -> None:
    """Each side's error is against the exact sum of its own inputs, at a sample of directions."""
    real, number = ("float32", "complex64") if epsilon > 1e-7 else ("float64", "complex128")
    dims, side = len(case.widths), case.side
    shape = (side,) * dims
    r = machine.array(machine.rng.uniform(-0.5, 0.5, (case.elements, dims)) * case.widths, real)
    c = machine.weights(case.elements, number)
    out = machine.empty(shape if kind == "grid" else (side**dims,), number)
    sample = machine.rng.integers(0, side**dims, min(2000, 2**24 // case.elements))
    library = importlib.import_module(machine.nufft)

    def columns(points: Any, scale: float = 1) -> list[Any]:
        return [machine.array(points[:, k] * scale, real) for k in range(dims)]

    if kind == "grid":
        u = machine.axis(side, real)
        directions: Any = diatile.Grid(*[u] * dims)
        at = [u[index] for index in np.unravel_index(sample, shape)]
        x, peer_at, targets = columns(r, 4 * math.pi / side), [a * (side / 2) for a in at], {}
        plan = library.Plan(1, shape, eps=epsilon, isign=1, dtype=number)
    else:
        directions = machine.uniform((side**dims, dims), 1, real)
        at = peer_at = columns(directions[sample])
        x, targets = columns(r, 2 * math.pi), dict(zip("stu", columns(directions), strict=False))
        plan = library.Plan(3, dims, eps=epsilon, isign=1, dtype=number)

    def error(exact: Any) -> float:
        return float(abs(out.reshape(-1)[sample] - exact).max() / abs(c).sum())

    def theirs() -> None:
        plan.setpts(*x, **targets)
        plan.execute(c, out=out)

    machine.settle()
    their_ms = machine.milliseconds(theirs)
    their_error = error(exact_sums(machine, x, c, peer_at, in_turns=False))
    exact = exact_sums(machine, columns(r), c, at, in_turns=True)
    # The loosest tolerance, by factors of two, that does as well as the peer.
    tolerance = 1024 * epsilon
    least = 2.4e-7 if real == "float32" else 1e-13

    def ours() -> None:
        diatile.fourier_sum(r, c, directions, tolerance, out=out)

    ours()
    while error(exact) > their_error and tolerance > least:
        tolerance = max(tolerance / 2, least)
        ours()
    machine.settle()
    our_ms = machine.milliseconds(ours)
    name = f"{case.elements} in {'×'.join(f'{w:g}' for w in case.widths)}, {kind} {side}^{dims}"
    print(
        f"{name:<36} {number:<10}  diatile {our_ms:8.3f} ms, error {error(exact):.1e}  "
        f"{machine.nufft} {their_ms:8.3f} ms, error {their_error:.1e}  {their_ms / our_ms:5.2f}×",
        flush=True,
    )


def run_nufft(machine: Host) -> None:
    if not importlib.util.find_spec(machine.nufft):
        print(f"{machine.nufft} is not installed")
        return
    cases = [
        Case(256, (16, 16), 1024),
        Case(10240, (100, 100), 1024),
        Case(1000000, (1000, 1000), 4096 if isinstance(machine, Gpu) else 2048),
        Case(100000, (50000,), 2**20),
        Case(10240, (100, 100, 0.1), 64, ("list",)),
        Case(100000, (20, 20, 20), 64),
    ]
    for case in cases:
        for kind, epsilon in itertools.product(case.kinds, [1e-5, 1e-12]):
            race_nufft(machine, case, kind, epsilon)


def run_direct(machine: Host) -> None:
    elements, count = (10240, 2**20) if isinstance(machine, Gpu) else (2048, 2**14)
    c = machine.weights(elements, "complex128")
    for dims, tolerance in itertools.product([2, 3], [1e-4, 1e-6, 1e-12]):
        r, s = machine.uniform((elements, dims), 50), machine.uniform((count, dims), 1)
        machine.settle()
        ms = machine.milliseconds(
            lambda r=r, s=s, t=tolerance: diatile.fourier_sum(r, c, s, t, method="direct")
        )
        rate = elements * count / ms / 1e6
        line = f"direct {dims}-D {tolerance:.0e} {ms:8.2f} ms {rate:8.2f} G terms/s"
        if not isinstance(machine, Gpu):
            peer = machine.milliseconds(lambda r=r, s=s: np.exp(2j * np.pi * (s @ r.T)) @ c)
            line += f"  NumPy {peer:8.2f} ms {peer / ms:5.1f}×"
        print(line, flush=True)


def run_gaussian(machine: Host) -> None:
    """diatile's side is a C++ functor, so another program times it, on the same sizes."""
    program = shutil.which("diatile-bench-generate")
    if not isinstance(machine, Gpu) or program is None:
        print("gaussian needs a GPU, and diatile-bench-generate on PATH")
        return
    subprocess.run([program], check=True)
    if not importlib.util.find_spec("pykeops"):
        print("pykeops is not installed")
        return
    lazy = importlib.import_module("pykeops.torch").LazyTensor
    at, w, c = (
        machine.uniform(s, 0.5, "float32") for s in [(2**20, 1, 3), (1, 10240, 3), (10240, 1)]
    )
    kernel = (-((lazy(at) - lazy(w)) ** 2).sum(-1)).exp()
    ms = machine.milliseconds(lambda: kernel @ c)
    print(f"{'gaussian, KeOps':<24} {ms:9.3f} ms {2**20 * 10240 / ms / 1e9:7.3f} T terms/s")


def time_methods(machine: Host, r: Any, directions: Any, tolerance: float) -> dict[str, float]:
    kind = "complex64" if tolerance > 1e-5 else "complex128"
    c = machine.weights(len(r), kind)
    out = diatile.fourier_sum(r, c, directions, tolerance, dtype=kind)
    terms = len(r) * math.prod(out.shape) / (1000 if isinstance(machine, Gpu) else 1)
    # The others cannot win where they would take over a tenth of a second.
    methods = ["auto", "nufft"] + ["direct"] * (terms < 1e8)
    methods += ["separable"] * (isinstance(directions, diatile.Grid) and terms < 6e8)
    calls = {
        method: functools.partial(
            diatile.fourier_sum, r, c, directions, tolerance, method=method, out=out
        )
        for method in methods
    }
    # They take turns, and each keeps its best median, since the same code is often on both sides.
    rounds = [{m: machine.milliseconds(call, 0.003) for m, call in calls.items()} for _ in range(5)]
    return {method: min(times[method] for times in rounds) for method in methods}


def run_sweep(machine: Host) -> None:
    ratios = []
    for elements, side, is_grid, tolerance in itertools.product(
        [16, 64, 256, 1024, 4096, 16384, 262144], [16, 64, 256, 1024], [True, False], [1e-4, 1e-10]
    ):
        r = machine.uniform((elements, 2), math.sqrt(elements) / 2)
        u = machine.axis(side)
        directions = diatile.Grid(u, u) if is_grid else machine.uniform((side * side, 2), 1)
        ms = time_methods(machine, r, directions, tolerance)
        ratios.append(ms["auto"] / min(value for key, value in ms.items() if key != "auto"))
        times = "  ".join(f"{method} {value:.3f}" for method, value in ms.items())
        name = f"{elements} {'grid' if is_grid else 'list'} {side}² {tolerance:.0e}"
        print(f"{name:<26} {ratios[-1]:5.2f}  {times}", flush=True)
    print(
        f"auto over the best forced method, in {len(ratios)} cases: "
        f"median {statistics.median(ratios):.2f}, worst {max(ratios):.2f}, "
        f"{sum(ratio <= 1.05 for ratio in ratios)} within 5%"
    )


def main() -> None:
    parts = {"direct": run_direct, "gaussian": run_gaussian, "nufft": run_nufft, "sweep": run_sweep}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "--device", choices=["cpu", "cuda"], help="by default cuda, if there is one"
    )
    parser.add_argument("--filter", default="", help=f"a regular expression for {', '.join(parts)}")
    parser.add_argument("--peers", action="append", default=[], help="a folder of Python packages")
    arguments = parser.parse_args()
    sys.path[:0] = arguments.peers
    found = diatile.devices().usable
    on_gpu = arguments.device == "cuda" or (arguments.device is None and len(found) > 1)
    if on_gpu and len(found) == 1:
        parser.error(diatile.devices().gpu_problem)
    print(
        found[1].name if on_gpu else f"{found[0].name}, {found[0].processors} threads", flush=True
    )
    for name, run in parts.items():
        if re.search(arguments.filter, name):
            run(Gpu() if on_gpu else Host())


if __name__ == "__main__":
    main()
