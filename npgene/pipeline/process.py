"""Settings for a process that is npgene's own: a command or a job."""

import atexit
import gc


def collect_rarely() -> None:
    """Spare a short job the search of its libraries for garbage, on import and at exit."""
    gc.set_threshold(500_000)
    atexit.register(gc.freeze)
