"""A lock that survives a fork."""

import os
import threading


class ProcessLock:
    """Gives each process a lock of its own. In a forked child, the thread that held the parent's does not exist."""

    def __init__(self) -> None:
        self._locks: dict[int, threading.RLock] = {}

    def __call__(self) -> "threading.RLock":
        return self._locks.setdefault(os.getpid(), threading.RLock())
