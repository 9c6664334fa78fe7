"""How kernels are compiled, and where their machine code is kept."""

import hashlib
import os
import tempfile
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any

import numba
import platformdirs
from llvmlite import binding

Function = Callable[..., Any]


def helper(function: Function) -> Function:
    """Compile a function that only other compiled code calls."""
    options = {"no_cpython_wrapper": True, "no_cfunc_wrapper": True}
    return numba.njit(error_model="numpy", **options)(function)


def kernel(function: Function) -> Function:
    """Compile a function that Python calls. It releases the GIL, and is cached on disk."""
    folder, theirs = _cache_folder(), numba.config.CACHE_DIR  # type: ignore[attr-defined]
    vars(numba.config)["CACHE_DIR"] = folder
    try:
        options = {"nogil": True, "no_cfunc_wrapper": True, "cache": bool(folder)}
        return numba.njit(error_model="numpy", **options)(function)
    finally:
        vars(numba.config)["CACHE_DIR"] = theirs


@cache
def _cache_folder() -> str:
    """A writable folder of this user's, for this source on this processor; "" if there is none.

    numba misses changes to a callee in another file, and takes no lock when the unlike nodes of a
    cluster write to one folder. With both in the folder's name, neither can serve the wrong code.
    """
    digest = hashlib.sha256((numba.__version__ + binding.get_host_cpu_name()).encode())
    digest.update(binding.get_host_cpu_features().flatten().encode())
    for source in sorted(Path(__file__).parent.glob("*.py")):
        if b"classify.compiled" in (code := source.read_bytes()) or b"@intrinsic" in code:
            digest.update(code)
    roots = (
        Path(os.environ.get("NUMBA_CACHE_DIR") or platformdirs.user_cache_dir(), "npgene"),
        Path(tempfile.gettempdir(), f"npgene-{os.getuid()}"),
    )
    for root in roots:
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
