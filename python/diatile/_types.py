"""Names for annotations."""

from typing import Any, Literal, TypeAlias

Array: TypeAlias = Any
"""An array of any library, or for an input also a list. The libraries share no static type."""

Triangle: TypeAlias = Literal["both", "lower", "upper"]
