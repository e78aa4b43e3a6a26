"""The errors that are not plain ValueError, TypeError or MemoryError."""

import numpy as np


class Error(RuntimeError):
    """The base of diatile's own errors."""


class DeviceError(Error):
    """A GPU that is missing, or a failed call to CUDA or to one of its libraries."""


class ZeroDiagonalError(Error, ZeroDivisionError):
    """`ratios` divided by a zero on the diagonal.

    Attributes:
        matrix: The index of the first such matrix in its batch; `()` for a single matrix.
        index: Its first zero is entry `(index, index)`.
    """

    def __init__(self, matrix: tuple[int, ...], index: int) -> None:
        super().__init__(matrix, index)
        self.matrix = matrix
        self.index = index

    def __str__(self) -> str:
        entry = ", ".join(map(str, (*self.matrix, self.index, self.index)))
        return (
            f"ratios: a[{entry}] is zero, so its column has no finite ratios; "
            "check=False gives the infinities and NaN"
        )


class LinAlgError(Error, np.linalg.LinAlgError):
    """A system that is singular or was solved poorly, or a factorisation that broke down.

    Attributes:
        matrix: The index of the first such matrix in its batch; `()` for a single matrix.
    """

    def __init__(self, message: str, matrix: tuple[int, ...] = ()) -> None:
        super().__init__(message)
        self.matrix = matrix


class NeedsPrecision(TypeError):
    """An argument that machine precision cannot take. An operation that can do more catches it."""
