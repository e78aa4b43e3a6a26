"""The complex far field, and the directions that it is wanted in."""

from dataclasses import dataclass
from typing import Any, Literal, TypeAlias

import numpy as np
from numpy.typing import ArrayLike

from diatile import _core
from diatile._paths import Path, creatable
from diatile.antenna import _arguments as read
from diatile.antenna._arguments import Complexes, Reals

Coordinates: TypeAlias = Literal["uv", "theta_phi", "azimuth_elevation"]

# In the library's order. Each axis has a name, and the arguments of linspace for its default.
AXES: dict[Coordinates, dict[str, tuple[int, int, int]]] = {
    "uv": {"u": (-1, 1, 401), "v": (-1, 1, 401)},
    "theta_phi": {"theta": (0, 180, 181), "phi": (0, 360, 361)},
    "azimuth_elevation": {"azimuth": (-180, 180, 361), "elevation": (-90, 90, 181)},
}


@dataclass(frozen=True, eq=False, repr=False)
class Pattern:
    """The far field R = Σ c·f(s)·exp(+2πi·r·s), where f is the element's field.

    A value is NaN where u² + v² > 1, and where the element's file does not reach.

    Attributes:
        coordinates: What `axes` holds: "uv", "theta_phi" or "azimuth_elevation".
        axes: The values of the two coordinates.
        field: R, or its co-polar part by Ludwig's third definition. On a grid, `field[i, j]` is at
            `axes[0][i]` and `axes[1][j]`, and a coordinate that is one number has no axis.
        cross: The cross-polar part, or None if the element has no polarisation.
    """

    coordinates: Coordinates
    axes: tuple[Reals, Reals]
    field: Complexes
    cross: Complexes | None
    _handle: object

    @property
    def db(self) -> Reals:
        """20·log₁₀|R|, of both polarisations together, as in a saved CSV file. A null is -inf."""
        size = abs(self.field) if self.cross is None else np.hypot(abs(self.field), abs(self.cross))
        with np.errstate(divide="ignore"):
            return np.asarray(20 * np.log10(size))

    @property
    def relative_db(self) -> Reals:
        """`db` less its highest value. For directions that miss the beam, use `Figures.peak_db`."""
        levels = self.db
        highest = np.fmax.reduce(levels, axis=None, initial=-np.inf)
        return np.asarray(levels - highest) if np.isfinite(highest) else levels

    def save(self, path: Path) -> None:
        """Write the values, the axes and the antenna's settings to a .npz or .csv file."""
        _core.save_pattern(creatable(path), self._handle)

    def __repr__(self) -> str:
        names = " and ".join(AXES[self.coordinates])
        return f"<diatile.antenna.Pattern: {self.field.shape} over {names}>"


def chosen_axes(
    given: dict[str, ArrayLike | None], paired: bool
) -> tuple[Coordinates, Reals, Reals]:
    """From the coordinates by name, of which at least one is not None."""
    named = [name for name, values in given.items() if values is not None]
    coordinates = next(kind for kind, axes in AXES.items() if named[0] in axes)
    axes = AXES[coordinates]
    if strays := [name for name in named if name not in axes]:
        raise ValueError(f"{named[0]} and {strays[0]} each choose the directions; give one of them")
    if paired and len(named) < 2:
        raise ValueError(f"paired=True needs both {' and '.join(axes)}")

    def axis(name: str) -> Reals:
        values = given[name]
        array = read.reals(name, np.linspace(*axes[name]) if values is None else values)
        if array.ndim > 1 and not paired:
            raise ValueError(
                f"{name} has the shape {array.shape}, but the axis of a grid is a vector; "
                "paired=True takes the coordinates entry by entry"
            )
        return array

    first, second = map(axis, axes)
    if paired:
        first, second = (np.array(part, order="C") for part in np.broadcast_arrays(first, second))
    return coordinates, first, second


def co_polar_angle(co_polar: Literal["x", "y"] | float) -> float:
    if isinstance(co_polar, str):
        return 90.0 * read.choice("co_polar", co_polar, ("x", "y"))
    return read.real("co_polar", co_polar)


def plot_options(
    uv: Any, zoom: Any, range_db: Any, co_polar: Any, title: Any
) -> "_core._PlotOptions":
    return (
        read.integer("uv", uv),
        read.real("zoom", zoom),
        read.optional_real("range_db", range_db),
        co_polar_angle(co_polar),
        b"" if title is None else read.text("title", title),
    )
