"""A lock for an object whose calls must not overlap."""

import os
import threading
import weakref
from collections.abc import Callable

from diatile._errors import Error
from diatile._types import Array


class Turns:
    """Unlike a plain lock, it cannot hang a signal handler or a forked child."""

    def __init__(self, owner: str) -> None:
        self._owner = owner
        self._reset()
        _living.add(self)

    def _reset(self) -> None:
        self._lock = threading.RLock()
        self._is_taken = False

    def take(self, call: Callable[..., Array], *arguments: object) -> Array:
        """Make the call once those of other threads have ended."""
        with self._lock:
            if self._is_taken:
                raise Error(f"this {self._owner} is in the middle of another call on this thread")
            try:
                self._is_taken = True
                return call(*arguments)
            finally:
                self._is_taken = False


_living: weakref.WeakSet[Turns] = weakref.WeakSet()


def _forget_other_threads() -> None:
    for turns in _living:
        turns._reset()


os.register_at_fork(after_in_child=_forget_other_threads)
