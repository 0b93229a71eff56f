"""Python's garbage collector, for the processes that are this program's own."""

import atexit
import gc


def collect_seldom() -> None:
    """The libraries load half a million objects, which it would search again and again."""
    gc.set_threshold(50_000)
    atexit.register(gc.freeze)
