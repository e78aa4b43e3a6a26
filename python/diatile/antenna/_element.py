"""What one element radiates."""

import os
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from diatile import _core
from diatile._paths import Path, existing, missing
from diatile.antenna import _arguments as read


def _named(name: Path) -> "_core._ElementFacts":
    if not isinstance(name, str):
        path = existing(name)
        # A file may be called "dipole".
        return _core.named_element(path if b"." in path else os.path.join(b".", path))
    if name == "-" or "\0" in name:
        return _core.named_element(existing(name))
    try:
        return _core.named_element(os.fsencode(name))
    except ValueError:
        is_like_path = ":" not in name and ("." in name or "/" in name)
        if is_like_path and not os.path.exists(name):
            raise missing(name) from None
        raise


class Element:
    """The field of one element, in its own axes.

    Args:
        name: "isotropic", "cos:Q", "dipole", "dipole:x", "dipole:y" or "dipole:z"; or the path of
            a θ-φ table, an HFSS .ffd, NEC-2 output or a GRASP .cut.

    >>> Element("dipole:z").is_polarised, Element.cosine(1.5).is_polarised
    (True, False)
    """

    def __init__(self, name: Path = "isotropic") -> None:
        self._adopt(_named(name))

    def _adopt(self, facts: "_core._ElementFacts") -> "Element":
        self._handle, self._name, self._is_polarised, warnings = facts
        read.warn_of(warnings)
        return self

    @classmethod
    def cosine(cls, exponent: float) -> "Element":
        """Make the field cos θ to this power, with no back radiation."""
        return cls()._adopt(_core.cosine_element(read.real("exponent", exponent)))

    @classmethod
    def dipole(cls, axis: ArrayLike = (1, 0, 0)) -> "Element":
        """Make a half-wave dipole along a vector."""
        along = read.reals("axis", axis)
        if along.shape != (3,):
            raise ValueError(f"axis has the shape {along.shape}, but must be (3,)")
        return cls()._adopt(_core.dipole_element([float(part) for part in along]))

    @classmethod
    def from_arrays(
        cls,
        theta: ArrayLike,
        phi: ArrayLike,
        e_theta: ArrayLike,
        e_phi: ArrayLike | None = None,
        *,
        over_ground: bool = False,
        name: str = "a table",
    ) -> "Element":
        """Interpolate samples on a grid of θ and φ, which may be uneven or cover only a part.

        Args:
            theta: In degrees. With `phi`, either the two axes of fields of the shape
                (len(theta), len(phi)), or arrays that broadcast to the fields' shape.
            e_theta: Eθ, complex; or without `e_phi`, a field that has no polarisation.
            e_phi: Eφ.
            over_ground: Nothing radiates past θ = 90°.
            name: For messages, plots and saved files.
        """
        thetas, phis = read.reals("theta", theta), read.reals("phi", phi)
        fields = [read.complexes("e_theta", e_theta)]
        if e_phi is not None:
            fields.append(read.complexes("e_phi", e_phi))
        arrays: list[Any] = [thetas, phis, *fields]
        shapes = ", ".join(str(array.shape) for array in arrays)
        if thetas.ndim == phis.ndim == 1 and any(field.ndim == 2 for field in fields):
            arrays[0] = thetas[:, None]
        try:
            flat = [np.ravel(array).copy() for array in np.broadcast_arrays(*arrays)]
        except ValueError:
            raise ValueError(
                f"the angles and fields have the shapes {shapes}, which do not fit together; "
                "a field on two axes is (len(theta), len(phi))"
            ) from None
        second = None if e_phi is None else flat[3]
        facts = _core.tabulated_element(
            flat[0], flat[1], flat[2], second, bool(over_ground), read.text("name", name)
        )
        return cls()._adopt(facts)

    @property
    def name(self) -> str:
        """Its kind, or its file."""
        return self._name

    @property
    def is_polarised(self) -> bool:
        """Whether its patterns have a cross-polar part."""
        return self._is_polarised

    def __repr__(self) -> str:
        return f"<diatile.antenna.Element: {self._name}>"
