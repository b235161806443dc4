"""Remembers the results of slow steps on disk, by a hash of all that they depend on.

The folder can be deleted at any time.
"""

import hashlib
import os
import pickle
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import TypeVar, cast

TOOLS = Path(os.environ.get("SPIRV_GROUP_CACHE", Path.home() / ".cache/spirv-group"))
FOLDER = TOOLS / "gpucost"

Result = TypeVar("Result")


def cached(inputs: tuple[object, ...], compute: Callable[[], Result]) -> Result:
    """What `compute` gives. It runs only if it has not run before with these inputs."""
    entry = FOLDER / hashlib.sha256(repr(inputs).encode()).hexdigest()
    if entry.exists():
        return cast(Result, pickle.loads(entry.read_bytes()))
    result = compute()
    FOLDER.mkdir(parents=True, exist_ok=True)
    # The rename keeps another process from reading half an entry.
    with tempfile.NamedTemporaryFile(dir=FOLDER, delete=False) as unfinished:
        pickle.dump(result, unfinished)
    Path(unfinished.name).replace(entry)
    return result


def stamp(program: Path) -> tuple[int, int, int]:
    """A value that changes whenever a program is built again."""
    status = program.stat()
    return status.st_ino, status.st_size, status.st_mtime_ns
