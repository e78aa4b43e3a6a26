"""Weights that give the lowest sidelobes, or meet a mask."""

import json
import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any, Literal, cast

import numpy as np
from numpy.typing import ArrayLike

from diatile import _core
from diatile._paths import Path, creatable, existing, is_path
from diatile._types import Integer
from diatile.antenna import _arguments as read
from diatile.antenna._antenna import Antenna, as_element, feed_options, wave_options
from diatile.antenna._arguments import Complexes
from diatile.antenna._element import Element
from diatile.antenna._figures import Angles
from diatile.antenna._layout import LayoutLike, as_layout, parts_of, save_weights
from diatile.antenna._pattern import plot_options


@dataclass(frozen=True)
class SynthesisProgress:
    """The best so far in a stage of the search, such as "any weights" or "3-bit phases"."""

    stage: str
    rounds: int
    sidelobe_db: float | None
    bound_db: float | None
    margin_db: float | None


@dataclass(frozen=True)
class Margin:
    """How near the pattern comes to one limit, where it comes nearest.

    Attributes:
        limit: Such as "the upper limit of region 2" or "null 1".
        margin_db: Negative if the limit is broken.
        level_db: 20·log₁₀|R| at that θ and φ.
    """

    limit: str
    margin_db: float
    level_db: float
    theta_deg: float
    phi_deg: float


@dataclass(frozen=True, eq=False)
class Synthesis:
    """The weights that `synthesize` found, and the levels of their pattern, between samples too.

    Attributes:
        antenna: The array with these weights, for its figures and its pattern.
        steer: The beam's direction, which the weights include.
        sidelobe_db: The least level that, with each region's `relative_db` added, the pattern
            nowhere passes. If no region has one, the highest level where there is only an upper
            limit, of −3 dB or less.
        sidelobe_at: Where that is.
        bound_db: No weights within the limits have lower sidelobes. A shaped beam has this only
            with `flat_phase`.
        meets_mask: Whether no margin is negative.
        margins: One for each fixed limit and null, the worst first.
        margin_bound_db: No weights have a larger worst margin. With `relative_db`, only if not met.
        efficiency: The gain in the steering direction over the most that weights of this power
            could give. For a shaped beam, the taper efficiency.
        amplitude_range_db: The largest amplitude over the smallest.
        is_optimal: Whether it is within `gap_db` of its bound.
        rounds: Of solving and checking.
        notes: What else there is to know, such as why the search ended.
    """

    antenna: Antenna
    steer: Angles
    sidelobe_db: float | None
    sidelobe_at: Angles | None
    bound_db: float | None
    meets_mask: bool
    margins: tuple[Margin, ...]
    margin_bound_db: float | None
    efficiency: float
    amplitude_range_db: float
    is_optimal: bool
    rounds: int
    notes: tuple[str, ...]
    _handle: object = field(repr=False)
    _phase_bits: int = field(repr=False)

    @property
    def weights(self) -> Complexes:
        """One for each element, steering included. They are read-only."""
        return self.antenna.weights

    @property
    def margin_db(self) -> float | None:
        """The worst margin."""
        return self.margins[0].margin_db if self.margins else None

    def save(self, path: Path) -> None:
        """Write the weights as .npy, or beside the positions as .csv, .tsv or .txt."""
        save_weights(path, self.antenna.layout, self.weights, self._phase_bits)

    def plot(
        self,
        path: Path,
        *,
        uv: Integer = 1024,
        zoom: float = 1,
        range_db: float | None = None,
        title: str | None = None,
        device: object = None,
        threads: Integer | None = None,
    ) -> None:
        """Draw the pattern against the mask, with the formats and options of `Antenna.plot`."""
        options = plot_options(uv, zoom, range_db, "x", title)
        _core.save_synthesis_plot(creatable(path), self._handle, options, (device, threads, None))


def _as_json(value: object) -> object:
    """In the types that JSON has. It has no infinity, so an open end becomes null."""
    if isinstance(value, Angles):
        value = {"theta": value.theta_deg, "phi": value.phi_deg}
    if isinstance(value, np.ndarray | np.generic):
        value = value.tolist()
    if isinstance(value, Mapping):
        return {key: _as_json(entry) for key, entry in value.items()}
    if not isinstance(value, list | tuple):
        return value
    entries = [_as_json(entry) for entry in value]
    return [entries[0], None] if entries[1:] == [math.inf] else entries


def _mask_option(mask: object) -> dict[str, bytes]:
    if mask is None:
        return {}
    if is_path(mask):
        return {"mask_path": existing(cast(Path, mask))}
    if not isinstance(mask, Mapping):
        raise TypeError(f"mask must be a dict or a path, but is of type {type(mask).__name__}")
    try:
        return {"mask_text": json.dumps(_as_json(mask), allow_nan=False).encode()}
    except ValueError:
        raise ValueError("mask holds NaN or infinity; only a range's high end may be inf") from None
    except TypeError as error:
        raise TypeError(f"mask must hold only numbers, text, lists and dicts: {error}") from None


def _flag(name: str, value: object) -> bool:
    if not isinstance(value, bool | np.bool_):
        raise TypeError(f"{name} must be True or False, but is {value!r}")
    return bool(value)


def synthesize(
    layout: LayoutLike,
    *,
    frequency: float | None = None,
    wavelength: float | None = None,
    speed: float | None = None,
    steer: ArrayLike | Literal["auto"] = "auto",
    element: Element | Path = "isotropic",
    main_lobe: float | None = None,
    mask: Mapping[str, Any] | Path | None = None,
    min_efficiency: float | None = None,
    amplitude_range_db: float | None = None,
    phase_only: bool = False,
    weights: ArrayLike | Path | None = None,
    taper: str | None = None,
    phase_bits: Integer | None = None,
    flat_phase: bool = False,
    gap_db: float = 0.02,
    max_seconds: float = 600,
    progress: Callable[[SynthesisProgress], object] | None = None,
    device: object = None,
    threads: Integer | None = None,
) -> Synthesis:
    """Find the weights with the lowest sidelobes, or that best meet a mask.

    Give `main_lobe`, `mask` or both. Unless the mask has a lower limit, |R| is 1 in the steering
    direction. A mask that is not met is no error: see `Synthesis.meets_mask`. The layout, the
    wave and the element are given as for `Antenna`.

    Args:
        steer: (θ, φ), or θ for φ = 0. "auto" is the zenith, or across a line that is not level.
        main_lobe: The sidelobes are all that is visible this far or further from the steering
            direction, in u-v; for a line array, in the direction cosine of its axis.
        mask: The path of a JSON file, or a dict of the same form, with "regions" and "nulls".
        min_efficiency: The least `Synthesis.efficiency`. It keeps a dense array from turning
            superdirective.
        amplitude_range_db: The most that the largest amplitude may be above the smallest.
        phase_only: Keeps the amplitudes equal, or in proportion to `weights` and `taper`.
        phase_bits: Chooses each phase from 2**phase_bits.
        flat_phase: Gives a shaped beam one phase throughout. That costs some sidelobe level, but
            gives a bound.
        gap_db: The search ends this near the bound,
        max_seconds: or when its work is estimated to have taken this long.
        progress: Called after each round. If it raises, the call ends with that exception.
        device: "cpu" (the default), "cuda" or "cuda:N".

    >>> result = synthesize(line_layout(32, 0.5), wavelength=1, main_lobe=0.1)
    >>> -36.46 < result.sidelobe_db < -36.4, result.is_optimal
    (True, True)
    """
    if main_lobe is None and mask is None:
        raise TypeError("give main_lobe, as a radius in u-v, or mask, or both")
    if steer is None:
        raise TypeError('weights need a direction, so steer must be (θ, φ), θ or "auto"')
    if progress is not None and not callable(progress):
        raise TypeError(f"progress must be a function or None, but is {progress!r}")
    options = {
        "main_lobe": read.optional_real("main_lobe", main_lobe),
        "min_efficiency": read.optional_real("min_efficiency", min_efficiency),
        "amplitude_range_db": read.optional_real("amplitude_range_db", amplitude_range_db),
        "phase_only": _flag("phase_only", phase_only),
        "flat_phase": _flag("flat_phase", flat_phase),
        "gap_db": read.real("gap_db", gap_db),
        "max_seconds": read.real("max_seconds", max_seconds),
        **_mask_option(mask),
    }
    wave = wave_options(frequency, wavelength, speed, None)
    element, layout = as_element(element), as_layout(layout)
    feed, on_weights = feed_options(len(layout), steer, weights, taper, phase_bits, element)
    report = None if progress is None else lambda now: progress(SynthesisProgress(*now))
    handle, facts, fields = _core.synthesize(
        parts_of(layout), wave | feed, options, report, (device, threads, None)
    )
    antenna = Antenna.__new__(Antenna)
    antenna._adopt(facts, layout, element, wave["frequency"], on_weights)
    fields.update(
        steer=Angles(*fields["steer"]),
        sidelobe_at=fields["sidelobe_at"] and Angles(*fields["sidelobe_at"]),
        margins=tuple(Margin(*margin) for margin in fields["margins"]),
    )
    return Synthesis(antenna, **fields, _handle=handle, _phase_bits=feed["phase_bits"])
