"""Names for annotations."""

from typing import Any, Literal, SupportsComplex, SupportsFloat, SupportsIndex, TypeAlias

Array: TypeAlias = Any
"""An array of any library, or for an input also a list. The libraries share no static type."""

Integer: TypeAlias = SupportsIndex
Number: TypeAlias = complex | SupportsFloat | SupportsComplex
Scalar: TypeAlias = Number | str
"""Text is for multiple precision."""

FourierMethod: TypeAlias = Literal["auto", "direct", "separable", "nufft"]
Pivoting: TypeAlias = Literal["auto", "none"]
Triangle: TypeAlias = Literal["both", "lower", "upper"]
