"""The argument `memory`, of the operations that can work in slabs."""

from diatile._types import Integer

Settings = tuple[object, Integer | None, Integer | None]
StreamedSettings = tuple[object, Integer | None, Integer | None, int, Integer]


def with_memory(settings: Settings, memory: Integer | None) -> Settings | StreamedSettings:
    return settings if memory is None else (*settings, 0, memory)


def refuse_memory(operation: str, memory: Integer | None) -> None:
    if memory is not None:
        message = f"{operation}: multiple precision is held as a whole, so it takes no memory limit"
        raise ValueError(message)
