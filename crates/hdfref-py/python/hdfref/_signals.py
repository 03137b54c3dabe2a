"""Lets an output be cleared away when the process is told to end."""

import signal
import threading
from collections.abc import Iterator
from contextlib import contextmanager

ENDING = [getattr(signal, name) for name in ("SIGTERM", "SIGHUP") if hasattr(signal, name)]


class _Ended(BaseException):
    pass


@contextmanager
def unwinding() -> Iterator[None]:
    """A signal that would end the process on the spot first unwinds this block, as Ctrl-C does."""
    is_main = threading.current_thread() is threading.main_thread()
    fatal = [it for it in ENDING if is_main and signal.getsignal(it) == signal.SIG_DFL]
    come: list[int] = []

    def unwind(number: int, frame: object) -> None:
        come.append(number)
        if len(come) == 1:
            raise _Ended

    try:
        for number in fatal:
            signal.signal(number, unwind)
        yield
    finally:
        for number in fatal:
            signal.signal(number, signal.SIG_DFL)
        if come:
            signal.raise_signal(come[0])
