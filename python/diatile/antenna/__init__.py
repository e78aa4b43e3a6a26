"""Antenna and microphone arrays: from a layout to its pattern, exact figures and a picture.

θ is from +z and φ is from +x toward +y, in degrees. Azimuth is φ, and elevation is 90° − θ. The
pattern is R = Σ c·exp(+2πi·r·s) with r in wavelengths, and steering is by c = exp(−2πi·r·s₀).

>>> from diatile.antenna import Antenna, line_layout
>>> figures = Antenna(line_layout(100, 0.5), wavelength=1, steer=60).figures()
>>> round(figures.directivity_dbi, 3), round(figures.sidelobe_db, 2)
(20.0, -13.26)
"""

from diatile import _core
from diatile.antenna._antenna import Antenna
from diatile.antenna._arguments import FileWarning
from diatile.antenna._element import Element
from diatile.antenna._figures import Angles, Figures, Lobe, Search
from diatile.antenna._generators import (
    cylinder_layout,
    grid_layout,
    line_layout,
    rings_layout,
    spiral_layout,
    triangular_layout,
)
from diatile.antenna._layout import Layout, read_layout, read_weights, save_weights, taper
from diatile.antenna._pattern import Pattern
from diatile.antenna._sweep import SweepRow, sweep
from diatile.antenna._synthesis import Margin, Synthesis, SynthesisProgress, synthesize
from diatile.antenna._trials import Trials

SPEED_OF_LIGHT: float = _core.speed_of_light
"""In metres a second."""

__all__ = [
    "SPEED_OF_LIGHT",
    "Angles",
    "Antenna",
    "Element",
    "Figures",
    "FileWarning",
    "Layout",
    "Lobe",
    "Margin",
    "Pattern",
    "Search",
    "SweepRow",
    "Synthesis",
    "SynthesisProgress",
    "Trials",
    "cylinder_layout",
    "grid_layout",
    "line_layout",
    "read_layout",
    "read_weights",
    "rings_layout",
    "save_weights",
    "spiral_layout",
    "sweep",
    "synthesize",
    "taper",
    "triangular_layout",
]

# Tracebacks and pickles then use the public names.
for _name in __all__:
    if callable(globals()[_name]):
        globals()[_name].__module__ = __name__
