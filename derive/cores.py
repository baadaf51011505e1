"""Count the processor cores that this process may use."""

import os


def usable_cores() -> int:
    """Return the size of the process's CPU affinity mask, or the number of cores on systems that have no such mask."""
    if hasattr(os, "sched_getaffinity"):
        return len(os.sched_getaffinity(0))
    return os.cpu_count() or 1
