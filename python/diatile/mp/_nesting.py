"""Takes apart anything that nests like lists, without touching its numbers."""

from collections.abc import Mapping, Sequence
from numbers import Number
from typing import Any

import numpy as np

from diatile._libraries.base import Shape

_MOST_AXES = 8


def entry_name(name: str, shape: Sequence[int], place: int) -> str:
    """Such as "a[1, 2]", from a place in row-major order."""
    return f"{name}[{', '.join(map(str, np.unravel_index(place, shape)))}]" if shape else name


def rows_of(item: Any) -> Sequence[Any] | None:
    """What lies along the first axis, or None if there is no axis."""
    if isinstance(item, list | tuple):
        return item
    if isinstance(item, Number | str | bytes | bytearray | Mapping | np.generic | type):
        return None
    if hasattr(item, "_packed") or hasattr(item, "toarray"):
        return None
    if hasattr(item, "to_numpy"):  # Otherwise pandas gives a table's columns one type.
        item = item.to_numpy(dtype=object) if hasattr(item, "iloc") else item.to_numpy()
    elif hasattr(item, "__array__") and not hasattr(item, "tolist"):
        item = np.asarray(item)
    if hasattr(item, "tolist"):
        rows = item.tolist()
        return rows if isinstance(rows, list) else None
    # fpylll's matrices have no length.
    return list(item) if hasattr(item, "__getitem__") else None


def ragged(operation: str, name: str, shape: Sequence[int], place: int, *items: Any) -> ValueError:
    """The error for two items, the first of an axis and that at `place`, which are not alike."""
    first, other = (
        "is no row" if (rows := rows_of(item)) is None else f"has a length of {len(rows)}"
        for item in items
    )
    return ValueError(
        f"{operation}: {name} is ragged: {entry_name(name, shape, 0)} {first}, but "
        f"{entry_name(name, shape, place)} {other}"
    )


def flatten(operation: str, name: str, nested: Any) -> tuple[list[Any], Shape]:
    """The entries in row-major order, and the shape. It goes as deep as the first entry does."""
    level, shape = [nested], []
    if isinstance(nested, np.ndarray):
        level, shape = np.asarray(nested).ravel().tolist(), list(nested.shape)
    while level and len(shape) <= _MOST_AXES and (first := rows_of(level[0])) is not None:
        deeper = list(first)
        for place in range(1, len(level)):
            rows = rows_of(level[place])
            if rows is None or len(rows) != len(first):
                raise ragged(operation, name, shape, place, level[0], level[place])
            deeper += rows
        level = deeper
        shape.append(len(first))
    if len(shape) > _MOST_AXES:
        raise ValueError(f"{operation}: {name} has more than {_MOST_AXES} axes")
    return level, tuple(shape)
