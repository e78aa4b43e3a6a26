"""P·K·Pᵀ = L·D·Lᴴ for symmetric and Hermitian matrices, definite or not."""

import contextlib
from collections.abc import Callable
from typing import Any, Literal, NamedTuple, SupportsFloat, TypeAlias

import numpy as np

from diatile import _core
from diatile import _ldl_checks as checks
from diatile._errors import NeedsPrecision
from diatile._turns import Turns
from diatile._types import Array, Integer, Pivoting, Triangle
from diatile.mp._work import Style, Work

PerMatrix: TypeAlias = Any
"""A Python number or string for one matrix, and a NumPy array of the batch's shape for a batch."""


class Inertia(NamedTuple):
    """How many eigenvalues have each sign: integers, or for a batch arrays of them."""

    positive: PerMatrix
    negative: PerMatrix
    zero: PerMatrix


def per_matrix(values: Any) -> PerMatrix:
    return values.copy() if values.ndim else values.item()


class LdlFactor:
    """The factors of a matrix or a batch, from `ldl`, whose arguments it takes.

    With p as `permutation`, `k[p][:, p]` is `L @ D @ L.conj().T`, or `L @ D @ L.T` without
    `conjugate`. Those are new arrays of k's library and device, each time that they are read. The
    figures, such as `inertia`, are on the host, and reading them waits for a GPU.

    It holds 2n² numbers for each matrix, and no reference to k. Calls from several threads take
    turns, and one on another stream than the last first waits for that stream.
    """

    def __init__(
        self,
        k: Array,
        *,
        triangle: Triangle = "both",
        conjugate: bool = True,
        pivoting: Pivoting = "auto",
        zero_tolerance: SupportsFloat | None = None,
        check: bool = True,
        precision: Integer | None = None,
        device: object = None,
        threads: Integer | None = None,
    ) -> None:
        if not isinstance(pivoting, str) or pivoting not in ("auto", "none"):
            raise ValueError(f'ldl: pivoting is {pivoting!r}, but must be "auto" or "none"')
        self._pivots = pivoting == "auto"
        choices = triangle, conjugate, self._pivots, zero_tolerance
        settings, made = (device, threads, None), None
        self._threads = threads
        self._style: Style | None = None  # It has one in multiple precision.
        self._bits = 0
        if precision is None:
            with contextlib.suppress(NeedsPrecision):
                made = _core.make_ldl(k, choices, check, settings)
        if made is None:
            work = Work("ldl", precision, threads)
            work.add(k=k)
            work.settle()
            made = _core.make_ldl(work.packed("k"), choices, check, settings)
            self._style, self._bits = work.style, work.bits
        self._factor, facts, self._is_in_graph, verdicts = made
        self._shape, self._dtype, self._device, self._largest_good_error = facts
        self._is_hermitian = self.dtype.kind == "c" and bool(conjugate)
        self._has_inertia = self.dtype.kind != "c" or self._is_hermitian
        self._known: dict[object, bytes] = {}
        self._turns = Turns("LdlFactor")
        self._judge("ldl", verdicts, stacklevel=3)

    def _judge(self, call: str, verdicts: "_core._Verdicts | None", stacklevel: int) -> None:
        if verdicts is None:
            return
        packed, entries = verdicts
        self._known[_core.ldl_summaries] = packed
        summaries = self._unpacked(packed, checks.SUMMARY)
        values = [str(self.dtype.type(z if self.dtype.kind == "c" else z.real)) for z in entries]
        checks.check_entries(call, summaries, values, self._is_hermitian)
        checks.check_breakdown(call, summaries, self._pivots)
        checks.warn_of_growth(call, summaries, stacklevel + 1)

    def _unpacked(self, packed: bytes, dtype: Any = np.float64) -> Any:
        return np.frombuffer(packed, dtype).reshape(self._shape[:-2])

    def _recall(self, read: Callable[[object], bytes]) -> bytes:
        # A graph can refactor at any time.
        if self._is_in_graph or read not in self._known:
            self._known[read] = read(self._factor)
        return self._known[read]

    def _summaries(self) -> checks.Summaries:
        packed = self._turns.take(self._recall, _core.ldl_summaries)
        summaries: checks.Summaries = self._unpacked(packed, checks.SUMMARY)
        return summaries

    def _part(self, name: Literal["L", "D", "diagonal", "subdiagonal", "permutation"]) -> Array:
        part = self._turns.take(_core.ldl_part, self._factor, name)
        return part if self._style is None or name == "permutation" else self._style.result(part)

    def _take_turn(self, call: Callable[..., Array], *arguments: object) -> Array:
        try:
            return self._turns.take(call, *arguments)
        except NeedsPrecision as error:
            raise TypeError(f"{error}; for multiple precision, give ldl a precision") from None

    def _work_with(self, call: str, name: str, given: Array, out: Array | None = None) -> Work:
        """For an argument of a factor in multiple precision."""
        work = Work(call, self._bits, self._threads, self._style)
        work.add(**{name: given})
        work.add_output("out", out)
        work.settle()
        if work.bits > self._bits:
            raise TypeError(
                f"{call}: an mp.Array has {work.bits} bits, but the factor has only {self._bits}; "
                "convert it, or factor with more precision"
            )
        return work

    @property
    def shape(self) -> tuple[int, ...]:
        """That of k."""
        return self._shape

    @property
    def dtype(self) -> np.dtype[Any]:
        """The type of the factors, which is `object` in multiple precision."""
        return np.dtype(self._dtype)

    @property
    def precision(self) -> int:
        """The bits of the factors: 24, 53, or those of multiple precision."""
        return self._bits or np.finfo(self.dtype).nmant + 1

    @property
    def device(self) -> str:
        """Where the factors are: "cpu" or "cuda:N"."""
        return self._device

    @property
    def L(self) -> Array:
        """The unit lower triangle, of shape (..., n, n)."""
        return self._part("L")

    @property
    def D(self) -> Array:
        """The block-diagonal matrix of pivots with one or two rows, of shape (..., n, n)."""
        return self._part("D")

    @property
    def diagonal(self) -> Array:
        """D[i, i], of shape (..., n)."""
        return self._part("diagonal")

    @property
    def subdiagonal(self) -> Array:
        """D[i + 1, i], of shape (..., n). It is zero except where a pivot of two rows starts."""
        return self._part("subdiagonal")

    @property
    def permutation(self) -> Array:
        """For each row of the factors, its row of k. Integers of shape (..., n)."""
        return self._part("permutation")

    @property
    def status(self) -> PerMatrix:
        """One of "ok", "unstable", "singular", "breakdown", "unsymmetric" and "not_finite".

        With the last three, which raise unless `check` is False, the factors mean nothing.
        """
        return per_matrix(np.array(checks.STATUSES)[self._summaries()["status"]])

    @property
    def inertia(self) -> Inertia | None:
        """The counts of positive, negative and zero eigenvalues.

        It is None for complex symmetric matrices. A matrix with no factors gives None too, or -1
        within a batch.
        """
        counts = self._summaries()["inertia"]
        if not self._has_inertia or (counts.ndim == 1 and counts[0] < 0):
            return None
        return Inertia(*(per_matrix(counts[..., i]) for i in range(3)))

    @property
    def sign(self) -> PerMatrix:
        """det k = sign·exp(log_abs_det). It is 0 if k is singular, and real if k has an inertia."""
        sign = self._summaries()["sign"]
        return per_matrix(sign.real if self._has_inertia else sign)

    @property
    def log_abs_det(self) -> PerMatrix:
        """The natural logarithm of |det k|, which is -inf if k is singular."""
        return per_matrix(self._summaries()["log_abs_det"])

    def slogdet(self) -> tuple[PerMatrix, PerMatrix]:
        """Give `sign` and `log_abs_det`, as `numpy.linalg.slogdet` does."""
        return self.sign, self.log_abs_det

    @property
    def growth(self) -> PerMatrix:
        """The size of the terms of L·D·Lᴴ over the largest entry of k, after scaling."""
        return per_matrix(self._summaries()["growth"])

    @property
    def condition(self) -> PerMatrix:
        """An estimate of `numpy.linalg.cond(k, 1)`, from below. It costs a few solves."""
        return per_matrix(self._unpacked(self._turns.take(self._recall, _core.ldl_conditions)))

    def refactor(self, k: Array, *, check: bool = True) -> None:
        """Factor another k of the same shape, in the same memory and with the same options."""
        if self._style is not None:
            k = self._work_with("LdlFactor.refactor", "k", k).packed("k")
        self._take_turn(self._refactor, k, check)

    def _refactor(self, k: Array, check: bool) -> None:
        self._known.clear()
        is_captured, verdicts = _core.ldl_refactor(self._factor, k, check)
        self._is_in_graph = self._is_in_graph or is_captured
        self._judge("LdlFactor.refactor", verdicts, stacklevel=4)

    def solve(
        self,
        b: Array,
        *,
        out: Array | None = None,
        refinements: Integer = 2,
        check: bool = True,
        return_error: bool = False,
    ) -> Array:
        """Solve k @ x = b, with iterative refinement.

        Args:
            b: A vector (n,); a vector for each matrix, with one axis fewer than k; or else columns
                (..., n, r). Batch axes broadcast. It may be complex beside a real factor, but not
                an array of higher precision.
            out: Of x's shape and type. It may be `b`, and must not overlap it otherwise.
            refinements: The most steps of refinement.
            check: Whether to wait for a GPU, and raise unless the backward error is within 1000
                roundoffs. With False, x is NaN for a matrix that cannot be solved.
            return_error: Return a pair: x, and for each matrix the largest backward error
                ‖b - k·x‖ / (‖k‖·‖x‖ + ‖b‖), in the ∞-norm. This waits for a GPU.

        Returns:
            `out`, or a new array of b's library on its device, in the factor's precision.

        Raises:
            LinAlgError: A matrix is singular, or its solution is poor.
            ValueError: b is not finite.
        """
        work = None if self._style is None else self._work_with("LdlFactor.solve", "b", b, out)
        if work is not None:
            b, out = work.packed("b"), work.target("out")
        x, packed, bad_entry = self._take_turn(
            _core.ldl_solve, self._factor, b, out, refinements, check, return_error
        )
        if work is not None:
            x = work.result("out", x)
        if not (check or return_error):
            return x
        errors = self._unpacked(packed)
        if check and (is_poor := ~(errors <= self._largest_good_error)).any():
            call, summaries = "LdlFactor.solve", self._summaries()
            checks.check_entries(call, summaries, [], self._is_hermitian)
            checks.check_breakdown(call, summaries, self._pivots)
            checks.raise_for_solution(call, summaries, errors, is_poor, bad_entry, self._pivots)
        return (x, per_matrix(errors)) if return_error else x

    def __repr__(self) -> str:
        shape = " x ".join(map(str, self._shape))
        kind = f"{self._bits}-bit floats" if self._bits else self._dtype
        return f"<diatile.LdlFactor: {shape}, {kind} on {self._device}>"

    def __reduce__(self) -> str:
        raise TypeError("an LdlFactor cannot be pickled or copied; make another from the matrix")


def ldl(
    k: Array,
    *,
    triangle: Triangle = "both",
    conjugate: bool = True,
    pivoting: Pivoting = "auto",
    zero_tolerance: SupportsFloat | None = None,
    check: bool = True,
    precision: Integer | None = None,
    device: object = None,
    threads: Integer | None = None,
) -> LdlFactor:
    """Factor a symmetric or Hermitian matrix, definite or not, as P·K·Pᵀ = L·D·Lᴴ.

    A singular matrix is no error: it has an inertia, and only `solve` refuses it.

    Args:
        k: Shape (..., n, n). Integers give float64.
        triangle: What is read. With "both", the triangles must agree within rounding.
        conjugate: For a complex matrix, True means Hermitian and False symmetric.
        pivoting: "auto" is stable for any matrix. "none" is for definite and quasi-definite ones,
            and gives a RuntimeWarning if growth costs half of the digits.
        zero_tolerance: A pivot counts as zero if relative errors of this size in the terms that
            formed it could have made it so. By default, 16 times the type's epsilon.
        check: Whether to wait for a GPU, and raise for a matrix that has no factors. With False,
            the factor's `status` tells.
        precision: The least working precision, in bits. It makes the call one in multiple
            precision, as do values such as Fractions; see `diatile.mp`.
        device: "cuda" or "cuda:N" runs host arrays on a GPU. By default, where the arrays are.
        threads: CPU threads. By default, as many as OpenMP would use.

    Raises:
        ValueError: A matrix is not symmetric, or not finite.
        LinAlgError: A matrix breaks down without pivoting.

    >>> factor = ldl([[0, 2], [2, 0]])
    >>> factor.inertia
    Inertia(positive=1, negative=1, zero=0)
    >>> factor.solve([4, 6]).tolist()
    [3.0, 2.0]
    """
    return LdlFactor(
        k,
        triangle=triangle,
        conjugate=conjugate,
        pivoting=pivoting,
        zero_tolerance=zero_tolerance,
        check=check,
        precision=precision,
        device=device,
        threads=threads,
    )
