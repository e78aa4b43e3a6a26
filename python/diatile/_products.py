"""The weighted products."""

from diatile import _core
from diatile._errors import NeedsPrecision
from diatile._memory import refuse_memory, with_memory
from diatile._types import Array, Integer, Scalar, Triangle
from diatile.mp import _operations


def adb(
    a: Array,
    d: Array | None,
    b: Array,
    *,
    out: Array | None = None,
    alpha: Scalar = 1,
    beta: Scalar = 0,
    triangle: Triangle = "both",
    precision: Integer | None = None,
    device: object = None,
    threads: Integer | None = None,
    workspace_limit: Integer | None = None,
    memory_limit: Integer | None = None,
) -> Array:
    """Compute c = alpha·a·diag(d)·b + beta·c, which by default is `(a * d) @ b`.

    Leading axes are batch axes, and broadcast. Types promote as in NumPy, to float32 at least;
    integers alone give float64. But if that might round a product of lists of Python ints, the
    result is exact, in an array of ints.

    Args:
        a: Shape (..., m, k).
        d: Shape (..., k), or None for ones.
        b: Shape (..., k, n).
        out: c, of shape (..., m, n) and the promoted type. It must not overlap an input.
        alpha: If zero, the inputs are not read.
        beta: If zero, `out` is not read. Any other value needs `out`.
        triangle: "lower" computes only entries with row >= column, and "upper" those with
            row <= column. The others keep their values in `out`, and are zero in a new array.
        precision: The least working precision, in bits. It makes the call one in multiple
            precision, as do values such as Fractions; see `diatile.mp`.
        device: "cuda" or "cuda:N" runs host arrays on a GPU. By default, where the arrays are.
        threads: CPU threads. By default, as many as OpenMP would use.
        workspace_limit: The most scratch memory to use, in bytes; 256 MiB by default.
        memory_limit: Work through host arrays in slabs of at most this many bytes in all.

    Returns:
        `out`, or a new array of the inputs' library on their device.

    >>> adb([[1, 2]], [10, 1], [[3], [4]])
    array([[38.]])
    >>> adb([[10**20, 1]], None, [[10**20], [1]]).tolist()
    [[10000000000000000000000000000000000000001]]
    """
    settings = device, threads, workspace_limit
    if precision is None:
        try:
            return _core.adb(
                a, d, b, out, alpha, beta, triangle, with_memory(settings, memory_limit)
            )
        except NeedsPrecision:
            pass
    refuse_memory("adb", memory_limit)
    return _operations.adb(a, d, b, out, alpha, beta, triangle, settings, precision)


def gram(
    x: Array,
    d: Array | None = None,
    *,
    out: Array | None = None,
    alpha: Scalar = 1,
    beta: Scalar = 0,
    conjugate: bool = True,
    precision: Integer | None = None,
    device: object = None,
    threads: Integer | None = None,
    workspace_limit: Integer | None = None,
    memory_limit: Integer | None = None,
) -> Array:
    """Compute g = alpha·xᴴ·diag(d)·x + beta·g, which by default is `(x.conj().T * d) @ x`.

    The two triangles of the result mirror each other exactly. Batches and types are as for `adb`.

    Args:
        x: Shape (..., k, n).
        d: Shape (..., k), of either sign, or None for ones.
        out: g, of shape (..., n, n) and the promoted type. It must not overlap an input.
        alpha: If zero, the inputs are not read.
        beta: If not zero, the lower triangle of `out` is read.
        conjugate: For complex x. True is the Hermitian product, which needs real d, alpha and
            beta. False is the symmetric xᵀ·diag(d)·x.
        precision: The least working precision, in bits. It makes the call one in multiple
            precision, as do values such as Fractions; see `diatile.mp`.
        device: "cuda" or "cuda:N" runs host arrays on a GPU. By default, where the arrays are.
        threads: CPU threads. By default, as many as OpenMP would use.
        workspace_limit: The most scratch memory to use, in bytes; 256 MiB by default.
        memory_limit: Work through host arrays in slabs of at most this many bytes in all.

    Returns:
        `out`, or a new array of the inputs' library on their device.

    >>> gram([[1], [2]], [3, 1])
    array([[7.]])
    """
    settings = device, threads, workspace_limit
    if precision is None:
        try:
            return _core.gram(
                x, d, out, alpha, beta, conjugate, with_memory(settings, memory_limit)
            )
        except NeedsPrecision:
            pass
    refuse_memory("gram", memory_limit)
    return _operations.gram(x, d, out, alpha, beta, conjugate, settings, precision)
