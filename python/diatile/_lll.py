"""LLL reduction of integer lattices, and its check."""

import dataclasses
from collections.abc import Callable
from typing import Any, NamedTuple, SupportsFloat

import numpy as np

from diatile import _core
from diatile._ldl import PerMatrix, per_matrix
from diatile._libraries import library_of
from diatile._types import Array, Integer
from diatile.mp import _array, _writing
from diatile.mp._reading import Family
from diatile.mp._source import Source

_SUMMARY = np.dtype([("rank", "i8"), ("is_changed", "i8"), ("is_fast", "i8")])
_VERDICT = np.dtype([("fault", "i8"), ("row", "i8"), ("other", "i8"), ("value", "f8")])
_FAULTS = np.array(["none", "dependent", "size", "lovasz"])


class LllSummary(NamedTuple):
    """What became of a basis, from `lll`. For a batch, each field is a NumPy array of its shape.

    Attributes:
        rank: The number of rows that are not zero. They come last.
        is_changed: False if the result equals the input.
        is_fast: Whether machine precision was enough, in the path for small bases.
    """

    rank: PerMatrix
    is_changed: PerMatrix
    is_fast: PerMatrix


@dataclasses.dataclass(frozen=True, eq=False)
class LllVerdict:
    """The first row that breaks a condition, from `check_lll`. It is true if no basis has one.

    For a batch, each field is a NumPy array of its shape.

    Attributes:
        fault: "none"; "dependent", for a row that depends on those before it and is not one of the
            leading zero rows; "size"; or "lovasz".
        row: The row at fault.
        other: For "size" and "lovasz", the earlier row that it was held against.
        value: For "size", |μ(row, other)|. For "lovasz", the squared length that `row` would have
            in the place of `other`, over that of `other`.
    """

    fault: PerMatrix
    row: PerMatrix
    other: PerMatrix
    value: PerMatrix

    @property
    def is_reduced(self) -> PerMatrix:
        """Whether there is no fault, for each basis."""
        return self.fault == "none"

    def __bool__(self) -> bool:
        return bool(np.all(self.is_reduced))


class _Basis:
    """An argument as the extension takes it, and the way back to the form that it came in."""

    def __init__(self, operation: str, given: Any, threads: Integer | None) -> None:
        self.integers: Array = _core.pack_words(given)
        self._family, self._is_objects = Family.PLAIN, False
        self._is_listed = self.is_numpy = True
        if self.integers is not None:
            return
        is_numpy = isinstance(given, np.ndarray)
        self._is_listed = not hasattr(given, "_packed") and library_of(given).priority == 0
        self._is_objects = is_numpy and given.dtype == object
        self.is_numpy = is_numpy or self._is_listed
        source = Source(operation, "basis", given, threads)
        self._family = source.family
        if self._is_listed and source.shape == (0,):
            self.integers = np.empty((0, 0), np.int64)
        elif source.stored is not None and not source.is_array:
            self.integers = given
        else:
            self.integers = source.as_words_or_integers()

    def like(self, result: Array) -> Array:
        """A result of the extension's, in the form of the argument."""
        if isinstance(result, _core.Packed):
            if not self.is_numpy:
                return _array.wrap(result, self._family)
            result = _writing.in_family(result, self._family)
        elif self._is_objects or self._family != Family.PLAIN:
            result = _writing.words_in_family(result, self._family)
        return result.tolist() if self._is_listed else result


def lll(
    basis: Array,
    *,
    delta: SupportsFloat = 0.99,
    eta: SupportsFloat = 0.51,
    depth: Integer = 1,
    gram: bool = False,
    transform: bool = False,
    return_summary: bool = False,
    progress: Callable[[float], object] | None = None,
    device: object = None,
    threads: Integer | None = None,
) -> Any:
    """Reduce the rows of an integer basis, or of each of a batch. The result is checked.

    Dependent rows come out as zero rows, first. The input is not changed, and the call waits for a
    GPU.

    Args:
        basis: Shape (..., n, m), with a vector in each row. It is anything that `mp.Array` takes,
            such as lists of ints of any length or fpylll's IntegerMatrix, and holds whole numbers.
        delta: Lovász's factor, above 0.25 and at most 1. Like eta, it stands for its shortest
            decimal.
        eta: The bound on each |μ|: at least 0.5, and below √delta.
        depth: Lovász's condition holds between rows up to this far apart. Above 1, rows are
            inserted deeply, which is slower and gives shorter vectors.
        gram: Whether `basis` and the result are Gram matrices, symmetric and semidefinite.
        transform: Whether to return U too, of shape (..., n, n) and with determinant ±1. The result
            is U @ basis, or for a Gram matrix U @ basis @ U.T.
        return_summary: Whether to return an `LllSummary` too.
        progress: Called now and then with an estimate of the part that is done, from 0 to 1. If it
            raises, the call ends with that exception.
        device: "cuda" or "cuda:N" runs host arrays on a GPU. By default, where the arrays are.
        threads: CPU threads. By default, as many as OpenMP would use.

    Returns:
        The reduced basis; or a tuple of that, then U and the summary if they were asked for. Lists
        give lists, and an object array or an `mp.Array` gives another. A numeric array gives int64,
        of its library and on its device. Where int64 cannot hold a result, that is an object array
        for NumPy, and an `mp.Array` for other libraries.

    >>> lll([[6, 0], [10, 0], [15, 0], [1, 7]])[:2]
    [[0, 0], [0, 0]]
    >>> reduced, u = lll(np.array([[1, 0], [10**18, 3]]), transform=True)
    >>> reduced.tolist(), u.tolist()
    ([[1, 0], [0, 3]], [[1, 0], [-1000000000000000000, 1]])
    """
    given = _Basis("lll", basis, threads)
    conditions, settings = (delta, eta, depth, gram), (device, threads, None)
    reduced, unimodular, summaries = _core.lll(
        given.integers, conditions, transform, progress, given.is_numpy, settings
    )
    results = [given.like(reduced)]
    if unimodular is not None:
        results.append(given.like(unimodular))
    if return_summary:
        each = np.frombuffer(summaries, _SUMMARY).reshape(tuple(reduced.shape)[:-2])
        fields = each["rank"], each["is_changed"].astype(bool), each["is_fast"].astype(bool)
        results.append(LllSummary(*map(per_matrix, fields)))
    return results[0] if len(results) == 1 else tuple(results)


def check_lll(
    basis: Array,
    *,
    delta: SupportsFloat = 0.99,
    eta: SupportsFloat = 0.51,
    depth: Integer = 1,
    gram: bool = False,
    device: object = None,
    threads: Integer | None = None,
) -> LllVerdict:
    """Find whether a basis, or each of a batch, is reduced. Ties are decided exactly.

    The arguments are as for `lll`.

    >>> bool(check_lll([[2, 0], [1, 5]], eta=0.5))
    True
    >>> check_lll([[2, 0], [3, 5]])
    LllVerdict(fault='size', row=1, other=0, value=1.5)
    """
    integers = _Basis("check_lll", basis, threads).integers
    shape, verdicts = _core.check_lll(integers, (delta, eta, depth, gram), (device, threads, None))
    each = np.frombuffer(verdicts, _VERDICT).reshape(shape[:-2])
    fields = np.asarray(_FAULTS[each["fault"]]), each["row"], each["other"], each["value"]
    return LllVerdict(*map(per_matrix, fields))
