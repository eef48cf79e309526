"""The cache on disk, which processes share without locks. It is only ever a short cut, so its failures are ignored.

An entry is a file that is named after its key and starts with a checksum. It is written beside its place and renamed.
"""

import hashlib
import os
import re
import tempfile
from contextlib import suppress
from pathlib import Path

from . import _native

DEFAULT_BYTES = 512 << 20
# Each folder is named by a hexadecimal digit and is bounded alone, so that a write lists only a part of the cache.
FOLDERS = 16
OWN_FILE = re.compile(r"[0-9a-f]{64}(\.\w+)?")


def identify_build() -> tuple[object, ...]:
    """As ccache identifies a compiler. Hashing the library would take longer than compiling a kernel."""
    path = os.path.realpath(_native.library_path())
    status = os.stat(path)
    return path, status.st_size, status.st_mtime_ns


BUILD = identify_build()  # now, since an upgrade may replace the file while this process runs the old code


def size_limit() -> int:
    text = os.environ.get("TILE_CACHE_BYTES") or str(DEFAULT_BYTES)
    if not text.isdecimal():
        raise ValueError(f"TILE_CACHE_BYTES must be a number of bytes, not {text!r}")
    return int(text)


def path_of(key: object) -> Path | None:
    """None if there is no cache. The key's `repr` must say all about it."""
    root = os.environ.get("TILE_CACHE_DIR")
    if not root:
        root = os.path.join(os.environ.get("XDG_CACHE_HOME") or os.path.expanduser("~/.cache"), "tile_mlir")
        if not os.path.isabs(root):  # The user has no home.
            return None
    if size_limit() == 0:
        return None
    name = hashlib.sha256(ascii((BUILD, key)).encode()).hexdigest()
    return Path(root, name[0], name)


def checksum(path: Path, data: bytes) -> bytes:
    return hashlib.sha256(path.name.encode() + data).hexdigest().encode()


def read(key: object) -> bytes | None:
    """None if the entry is missing or damaged."""
    if (path := path_of(key)) is None:
        return None
    try:
        stated, _, data = path.read_bytes().partition(b"\n")
    except OSError:
        return None
    with suppress(OSError):
        os.utime(path)
    return data if stated == checksum(path, data) else None


def write(key: object, data: bytes) -> None:
    if (path := path_of(key)) is None:
        return
    with suppress(OSError):
        path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)  # Whoever can write here can run code as the user.
        descriptor, temporary = tempfile.mkstemp(prefix=f"{path.name}.", dir=path.parent)
        try:
            with open(descriptor, "wb") as file:
                file.write(checksum(path, data) + b"\n" + data)
            os.replace(temporary, path)
        finally:
            Path(temporary).unlink(missing_ok=True)
            prune(path.parent)


def prune(folder: Path) -> None:
    """Deletes the entries that were used longest ago, and any that a killed process left half written."""
    files = []
    for path in folder.iterdir():
        if OWN_FILE.fullmatch(path.name):
            with suppress(FileNotFoundError):
                status = path.stat()
                files.append((status.st_mtime_ns, status.st_size, path))
    room = size_limit() // FOLDERS
    for _, size, path in sorted(files, reverse=True):
        if size <= room:
            room -= size
        else:
            path.unlink(missing_ok=True)
