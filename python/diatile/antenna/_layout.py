"""Where the elements are, and the weights that go with them."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Literal, TypeAlias, cast

import numpy as np
from numpy.typing import ArrayLike

from diatile import _core
from diatile._paths import Path, creatable, existing, is_path
from diatile._types import Integer
from diatile.antenna import _arguments as read
from diatile.antenna._arguments import Complexes, Reals


def _positions(values: ArrayLike) -> Reals:
    given = read.reals("positions", values)
    table = given[:, None] if given.ndim == 1 else given
    if table.ndim != 2 or not 1 <= table.shape[1] <= 3:
        raise ValueError(
            f"positions has the shape {given.shape}, but must be (M,), (M, 2) or (M, 3): "
            "a row for each element"
        )
    return read.read_only(np.pad(table, ((0, 0), (0, 3 - table.shape[1]))))


def _axes(name: str, values: ArrayLike | None, count: int) -> Reals | None:
    if values is None:
        return None
    given = read.reals(name, values)
    if given.shape not in {(3,), (count, 3)}:
        raise ValueError(f"{name} has the shape {given.shape}, but must be (3,) or ({count}, 3)")
    return np.broadcast_to(given, (count, 3))


@dataclass(frozen=True, eq=False, init=False, repr=False)
class Layout:
    """The positions of an array's elements, and perhaps the way that each one faces.

    Args:
        positions: (M, 3), (M, 2) in the plane z = 0, or (M,) along x. Any unit of length will do.
        normals: (M, 3), or (3,) for all: each element's own z axis, along which it looks.
        x_axes: Likewise its own x axis, of which only the part across the normal counts. Without
            them, or where one is zero, it is the way that θ grows at the normal, or +x at a pole.

    Attributes:
        positions: (M, 3). The arrays are read-only copies.
        normals: (M, 3), or None if every element has the layout's axes.
        x_axes: (M, 3), or None.
        source: The file's name, or the kind of a generated layout. It is a plot's title.
        remarks: How a file was understood.

    >>> Layout([0, 0.5]).positions.tolist()
    [[0.0, 0.0, 0.0], [0.5, 0.0, 0.0]]
    """

    positions: Reals
    normals: Reals | None
    x_axes: Reals | None
    source: str
    remarks: tuple[str, ...]

    def __init__(
        self,
        positions: ArrayLike,
        normals: ArrayLike | None = None,
        x_axes: ArrayLike | None = None,
        source: str = "",
        remarks: Iterable[str] = (),
    ) -> None:
        points = _positions(positions)
        vars(self).update(
            positions=points,
            normals=_axes("normals", normals, len(points)),
            x_axes=_axes("x_axes", x_axes, len(points)),
            source=source,
            remarks=tuple(remarks),
        )

    def __len__(self) -> int:
        return len(self.positions)

    def __repr__(self) -> str:
        return f"<diatile.antenna.Layout: {len(self)} elements, {self.source or 'from an array'}>"

    def jittered(self, amount: float, seed: Integer = 0) -> "Layout":
        """Move each element by up to ±amount along x and y. A seed gives the same anywhere."""
        moved = _core.jittered(
            parts_of(self), read.real("amount", amount), read.integer("seed", seed, 64)
        )
        return replace(self, positions=moved[0].reshape(-1, 3), source=moved[2])

    def save(self, path: Path) -> None:
        """Write a file that `read_layout` reads. The extension, such as .csv, picks the format."""
        _core.save_layout(creatable(path), parts_of(self))


LayoutLike: TypeAlias = Layout | Path | ArrayLike


def parts_of(layout: Layout) -> "_core._LayoutIn":
    orientations = None
    if layout.normals is not None or layout.x_axes is not None:
        orientations = np.zeros((len(layout), 2, 3))
        orientations[:, 0] = (0, 0, 1) if layout.normals is None else layout.normals
        orientations[:, 1] = 0 if layout.x_axes is None else layout.x_axes
    return layout.positions, orientations, read.text("source", layout.source)


def layout_from(parts: "_core._LayoutOut") -> Layout:
    positions, orientations, source, remarks, warnings = parts
    read.warn_of(warnings)
    if orientations is None:
        return Layout(positions.reshape(-1, 3), source=source, remarks=remarks)
    axes = orientations.reshape(-1, 2, 3)
    return Layout(positions.reshape(-1, 3), axes[:, 0], axes[:, 1], source, remarks)


def as_layout(layout: LayoutLike) -> Layout:
    if isinstance(layout, Layout):
        return layout
    return read_layout(cast(Path, layout)) if is_path(layout) else Layout(cast(ArrayLike, layout))


def _conditions(where: Mapping[str, object] | Mapping[int, object]) -> list[bytes]:
    if not isinstance(where, Mapping):
        raise TypeError(f"where must be a mapping, as in {{'station': 'CS002'}}, but is {where!r}")
    conditions = []
    for column, wanted in where.items():
        is_many = isinstance(wanted, Iterable) and not isinstance(wanted, str)
        values = list(cast(Iterable[object], wanted)) if is_many else [wanted]
        if not values:
            raise ValueError(f"where gives no value for {column!r}, so it would keep no row")
        conditions += [read.text("where", f"{column}={value}") for value in values]
    return conditions


def read_layout(
    path: Path,
    *,
    columns: str | Sequence[str] | Sequence[int] | None = None,
    where: Mapping[str, object] | Mapping[int, object] | None = None,
    frame: Literal["auto", "local", "earth"] = "auto",
) -> Layout:
    """Read delimited text, .npy, Matrix Market or Acoular's XML.

    Args:
        columns: The coordinates, by name ("E,N,U" or a list) or by number from 1.
        where: Keeps the rows that have this value, or one of these, in each named column.
        frame: "earth" turns Earth-centred metres to east, north and up. "auto" does so if every
            element is near the Earth's surface, and "local" never does.

    Raises:
        FileNotFoundError: The file is not there.
        ValueError: It is damaged or ambiguous. What is only doubtful gives a `FileWarning`.
    """
    if columns is not None and not isinstance(columns, str):
        columns = ",".join(map(str, columns))
    return layout_from(
        _core.read_layout(
            existing(path),
            read.text("columns", columns or ""),
            [] if where is None else _conditions(where),
            read.choice("frame", frame, ("auto", "local", "earth")),
        )
    )


def weights_for(count: int, values: ArrayLike) -> Complexes:
    weights = read.complexes("weights", values)
    if weights.shape != (count,):
        raise ValueError(f"weights has the shape {weights.shape}, but must be ({count},)")
    return weights


def bits_of(phase_bits: Integer | None) -> int:
    return 0 if phase_bits is None else read.integer("phase_bits", phase_bits, 31)


def weights_and_remarks(path: Path, count: Integer) -> tuple[Complexes, tuple[str, ...]]:
    weights, remarks, warnings = _core.read_weights(existing(path), read.integer("count", count))
    read.warn_of(warnings)
    return weights, remarks


def read_weights(path: Path, count: Integer) -> Complexes:
    """Read a weight for each of `count` elements: complex numbers, or amplitudes and phases."""
    return weights_and_remarks(path, count)[0]


def save_weights(
    path: Path, layout: LayoutLike, weights: ArrayLike, phase_bits: Integer | None = None
) -> None:
    """Write a file that `read_weights` reads back exactly.

    A .npy file is the plain vector. A .csv, .tsv or .txt file lists the weights beside the
    positions, and with `phase_bits` it numbers each phase too.
    """
    name, layout = creatable(path), as_layout(layout)
    values = weights_for(len(layout), weights)
    _core.save_weights(name, parts_of(layout), values, bits_of(phase_bits))


def taper(layout: LayoutLike, name: str) -> Reals:
    """Compute an amplitude for each element, of which the largest is 1.

    The taper is separable on a grid, and otherwise radial.

    Args:
        name: Such as "chebyshev:30", "taylor:35:5", "hann" or "hamming".

    >>> taper([0, 1, 2], "chebyshev:20").round(3).tolist()
    [0.611, 1.0, 0.611]
    """
    return _core.taper(parts_of(as_layout(layout)), read.text("name", name))
