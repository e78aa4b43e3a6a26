"""Gram-Schmidt orthogonalisation of a lattice basis, to any accuracy."""

import math
from collections.abc import Callable
from fractions import Fraction
from typing import Any

import numpy as np
from numpy.typing import NDArray

from diatile import _core
from diatile._ldl import PerMatrix, per_matrix
from diatile._turns import Turns
from diatile._types import Array, Integer
from diatile.mp._source import Source, read_bits
from diatile.mp._work import Style


class GramSchmidt:
    """b*ᵢ = bᵢ − Σ μᵢⱼ·b*ⱼ over j < i, from `gso`, whose arguments it takes.

    `coefficients` and `squared_norms` are in multiple precision, and come back like the basis; see
    `diatile.mp`. Each is made when it is first read, and `update` leaves earlier ones as they were.
    NumPy arrays are read-only. Calls from several threads take turns.
    """

    def __init__(
        self,
        basis: Array,
        *,
        gram: bool = False,
        accuracy: Integer = 53,
        precision: Integer | None = None,
        device: object = None,
        threads: Integer | None = None,
    ) -> None:
        good_bits = read_bits("gso", "accuracy", accuracy)
        least_bits = 0 if precision is None else read_bits("gso", "precision", precision)
        source = Source("gso", "basis", basis, threads)
        packed, factor = source.as_multiples(1)
        self._found = _core.make_gso(packed, gram, good_bits, least_bits, (device, threads, None))
        self._is_gram, self._threads = bool(gram), threads
        self._turns = Turns("GramSchmidt")
        self._follow(source, packed, factor)

    def _follow(self, source: Source, packed: _core.Packed, factor: int) -> None:
        # The library has the basis times `factor`, which clears its denominators.
        self._style, self._home, self._factor = Style().joined(source), packed.device, factor
        self._parts: dict[object, Array] = {}
        shape, self._precision, self._good_bits, self._device, ranks, logs = _core.gso_figures(
            self._found
        )
        self._ranks = np.frombuffer(ranks, np.int64).reshape(shape[:-1])
        shift = math.log2(factor) / (2 if self._is_gram else 1)
        self._profile = np.frombuffer(logs, np.float64).reshape(shape) - shift
        self._profile.flags.writeable = False

    def _recall(self, fetch: Callable[["GramSchmidt"], _core.Packed]) -> Array:
        if fetch not in self._parts:
            part = self._style.result(_core.move("gso", fetch(self), self._home))
            if isinstance(part, np.ndarray):
                part.flags.writeable = False
            self._parts[fetch] = part
        return self._parts[fetch]

    def _fetch_coefficients(self) -> _core.Packed:
        return _core.gso_part(self._found, False)

    def _fetch_squared_norms(self) -> _core.Packed:
        norms = _core.gso_part(self._found, True)
        if self._factor == 1:
            return norms
        # One more limb, so that dividing costs none of the good bits.
        bits = norms.bits + 64
        inverse = Fraction(1, self._factor if self._is_gram else self._factor**2)
        scale = Source("gso", "the basis's denominator", inverse, None).as_floats(bits)
        wider = _core.convert("gso", "squared_norms", norms, False, bits, self._threads)
        same_axes, settings = range(len(norms.shape)), (None, self._threads, None)
        scaled: _core.Packed = _core.transpose(wider, same_axes, None, scale, False, settings)
        return scaled

    @property
    def coefficients(self) -> Array:
        """μ, of shape (..., n, n). It is unit lower triangular, and zero below a dependent row."""
        return self._turns.take(self._recall, GramSchmidt._fetch_coefficients)

    @property
    def squared_norms(self) -> Array:
        """‖b*ᵢ‖², of shape (..., n). It is exactly zero for a row that depends on earlier ones."""
        return self._turns.take(self._recall, GramSchmidt._fetch_squared_norms)

    @property
    def rank(self) -> PerMatrix:
        """The number of independent rows: an int, or for a batch an array of its shape."""
        return per_matrix(self._ranks)

    @property
    def profile(self) -> NDArray[np.float64]:
        """log₂ ‖b*ᵢ‖ as float64, of shape (..., n). It is -inf for a dependent row."""
        return self._profile

    @property
    def precision(self) -> int:
        """The bits that it worked with."""
        return self._precision

    @property
    def good_bits(self) -> int:
        """The accuracy that was reached, which is at least that asked for."""
        return self._good_bits

    def update(self, basis: Array) -> int:
        """Take the basis as it is now, and resume from the first row that differs.

        It must have the same batch axes. Rows may be added or dropped at the end. If this raises,
        the object is as it was.

        Returns:
            The row that it resumed from, which is 0 if it needed more precision.
        """
        first_row: int = self._turns.take(self._update, basis)
        return first_row

    def _update(self, basis: Array) -> int:
        source = Source("GramSchmidt.update", "basis", basis, self._threads)
        packed, factor = source.as_multiples(self._factor)
        first_row = _core.gso_update(self._found, packed)
        self._follow(source, packed, factor)
        return first_row

    def __repr__(self) -> str:
        rows = " x ".join(map(str, self._profile.shape))
        return f"<diatile.GramSchmidt: {rows} rows, {self._precision}-bit floats on {self._device}>"

    def __reduce__(self) -> Any:
        raise TypeError("a GramSchmidt cannot be pickled or copied; make another from the basis")


def gso(
    basis: Array,
    *,
    gram: bool = False,
    accuracy: Integer = 53,
    precision: Integer | None = None,
    device: object = None,
    threads: Integer | None = None,
) -> GramSchmidt:
    """Orthogonalise the rows of a basis, at as many bits as the accuracy needs.

    Entries count as exact, Fractions and decimals too, and dependent rows are found exactly.

    Args:
        basis: Shape (..., n, m), with a vector in each row. It is anything that `mp.Array` takes,
            such as fpylll's IntegerMatrix.
        gram: Whether `basis` is the Gram matrix instead, which must be symmetric and semidefinite.
        accuracy: The bits that must be right: of each squared length, and of each μ or of 1 if
            that is larger.
        precision: The least working precision, in bits.
        device: "cuda" or "cuda:N" runs host arrays on a GPU. By default, where the arrays are.
        threads: CPU threads. By default, as many as OpenMP would use.

    >>> found = gso([[3, 1], [2, 2], [5, 3]])
    >>> found.rank, found.squared_norms.astype(float).tolist()
    (2, [10.0, 1.6, 0.0])
    """
    return GramSchmidt(
        basis, gram=gram, accuracy=accuracy, precision=precision, device=device, threads=threads
    )
