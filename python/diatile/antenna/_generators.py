"""Layouts that follow a rule. Each is centred on the origin."""

from diatile import _core
from diatile._types import Integer
from diatile.antenna._arguments import integer, real
from diatile.antenna._layout import Layout, layout_from


def line_layout(count: Integer, spacing: float) -> Layout:
    """Make a line along x.

    >>> line_layout(3, 0.5).positions[:, 0].tolist()
    [-0.5, 0.0, 0.5]
    """
    return layout_from(_core.line_layout(integer("count", count), real("spacing", spacing)))


def grid_layout(
    count_x: Integer, count_y: Integer, spacing: float, spacing_y: float | None = None
) -> Layout:
    """Make a rectangular grid, in which x varies fastest. `spacing_y` is `spacing` by default."""
    counts = integer("count_x", count_x), integer("count_y", count_y)
    along_x = real("spacing", spacing)
    along_y = along_x if spacing_y is None else real("spacing_y", spacing_y)
    return layout_from(_core.grid_layout(*counts, along_x, along_y))


def triangular_layout(count_x: Integer, count_y: Integer, spacing: float) -> Layout:
    """Make equilateral triangles: rows along x, and every other row shifted by half the spacing."""
    counts = integer("count_x", count_x), integer("count_y", count_y)
    return layout_from(_core.triangular_layout(*counts, real("spacing", spacing)))


def rings_layout(rings: Integer, spacing: float) -> Layout:
    """Make a centre, and ring n at radius n·spacing with ⌊2πn⌋ elements, the first at φ = 0."""
    return layout_from(_core.rings_layout(integer("rings", rings), real("spacing", spacing)))


def spiral_layout(count: Integer, radius: float) -> Layout:
    """Make a sunflower: element m is at radius·√((m + ½)/count) and the angle m·π·(3 − √5)."""
    return layout_from(_core.spiral_layout(integer("count", count), real("radius", radius)))


def cylinder_layout(
    count_around: Integer, count_along: Integer, *, radius: float, spacing: float
) -> Layout:
    """Make rings round the z axis, `spacing` apart, whose elements look outward."""
    counts = integer("count_around", count_around), integer("count_along", count_along)
    lengths = real("radius", radius), real("spacing", spacing)
    return layout_from(_core.cylinder_layout(*counts, *lengths))
