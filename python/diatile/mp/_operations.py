"""The products, transposes and ratios in multiple precision."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from diatile import _core
from diatile._types import Array, Integer, Triangle
from diatile.mp import _array, _writing
from diatile.mp._reading import parse_text
from diatile.mp._source import Source
from diatile.mp._work import Work


def _pack_factors(work: Work, names: Sequence[str], terms_axis: int) -> dict[str, Any]:
    """Pack the factors of a term, alpha and beta, and make the result's type wide enough."""
    work.settle(keeps_integers=True)
    packed = {name: work.factor(name) for name in dict.fromkeys([*names, "alpha", "beta"])}
    if not work.is_integer:
        return packed
    if (out := work.sources.get("out")) is not None and out.is_array:
        work.bits = out.bits_held()  # The library raises if an entry does not fit.
        return packed
    shape = work.sources[names[0]].shape
    terms = shape[terms_axis] if len(shape) >= 2 else 1
    sums = _bits_of_product([packed[name] for name in (*names, "alpha")]) + terms.bit_length()
    earlier = _bits_of_product([packed["beta"], work.factor("out")])
    # Each is at most 2 to its count of bits. Then come their sum and its sign.
    work.bits = max(work.bits, max(sums, earlier) + 3)
    return packed


def _bits_of_product(factors: Sequence[_core.Packed | None]) -> int:
    return sum(_core.integer_bits(factor) for factor in factors if factor is not None)


def _add_scaling(work: Work, out: Array | None, alpha: Any, beta: Any) -> None:
    work.add_scalars(alpha=alpha, beta=beta)
    is_read = out is not None and _core.unpack(work.sources["beta"].as_floats(128)) != [0]
    work.add_output("out", out, is_read)


def adb(
    a: Array,
    d: Array | None,
    b: Array,
    out: Array | None,
    alpha: Any,
    beta: Any,
    triangle: Triangle,
    settings: "_core._Settings",
    precision: Integer | None,
) -> Array:
    """As `_core.adb`."""
    work = Work("adb", precision, settings[1])
    work.add(a=a, b=b)
    work.add_optional(d=d)
    _add_scaling(work, out, alpha, beta)
    p = _pack_factors(work, ("a", "d", "b"), -1)
    target, sized = work.target("out"), (*settings[:3], work.bits)
    c = _core.adb(p["a"], p["d"], p["b"], target, p["alpha"], p["beta"], triangle, sized)
    return work.result("out", c, triangle)


def gram(
    x: Array,
    d: Array | None,
    out: Array | None,
    alpha: Any,
    beta: Any,
    conjugate: bool,
    settings: "_core._Settings",
    precision: Integer | None,
) -> Array:
    """As `_core.gram`."""
    work = Work("gram", precision, settings[1])
    work.add(x=x)
    work.add_optional(d=d)
    _add_scaling(work, out, alpha, beta)
    p = _pack_factors(work, ("x", "d", "x"), -2)
    target, sized = work.target("out"), (*settings[:3], work.bits)
    return work.result(
        "out", _core.gram(p["x"], p["d"], target, p["alpha"], p["beta"], conjugate, sized)
    )


def _transpose_objects(
    a: Source,
    axes: Sequence[Integer] | None,
    out: Array | None,
    conjugate: bool,
    settings: "_core._Settings",
) -> Array:
    """Packing would round a Fraction or a Decimal, so their places are moved instead."""
    places = np.arange(len(a.objects)).reshape(a.shape)
    shaped_as_out = None if out is None else np.empty(out.shape, places.dtype)
    places = _core.transpose(places, axes, shaped_as_out, 1, conjugate, settings)
    numbers = [parse_text(entry) if isinstance(entry, str) else entry for entry in a.objects]
    moved = _writing.object_array(map(numbers.__getitem__, places.ravel().tolist()), places.shape)
    if out is None:
        return moved
    np.copyto(out, moved)
    return out


def transpose(
    a: Array,
    axes: Sequence[Integer] | None,
    out: Array | None,
    scale: Any,
    conjugate: bool,
    settings: "_core._Settings",
    precision: Integer | None,
) -> Array:
    """As `_core.transpose`."""
    work = Work("transpose", precision, settings[1])
    work.add(a=a)
    work.add_scalars(scale=scale)
    work.add_output("out", out)
    source = work.sources["a"]
    only_moves = isinstance(scale, int | float) and scale == 1
    if only_moves and precision is None and source.objects and not isinstance(out, _array.Array):
        return _transpose_objects(source, axes, out, conjugate, settings)
    if only_moves:
        del work.sources["scale"]
    work.settle(keeps_integers=only_moves)
    if work.is_integer and isinstance(out, _array.Array):
        work.bits = max(work.bits, out.bits)
    packed, factor = work.packed("a"), 1 if only_moves else work.factor("scale")
    work.bits = packed.bits  # Integers may have needed more.
    moved = _core.transpose(packed, axes, work.target("out"), factor, conjugate, settings)
    return work.result("out", moved)


def ratios(
    a: Array,
    out: Array | None,
    triangle: Triangle,
    transposed: Array | bool | None,
    first_zeros: Array | None,
    check: bool | None,
    settings: "_core._Settings",
    precision: Integer | None,
) -> "_core._Ratios":
    """As `_core.ratios`."""
    work = Work("ratios", precision, settings[1])
    work.add(a=a)
    work.add_output("out", out)
    is_flag = isinstance(transposed, bool)
    work.add_output("transposed", None if is_flag else transposed)
    work.settle()
    twin = transposed if is_flag else work.target("transposed")
    result, twin, zero = _core.ratios(
        work.packed("a"), work.target("out"), triangle, twin, first_zeros, check, settings
    )
    return work.result("out", result), twin and work.result("transposed", twin), zero
