"""What a command or a job needs before anything heavy is imported."""

import atexit
import gc
from pathlib import Path


def collect_rarely() -> None:
    """Spare a short job the search of its libraries for garbage, on import and at exit."""
    gc.set_threshold(500_000)
    atexit.register(gc.freeze)


def bundled(name: str) -> Path:
    """A path under workflow/, config/ or scripts/: the checkout's, or the wheel's copy."""
    package = Path(__file__).parents[1]
    return (package / "bundled" if (package / "bundled").exists() else package.parent) / name
