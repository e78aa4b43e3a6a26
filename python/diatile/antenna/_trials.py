"""What random errors and failed elements do to a pattern."""

from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import ArrayLike, NDArray

from diatile import _core
from diatile._types import Integer
from diatile.antenna import _arguments as read
from diatile.antenna._arguments import Reals
from diatile.antenna._figures import Figures, figure_options, figures_from

if TYPE_CHECKING:
    from diatile.antenna._antenna import Antenna

_FIGURES = ("sidelobe_db", "gain_change_db", "peak_change_db", "pointing_error_deg")


@dataclass(frozen=True, eq=False, repr=False)
class Trials:
    """The figures of each trial of `Antenna.trials`, in read-only arrays.

    In a trial that has no beam, as when every element fails, the changes are −∞, and the sidelobe
    and the pointing error are NaN.

    Attributes:
        nominal: The figures with no errors.
        sidelobe_db: The highest lobe but the beam, relative to the trial's own peak, or −∞.
        gain_change_db: Of the gain at the peak for the power that is fed, |R|²/Σ|c|².
        peak_change_db: Of |R|² there, so that lost power counts too.
        pointing_error_deg: The angle from the nominal peak.
        failed: How many elements.
        method: "batch" or "one by one".
        notes: What else a reader should know.

    >>> row = Antenna(line_layout(64, 0.5), wavelength=1, taper="chebyshev:40")
    >>> trials = row.trials(200, phase_error_deg=5)
    >>> round(trials.nominal.sidelobe_db), round(trials.percentile(50)["sidelobe_db"])
    (-40, -30)
    """

    nominal: Figures
    sidelobe_db: Reals
    gain_change_db: Reals
    peak_change_db: Reals
    pointing_error_deg: Reals
    failed: NDArray[np.int64]
    method: str
    notes: tuple[str, ...]
    _source: "Antenna"
    _errors: "_core._TrialOptions"

    def __len__(self) -> int:
        return len(self.failed)

    def __repr__(self) -> str:
        return f"<diatile.antenna.Trials: {len(self)} of {self.nominal.elements} elements>"

    def percentile(self, percent: float) -> dict[str, float]:
        """Give that percentile of each of the four figures, by name.

        It is `numpy.nanpercentile`, but next to an infinite value it is that one, and not NaN.
        """
        wanted = read.real("percent", percent)
        return {name: _core.percentile(getattr(self, name), wanted) for name in _FIGURES}

    def antenna(self, trial: Integer) -> "Antenna":
        """Make the antenna with the errors of one trial, for its pattern, figures or picture."""
        source = self._source
        facts, positions = _core.antenna_of_trial(
            source._handle, self._errors, read.integer("trial", trial)
        )
        made = object.__new__(type(source))
        layout = replace(source.layout, positions=positions.reshape(-1, 3))
        made._adopt(facts, layout, source.element, source.frequency, ())
        return made


def run_trials(
    self: "Antenna",
    count: Integer = 1000,
    *,
    amplitude_error_db: float = 0,
    phase_error_deg: float = 0,
    position_error: ArrayLike = 0,
    failures: float = 0,
    seed: Integer = 0,
    search_theta_deg: float | None = None,
    search_radius_deg: float | None = None,
    beam: ArrayLike | None = None,
    max_seconds: float = 20,
    device: object = None,
    threads: Integer | None = None,
) -> Trials:
    """Find the sidelobe level, gain and pointing error in `count` trials of random errors.

    Errors are normal, with the standard deviations below, and independent from element to element.
    The other arguments are those of `figures`.

    Args:
        amplitude_error_db: In decibels.
        phase_error_deg: In degrees.
        position_error: Along each axis, in the layout's unit; or three, for x, y and z.
        failures: The chance that an element radiates nothing.
        seed: A trial's errors depend only on this, on its number and on their sizes.
    """
    shifts = read.reals("position_error", position_error)
    if shifts.shape not in {(), (3,)}:
        raise ValueError(
            f"position_error must be one number or (x, y, z), but has the shape {shifts.shape}"
        )
    errors = (
        read.integer("count", count),
        read.integer("seed", seed, 64),
        read.real("amplitude_error_db", amplitude_error_db),
        read.real("phase_error_deg", phase_error_deg),
        np.broadcast_to(shifts, 3).tolist(),
        read.real("failures", failures),
    )
    options = figure_options(search_theta_deg, search_radius_deg, beam, max_seconds)
    nominal, fields = _core.trials(self._handle, errors, options, (device, threads, None))
    for name in (*_FIGURES, "failed"):
        read.read_only(fields[name])
    return Trials(figures_from(nominal), **fields, _source=self, _errors=errors)


# Errors and help then use the public name.
run_trials.__name__, run_trials.__qualname__ = "trials", "Antenna.trials"
