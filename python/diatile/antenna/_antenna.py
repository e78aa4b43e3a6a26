"""An array at one wavelength, with its weights and its element."""

from typing import Any, Literal

import numpy as np
from numpy.typing import ArrayLike

from diatile import _core
from diatile._paths import Path, creatable, is_path
from diatile._types import Integer
from diatile.antenna import _arguments as read
from diatile.antenna._arguments import Complexes
from diatile.antenna._element import Element
from diatile.antenna._figures import Angles, Figures, figure_options, figures_from
from diatile.antenna._layout import (
    Layout,
    LayoutLike,
    as_layout,
    bits_of,
    parts_of,
    weights_and_remarks,
    weights_for,
)
from diatile.antenna._pattern import AXES, Pattern, chosen_axes, co_polar_angle, plot_options
from diatile.antenna._trials import run_trials


def is_auto(steer: object) -> bool:
    if isinstance(steer, str) and steer != "auto":
        raise ValueError(f'steer is {steer!r}, but must be (θ, φ), θ, "auto" or None')
    return isinstance(steer, str)


def wave_options(frequency: Any, wavelength: Any, speed: Any, design: Any) -> dict[str, Any]:
    if (frequency is None) == (wavelength is None):
        raise TypeError("give either frequency, in hertz, or wavelength, in the layout's unit")
    if frequency is None and speed is not None:
        raise TypeError("speed turns a frequency into a wavelength, so it goes only with frequency")
    return {
        "frequency": read.optional_real("frequency", frequency),
        "wavelength": read.optional_real("wavelength", wavelength),
        "speed": _core.speed_of_light if speed is None else read.real("speed", speed),
        "design": read.optional_real("design", design),
    }


def feed_options(
    count: int, steer: Any, weights: Any, taper: Any, phase_bits: Any, element: Element
) -> tuple[dict[str, Any], tuple[str, ...]]:
    """The options that do not depend on the wavelength, and remarks on a file of weights."""
    remarks: tuple[str, ...] = ()
    if is_path(weights):
        weights, remarks = weights_and_remarks(weights, count)
    elif weights is not None:
        weights = weights_for(count, weights)
    options = {
        "steer": None if steer is None or is_auto(steer) else read.direction("steer", steer),
        "steer_level_layout": steer is not None,
        "weights": weights,
        "taper": b"" if taper is None else read.text("taper", taper),
        "phase_bits": bits_of(phase_bits),
        "element": element._handle,
    }
    return options, remarks


def as_element(element: Element | Path) -> Element:
    return element if isinstance(element, Element) else Element(element)


class Antenna:
    """An array at one wavelength. It never changes, and any thread may use it at any time.

    A weight is the product of `weights`, the taper and the steering, with its phase then rounded.
    The methods take `device`, which is "cpu" (the default), "cuda" or "cuda:N", and `threads`.
    Results are on the host either way.

    Args:
        layout: A `Layout`, the positions for one, or the path of a file.
        frequency: In hertz. Give this or `wavelength`.
        wavelength: In the layout's unit.
        speed: With `frequency`, in the layout's unit a second. By default, light's in metres.
        steer: (θ, φ) in degrees, or θ for φ = 0. "auto" is the zenith if there are no `weights` and
            the heights span under a tenth of the width. None adds no phases.
        weights: A real or complex number for each element, or the path of a file.
        taper: Such as "chebyshev:30", "taylor:35:5" or "hann".
        phase_bits: Rounds each phase to one of 2**phase_bits.
        element: An `Element`, or its name or path.
        design: The frequency or wavelength, whichever is given, that phase shifters are set for.
            By default it is that very one, as with true time delay.

    >>> pair = Antenna([0, 0.5], wavelength=1, steer=30)
    >>> abs(pair.cut(0, theta=[-30, 0, 30]).field).round(3).tolist()
    [0.0, 1.414, 2.0]
    """

    def __init__(
        self,
        layout: LayoutLike,
        *,
        frequency: float | None = None,
        wavelength: float | None = None,
        speed: float | None = None,
        steer: ArrayLike | Literal["auto"] | None = "auto",
        weights: ArrayLike | Path | None = None,
        taper: str | None = None,
        phase_bits: Integer | None = None,
        element: Element | Path = "isotropic",
        design: float | None = None,
    ) -> None:
        wave = wave_options(frequency, wavelength, speed, design)
        element, layout = as_element(element), as_layout(layout)
        feed, on_weights = feed_options(len(layout), steer, weights, taper, phase_bits, element)
        facts = _core.make_antenna(parts_of(layout), wave | feed)
        self._adopt(facts, layout, element, wave["frequency"], on_weights)
        self._points_as_steered = weights is None and design is None

    def _adopt(
        self,
        facts: "_core._AntennaFacts",
        layout: Layout,
        element: Element,
        frequency: float | None,
        on_weights: tuple[str, ...],
    ) -> None:
        self._handle, self._wavelength, steered, self._weights, remarks = facts
        self._layout, self._element, self._frequency = layout, element, frequency
        self._steer = None if steered is None else Angles(*steered)
        self._remarks = (*layout.remarks, *on_weights, *remarks)
        self._points_as_steered = False

    @property
    def layout(self) -> Layout:
        """Where the elements are."""
        return self._layout

    @property
    def element(self) -> Element:
        """What each of them radiates."""
        return self._element

    @property
    def frequency(self) -> float | None:
        """In hertz, if one was given."""
        return self._frequency

    @property
    def wavelength(self) -> float:
        """In the layout's unit."""
        return self._wavelength

    @property
    def steer(self) -> Angles | None:
        """Where it is steered, whether by request or by default."""
        return self._steer

    @property
    def weights(self) -> Complexes:
        """The final weights, read-only."""
        return self._weights

    @property
    def remarks(self) -> tuple[str, ...]:
        """How the files were understood, and what was decided, such as how a taper was laid on."""
        return self._remarks

    def __repr__(self) -> str:
        return (
            f"<diatile.antenna.Antenna: {len(self._layout)} elements, {self._element.name}, "
            f"wavelength {self._wavelength:g}>"
        )

    def figures(
        self,
        *,
        search_theta_deg: float | None = None,
        search_radius_deg: float | None = None,
        beam: ArrayLike | None = None,
        max_seconds: float = 20,
        device: object = None,
        threads: Integer | None = None,
    ) -> Figures:
        """Find the directivity, the peak, the beamwidths and the lobes.

        Args:
            search_theta_deg: Lobes are sought up to this θ: 90°, or 180° for a downward beam.
            search_radius_deg: And no further from the beam than so many degrees.
            beam: Takes the lobe that holds this (θ, φ) for the beam.
            max_seconds: The most that the directivity, and the search, may each be estimated to
                take. `Figures.notes` says what that left out.
        """
        options = figure_options(search_theta_deg, search_radius_deg, beam, max_seconds)
        return figures_from(_core.figures(self._handle, options, (device, threads, None)))

    trials = run_trials

    def pattern(
        self,
        uv: Integer | None = None,
        *,
        zoom: float = 1,
        centre: ArrayLike | None = None,
        u: ArrayLike | None = None,
        v: ArrayLike | None = None,
        theta: ArrayLike | None = None,
        phi: ArrayLike | None = None,
        azimuth: ArrayLike | None = None,
        elevation: ArrayLike | None = None,
        paired: bool = False,
        co_polar: Literal["x", "y"] | float = "x",
        tolerance: float = 1e-9,
        device: object = None,
        threads: Integer | None = None,
    ) -> Pattern:
        """Compute the complex far field, by default on 401×401 values of u and v.

        Or give u and v, theta and phi, or azimuth and elevation: numbers or vectors, for every
        pair of them. One that is left out covers its whole range, angles in steps of 1°.

        Args:
            uv: The number of values of u = sin θ·cos φ, and of v = sin θ·sin φ.
            zoom: Keeps them within ±1/zoom of the centre.
            centre: (θ, φ). With a zoom, it is the beam by default.
            paired: Takes the two coordinates entry by entry, with any shapes that broadcast.
            co_polar: The φ along which the co-polar part lies at the zenith.
            tolerance: No value is further from the exact one than tolerance·Σ|c·f|.
        """
        given = {"u": u, "v": v, "theta": theta, "phi": phi}
        given |= {"azimuth": azimuth, "elevation": elevation}
        scale = read.real("zoom", zoom)
        options = read.real("tolerance", tolerance), co_polar_angle(co_polar)
        if all(values is None for values in given.values()):
            count = AXES["uv"]["u"][2] if uv is None else read.integer("uv", uv, 24)
            if centre is None:
                centre = (0, 0) if scale == 1 else self._beam(device, threads)
            given["u"], given["v"] = _core.uv_axes(count, scale, read.direction("centre", centre))
        elif uv is not None or scale != 1 or centre is not None:
            raise ValueError("uv, zoom and centre make a grid, so they go with no coordinates")

        coordinates, first, second = chosen_axes(given, paired)
        handle, field, cross = _core.pattern(
            self._handle,
            list(AXES).index(coordinates),
            first.ravel(),
            second.ravel(),
            bool(paired),
            *options,
            (device, threads, None),
        )
        shape = first.shape if paired else first.shape + second.shape
        axes = read.read_only(first), read.read_only(second)
        cross = None if cross is None else cross.reshape(shape)
        return Pattern(coordinates, axes, field.reshape(shape), cross, handle)

    def _beam(self, device: object, threads: Integer | None) -> Angles:
        if self._steer is not None and self._points_as_steered:
            return self._steer
        return self.figures(device=device, threads=threads).peak

    def cut(
        self,
        phi: ArrayLike = 0,
        theta: ArrayLike | None = None,
        *,
        co_polar: Literal["x", "y"] | float = "x",
        tolerance: float = 1e-9,
        device: object = None,
        threads: Integer | None = None,
    ) -> Pattern:
        """Compute `pattern` through the zenith at each φ: θ from −180° to 180° in steps of 0.1°."""
        return self.pattern(
            theta=np.arange(-1800, 1801) / 10 if theta is None else theta,
            phi=phi,
            co_polar=co_polar,
            tolerance=tolerance,
            device=device,
            threads=threads,
        )

    def plot(
        self,
        path: Path,
        figures: Figures | None = None,
        *,
        uv: Integer = 1024,
        zoom: float = 1,
        range_db: float | None = None,
        co_polar: Literal["x", "y"] | float = "x",
        title: str | None = None,
        device: object = None,
        threads: Integer | None = None,
    ) -> Figures:
        """Draw a u-v map, cuts through the beam, the layout and the figures to a .png or .svg file.

        Args:
            figures: This antenna's. They are computed if they are not given, and are returned.
            uv: The samples along each side of the map.
            zoom: Above 1, the map shows ±1/zoom round the beam.
            range_db: How far the scales reach below the peak. By default it suits the sidelobes.
            title: By default, the layout's source.
        """
        name = creatable(path)
        options = plot_options(uv, zoom, range_db, co_polar, title)
        _core.check_plot(name, options)
        if figures is None:
            figures = self.figures(device=device, threads=threads)
        elif not isinstance(figures, Figures):
            raise TypeError(f"figures must be Figures, but is of type {type(figures).__name__}")
        elif figures.elements != len(self._layout):
            raise ValueError(f"figures are of {figures.elements} elements, not {len(self._layout)}")
        _core.save_plot(name, self._handle, figures, options, (device, threads, None))
        return figures
