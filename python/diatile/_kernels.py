"""What a CUDA binary holds, and whether a launch will run."""

import operator
import os
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any, TypeAlias

from diatile import _core
from diatile._paths import Path, existing

_Sides: TypeAlias = tuple[int, int, int]


@dataclass(frozen=True)
class KernelInfo:
    """One kernel's code for one architecture. A figure that the file does not hold is None.

    Attributes:
        name: Demangled.
        symbol: What cuModuleGetFunction takes.
        arch: "sm_90a" for machine code, or "compute_75" for PTX.
        object: The member of a static library.
        module: Which of the file's fatbins holds it, from 0.
        relocatable: The device link is still to come, and can raise the figures.
        registers: Of each thread.
        shared_bytes: Static shared memory, without the driver's reserve.
        stack_bytes: Of each thread, with the functions that it calls.
        spill_instructions: Stores and loads of registers that did not fit.
        barriers: How many it uses.
        launch_bounds: Threads.
        required_block: The only block that it takes.
        cluster: The blocks of a cluster, if it fixes them.
        max_threads: The largest block that fits.
        notes: What the figures and the verdict rest on.
        fits: Whether the launch fits. None without `block`, or if the file cannot tell.
        exhausted: What the launch has too much of, such as "registers" or "shared_memory".
        problem: That, in words.
        remedy: What would make it fit.
        largest_block: If the block is at fault, the nearest that fits.
        blocks_per_multiprocessor: How many run at once.
        occupancy: Resident warps over the most that there can be.
        limited_by: What keeps more blocks out.
    """

    name: str
    symbol: str
    arch: str
    object: str | None
    module: int
    relocatable: bool
    registers: int | None
    shared_bytes: int | None
    stack_bytes: int | None
    spill_instructions: int | None
    barriers: int | None
    launch_bounds: int | None
    required_block: _Sides | None
    cluster: _Sides | None
    max_threads: int | None
    notes: tuple[str, ...]
    fits: bool | None = None
    exhausted: tuple[str, ...] = ()
    problem: str | None = None
    remedy: str | None = None
    largest_block: _Sides | None = None
    blocks_per_multiprocessor: int | None = None
    occupancy: float | None = None
    limited_by: str | None = None


@dataclass(frozen=True)
class KernelSupport:
    """What one GPU can run of the chosen kernels.

    Attributes:
        arch: The GPU.
        native: How many it runs from machine code.
        by_ptx: How many it runs by compiling PTX.
        without_code: The names of those that it cannot run.
        remedy: How to build them for it.
    """

    arch: str
    native: int
    by_ptx: int
    without_code: tuple[str, ...]
    remedy: str | None


@dataclass(frozen=True)
class ExpectedKernel:
    """The search for one name of `expect`.

    Attributes:
        name: As it was given.
        found: Whether the file has it.
        near: If not, the most similar kernels.
        advice: On mangling and extern "C".
    """

    name: str
    found: bool
    near: tuple[str, ...]
    advice: str | None


@dataclass(frozen=True)
class MissingKernel:
    """A __global__ function of a source file that the binary lacks.

    Attributes:
        name: With its namespaces.
        source: The file.
        line: From 1.
        cause: The likeliest of "comment", "preprocessor", "template", "declaration", "stale",
            "link", "architecture" and "unknown".
        explanation: That, in words.
    """

    name: str
    source: str
    line: int
    cause: str
    explanation: str


@dataclass(frozen=True)
class KernelReport:
    """What `kernels` found. It is true if `ok` is, so it can be asserted.

    Attributes:
        ok: No question was answered with no.
        reason: Why it is not ok.
        architectures: Of all the code in the file.
        gpu: With `arch`, what that GPU can run.
        expected: One for each name of `expect`.
        missing: What `source` has and the file lacks.
        kernels: By name, then module, then architecture.
        warnings: What could not be read or settled.
    """

    ok: bool
    reason: str | None
    architectures: tuple[str, ...]
    gpu: KernelSupport | None
    expected: tuple[ExpectedKernel, ...]
    missing: tuple[MissingKernel, ...]
    kernels: tuple[KernelInfo, ...]
    warnings: tuple[str, ...]

    def __bool__(self) -> bool:
        return self.ok


def _integer(name: str, value: Any) -> int:
    try:
        number = operator.index(value)
    except TypeError:
        raise TypeError(f"kernels: {name} takes integers, not {value!r}") from None
    if abs(number) >= 2**63:
        raise ValueError(f"kernels: {name} has {number}, which is out of range")
    return number


def _sides(name: str, given: int | Sequence[int] | None) -> list[int] | None:
    if given is None:
        return None
    several = given if isinstance(given, Iterable) and not isinstance(given, str) else [given]
    sides = [_integer(name, side) for side in several]
    if not 1 <= len(sides) <= 3:
        raise ValueError(f"kernels: {name} has {len(sides)} sides, but must have one to three")
    return sides + [1] * (3 - len(sides))


def _gpu(arch: str | int | tuple[int, int] | None) -> str:
    if arch == "":
        raise ValueError('kernels: arch is empty, but must name a GPU, such as "sm_90"')
    if isinstance(arch, tuple):
        return ".".join(map(str, arch))
    return "" if arch is None else str(arch)


def kernels(
    path: Path,
    *,
    kernel: str | None = None,
    block: int | Sequence[int] | None = None,
    grid: int | Sequence[int] | None = None,
    shared: int = 0,
    opt_in: bool = False,
    arch: str | int | tuple[int, int] | None = None,
    expect: str | Iterable[str] = (),
    exact: bool = False,
    source: Path | Iterable[Path] = (),
) -> KernelReport:
    """List the kernels of a CUDA binary, and say whether a launch will run.

    This needs no GPU and no toolkit. An answer of no is returned, not raised: see `ok`.

    Args:
        path: A cubin, fatbin, PTX file, object, static or shared library, or executable.
        kernel: Only kernels whose names contain this. * and ? are wildcards, ^ and $ tie it to the
            ends, and | separates alternatives.
        block: Judge a launch with this block, such as 256 or (12, 12).
        grid: The launch's grid.
        shared: The launch's dynamic shared memory, in bytes.
        opt_in: The program opts in to over 48 KiB of shared memory, or to large clusters.
        arch: Only the code that this GPU would run, such as "sm_90", 90 or (9, 0).
        expect: Kernels that must be there. Without `kernel`, only these are listed.
        exact: `expect` gives symbols, as cuModuleGetFunction takes them.
        source: Source files, all of whose __global__ functions must be there.

    Raises:
        FileNotFoundError: A file is not there.
        ValueError: A file is damaged or of another kind, or an option has a bad value.
    """
    sources = [source] if isinstance(source, str | bytes | os.PathLike) else source
    report = _core.kernels(
        existing(path),
        kernel or "",
        _sides("block", block),
        _sides("grid", grid),
        _integer("shared", shared),
        bool(opt_in),
        _gpu(arch),
        [expect] if isinstance(expect, str) else list(expect),
        bool(exact),
        [existing(file) for file in sources],
    )
    report["gpu"] = report["gpu"] and KernelSupport(**report["gpu"])
    for key, record in (
        ("expected", ExpectedKernel),
        ("missing", MissingKernel),
        ("kernels", KernelInfo),
    ):
        report[key] = tuple(record(**fields) for fields in report[key])
    return KernelReport(**report)
