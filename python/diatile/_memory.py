"""The argument `memory_limit`, of the operations that can work in slabs."""

from diatile._types import Integer

Settings = tuple[object, Integer | None, Integer | None]
StreamedSettings = tuple[object, Integer | None, Integer | None, int, Integer]


def with_memory(settings: Settings, memory_limit: Integer | None) -> Settings | StreamedSettings:
    return settings if memory_limit is None else (*settings, 0, memory_limit)


def refuse_memory(operation: str, memory_limit: Integer | None) -> None:
    if memory_limit is not None:
        message = f"{operation}: multiple precision is held as a whole, so it takes no limit"
        raise ValueError(message)
