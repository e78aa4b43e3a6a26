"""A pattern's figures of merit."""

from dataclasses import dataclass
from typing import Any, NamedTuple, TypeAlias

from numpy.typing import ArrayLike

from diatile import _core
from diatile.antenna import _arguments as read

_Vector: TypeAlias = tuple[float, float, float]


class Angles(NamedTuple):
    """A direction: θ from +z, and φ from +x toward +y."""

    theta_deg: float
    phi_deg: float


@dataclass(frozen=True)
class Lobe:
    """Where a lobe peaks, and its level relative to the beam's peak."""

    theta_deg: float
    phi_deg: float
    level_db: float


@dataclass(frozen=True)
class Search:
    """What the search for lobes covered.

    Attributes:
        theta_deg: Up to this θ,
        radius_deg: and if there is one, within this angle of the beam.
        is_along_axis: Or else every direction cosine of a line array's axis.
        is_complete: False if the cost or the element's file left out a part.
    """

    theta_deg: float
    radius_deg: float | None
    is_along_axis: bool
    is_complete: bool


@dataclass(frozen=True)
class Figures:
    """Figures of the total power in both polarisations. They depend on no grid.

    Attributes:
        elements: How many there are.
        directivity_dbi: At the peak, to 0.001 dB.
        steered_directivity_dbi: In the steering direction.
        directivity_method: "pair sum" or "quadrature".
        peak: Of the beam.
        peak_db: 20·log₁₀|R| there.
        beamwidth_deg: Full widths at half power, along the great circles that leave the peak
            toward `planes`.
        planes: The ways that θ and φ grow, or x and y at broadside. For a line, one is along it.
        sidelobe: The highest lobe but the beam, grating lobes included.
        grating_lobes: The highest first, and at most 100.
        taper_efficiency: (Σ|c|)² / (M·Σ|c|²).
        search: Where lobes were sought.
        notes: Why any figure is None.
    """

    elements: int
    directivity_dbi: float | None
    steered_directivity_dbi: float | None
    directivity_method: str | None
    peak: Angles
    peak_db: float
    beamwidth_deg: tuple[float | None, float | None]
    planes: tuple[_Vector, _Vector]
    sidelobe: Lobe | None
    grating_lobes: tuple[Lobe, ...]
    taper_efficiency: float
    search: Search
    notes: tuple[str, ...]

    @property
    def sidelobe_db(self) -> float | None:
        """The level of `sidelobe`."""
        return None if self.sidelobe is None else self.sidelobe.level_db


def figures_from(fields: dict[str, Any]) -> Figures:
    fields.update(
        directivity_method=fields["directivity_method"] or None,
        peak=Angles(*fields["peak"]),
        beamwidth_deg=tuple(fields["beamwidth_deg"]),
        planes=tuple(map(tuple, fields["planes"])),
        sidelobe=fields["sidelobe"] and Lobe(*fields["sidelobe"]),
        grating_lobes=tuple(Lobe(*lobe) for lobe in fields["grating_lobes"]),
        search=Search(**fields["search"]),
    )
    return Figures(**fields)


def figure_options(
    search_theta_deg: float | None,
    search_radius_deg: float | None,
    beam: ArrayLike | None,
    max_seconds: float,
) -> "_core._FigureOptions":
    return (
        read.optional_real("search_theta_deg", search_theta_deg),
        read.optional_real("search_radius_deg", search_radius_deg),
        None if beam is None else read.direction("beam", beam),
        read.real("max_seconds", max_seconds),
    )
