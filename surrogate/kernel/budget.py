"""Giving up: the exception that means "unknown", and the time that a question may take."""

import math
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager

from surrogate.errors import SurrogateError


class UndecidedError(SurrogateError):
    """No proof either way was found. The message says what stood in the way."""


class _OutOfTimeError(Exception):
    """Unwinds to the allowance that ran out, past every attempt to try something else."""


# Arb's working precision is shared by all threads, so one thread at a time does exact work.
_lock = threading.RLock()
_local = threading.local()


@contextmanager
def allowance(seconds: float) -> Iterator[None]:
    """Allow the block this much processor time, or what an enclosing block has left."""
    with _lock:
        outer = getattr(_local, "deadline", math.inf)
        _local.deadline = min(outer, time.thread_time() + seconds)
        try:
            yield
        except _OutOfTimeError:
            raise UndecidedError("the search for a proof ran out of its time budget") from None
        except RecursionError:
            raise UndecidedError("the search for a proof went too deep") from None
        finally:
            _local.deadline = outer


def tick() -> None:
    """Stop here if the time is up. Signals would not work off the main thread."""
    if time.thread_time() > getattr(_local, "deadline", math.inf):
        raise _OutOfTimeError
