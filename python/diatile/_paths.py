"""Names of files, as the library takes them."""

import errno
import os
from typing import TypeAlias

Path: TypeAlias = str | bytes | os.PathLike[str] | os.PathLike[bytes]


def is_path(value: object) -> bool:
    return isinstance(value, str | bytes | os.PathLike)


def missing(path: Path) -> FileNotFoundError:
    return FileNotFoundError(errno.ENOENT, os.strerror(errno.ENOENT), os.fspath(path))


def _encoded(path: Path) -> bytes:
    encoded = os.fsencode(path)
    if b"\0" in encoded:
        raise ValueError(f"the path {path!r} holds a null byte")
    # To the library, a lone dash is standard input or output.
    return b"./-" if encoded == b"-" else encoded


def existing(path: Path) -> bytes:
    """The name of a file to read."""
    if not os.path.exists(os.fspath(path)):
        raise missing(path)
    return _encoded(path)


def creatable(path: Path) -> bytes:
    """The name of a file to write."""
    encoded = _encoded(path)
    if not os.path.exists(os.path.dirname(encoded) or b"."):
        raise missing(path)
    return encoded
