"""How kernels are compiled, and where their machine code is kept."""

import hashlib
import os
import tempfile
from collections.abc import Callable
from functools import cache, partial
from pathlib import Path
from typing import Any

import numba
import platformdirs
from llvmlite import binding

Function = Callable[..., Any]

# The folders that hold every kernel, and all that one reads.
COMPILED = "stats", "kernels", "scorers"
_PACKAGE = Path(__file__).parents[1]

_njit: Any = numba.njit

# Kernels are given all their workspace and allocate nothing, so arrays need no reference counts,
# whose atomic updates would take a fifth of the time.
_compile: Any = partial(_njit, error_model="numpy", no_cfunc_wrapper=True, _nrt=False)


def helper(function: Function) -> Function:
    """Compile a function that only other compiled code calls."""
    return _compile(no_cpython_wrapper=True)(function)


def inlined(function: Function) -> Function:
    """A helper whose arguments would take longer to pass than its work takes."""
    return _compile(no_cpython_wrapper=True, forceinline=True)(function)


def summing(function: Function) -> Function:
    """A helper that may add in any order, and so many numbers at a time."""
    return _compile(no_cpython_wrapper=True, fastmath={"reassoc"})(function)


def kernel(function: Function) -> Function:
    """Compile a function that Python calls. It releases the GIL, and is cached on disk."""
    settings = vars(numba.config)
    folder = _cache_folder()
    previous = settings["CACHE_DIR"]
    settings["CACHE_DIR"] = folder
    try:
        return _compile(nogil=True, cache=bool(folder))(function)
    finally:
        settings["CACHE_DIR"] = previous


@cache
def _cache_folder() -> str:
    """A writable folder of this user's, for this source on this processor; "" if there is none.

    numba misses changes to a callee or a constant in another file, and takes no lock when a
    cluster's unlike nodes write to one folder. With both in its name, neither serves wrong code.
    """
    target = (getattr(numba.config, name) for name in ("BOUNDSCHECK", "CPU_NAME", "CPU_FEATURES"))
    host = binding.get_host_cpu_name(), binding.get_host_cpu_features().flatten()
    digest = hashlib.sha256(repr((numba.__version__, *target, *host)).encode())
    for source in sorted(file for name in COMPILED for file in (_PACKAGE / name).rglob("*.py")):
        digest.update(source.read_bytes())
    roots = (
        Path(os.environ.get("NUMBA_CACHE_DIR") or platformdirs.user_cache_dir(), "npgene"),
        Path(tempfile.gettempdir(), f"npgene-{os.getuid()}"),
    )
    for root in filter(Path.is_absolute, roots):
        folder = root / digest.hexdigest()[:16]
        try:
            root.mkdir(mode=0o700, parents=True, exist_ok=True)
            if root.lstat().st_uid == os.getuid():  # never load code that another user put there
                folder.mkdir(exist_ok=True)
                tempfile.TemporaryFile(dir=folder).close()
                return str(folder)
        except OSError:
            continue
    return ""
