"""Remembers values that a trace may have read, and says quickly whether they are still the same."""

from collections.abc import Callable
from operator import is_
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

    def add(self, name: str, read: Callable[[], Any]) -> Any:
        """Returns what `read` gives now, which it must keep giving."""
        value = read()
        self._guards.append((name, read, value))
        return value

    def add_unknowable(self, name: str) -> None:
        """Adds a guard that never holds."""
        self.add(name, object)

    def find_change(self) -> str | None:
        """The name of something that has changed."""
        for name, read, value in self._guards:
            try:
                if (current := read()) is not value and not is_same(current, value):
                    return name
            except Exception:
                return name
        return None
