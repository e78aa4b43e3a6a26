"""Figures over a band, and over steering directions."""

from dataclasses import dataclass
from typing import Literal

from numpy.typing import ArrayLike

from diatile import _core
from diatile._paths import Path
from diatile._types import Integer
from diatile.antenna import _arguments as read
from diatile.antenna._antenna import as_element, feed_options, is_auto, wave_options
from diatile.antenna._element import Element
from diatile.antenna._figures import Angles, Figures, figure_options, figures_from
from diatile.antenna._layout import LayoutLike, as_layout, parts_of


@dataclass(frozen=True)
class SweepRow:
    """One steering direction at one frequency.

    Attributes:
        frequency: In hertz, or None in a sweep over wavelengths.
        wavelength: In the layout's unit.
        design: What the phase shifters were set for, or None for true time delay.
        steer: Where it was steered, if anywhere.
        figures: What came of it.
        remarks: What was decided, such as which of an element's frequencies was used.
    """

    frequency: float | None
    wavelength: float
    design: float | None
    steer: Angles | None
    figures: Figures
    remarks: tuple[str, ...]


def _band(name: str, values: ArrayLike | None) -> read.Reals | None:
    if values is None:
        return None
    band = read.reals(name, values)
    if band.ndim > 1 or band.size == 0:
        raise ValueError(f"{name} has the shape {band.shape}, but must be one number or several")
    return band.ravel()


def _steers(steer: ArrayLike | None) -> list[tuple[float, float]]:
    if steer is None or is_auto(steer):
        return []
    angles = read.reals("steer", steer)
    # Two numbers could also be two values of θ, so only a tuple stands for one direction.
    if angles.ndim == 0 or (angles.shape == (2,) and isinstance(steer, tuple)):
        return [read.direction("steer", angles)]
    if angles.ndim != 2 or angles.shape[1] != 2 or angles.size == 0:
        raise ValueError(
            f"steer has the shape {angles.shape}, but must be a tuple (θ, φ) or rows of them, "
            "as in [(0, 0), (30, 0)]"
        )
    return [read.direction("steer", row) for row in angles]


def sweep(
    layout: LayoutLike,
    *,
    frequency: ArrayLike | None = None,
    wavelength: ArrayLike | None = None,
    speed: float | None = None,
    steer: ArrayLike | Literal["auto"] | None = "auto",
    steering: Literal["phase", "delay"] = "phase",
    design: float | None = None,
    weights: ArrayLike | Path | None = None,
    taper: str | None = None,
    phase_bits: Integer | None = None,
    element: Element | Path = "isotropic",
    search_theta_deg: float | None = None,
    search_radius_deg: float | None = None,
    beam: ArrayLike | None = None,
    max_seconds: float = 20,
    device: object = None,
    threads: Integer | None = None,
) -> list[SweepRow]:
    """Find the figures for each steering direction at each frequency. Steering varies fastest.

    The other arguments are those of `Antenna` and `Antenna.figures`.

    Args:
        frequency: One or several, in hertz. Give this or `wavelength`.
        steer: A tuple (θ, φ), or rows of them.
        steering: "phase" sets the phase shifters for `design`, or else for the middle of the band,
            so the beam squints. "delay" is true time delay.

    >>> rows = sweep(range(16), wavelength=[2, 3], steer=(30, 0), design=2)
    >>> [round(row.figures.peak.theta_deg, 2) for row in rows]
    [30.0, 48.59]
    """
    bands = _band("frequency", frequency), _band("wavelength", wavelength)
    first_frequency, first_wavelength = (None if band is None else band[0] for band in bands)
    wave = wave_options(first_frequency, first_wavelength, speed, design)
    by_delay = read.choice("steering", steering, ("phase", "delay")) == 1
    if by_delay and design is not None:
        raise ValueError('design is for phase shifters, so it does not go with steering="delay"')
    steers = _steers(steer)
    options = figure_options(search_theta_deg, search_radius_deg, beam, max_seconds)
    array = as_layout(layout)
    feed, _ = feed_options(
        len(array), steers[0] if steers else steer, weights, taper, phase_bits, as_element(element)
    )
    band = next(band for band in bands if band is not None)
    rows = _core.sweep(
        parts_of(array), wave | feed, band, steers, by_delay, options, (device, threads, None)
    )
    return [
        SweepRow(hertz, length, set_for, Angles(*at) if at else None, figures_from(fields), remarks)
        for hertz, length, set_for, at, fields, remarks in rows
    ]
