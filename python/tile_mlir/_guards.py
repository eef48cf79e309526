"""Remembers values that a trace may have read, and says quickly whether they are still the same."""

from collections.abc import Callable
from operator import call, is_
from typing import Any


def is_same(a: Any, b: Any) -> bool:
    """Stricter than `==`, for which 1, 1.0 and True are equal, as are 0.0 and -0.0."""
    if a is b or type(a) is not type(b):
        return a is b
    if isinstance(a, tuple):
        return len(a) == len(b) and (all(map(is_, a, b)) or all(map(is_same, a, b)))
    if type(a) is float:
        return repr(a) == repr(b)
    return type(a) in (int, str, bytes) and bool(a == b)


class Guards:
    def __init__(self) -> None:
        self._guards: list[tuple[str, Callable[[], object], object]] = []
        # Most reads give the very same object each time. Comparing those runs no Python code.
        self._stable_reads: list[Callable[[], object]] = []
        self._stable_values: list[object] = []
        self._fresh: list[tuple[Callable[[], object], object]] = []

    def add(self, name: str, read: Callable[[], Any]) -> Any:
        """Returns what `read` gives now, which it must keep giving."""
        value = read()
        self._guards.append((name, read, value))
        if read() is value:
            self._stable_reads.append(read)
            self._stable_values.append(value)
        else:
            self._fresh.append((read, value))
        return value

    def add_unknowable(self, name: str) -> None:
        """Adds a guard that never holds."""
        self.add(name, object)

    def find_change(self) -> str | None:
        """The name of something that has changed."""
        name = ""
        try:
            if all(map(is_, map(call, self._stable_reads), self._stable_values)):
                for read, value in self._fresh:
                    if not is_same(read(), value):
                        break
                else:
                    return None
        except Exception:
            pass  # It happens again below, where the name is known.
        try:
            for name, read, value in self._guards:
                if not is_same(read(), value):
                    return name
        except Exception:
            return name
        return None
