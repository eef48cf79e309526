"""Keeps a list or a dict that has several names from turning into several lists unnoticed.

A loop or a branch that replaces a list passes its items, and so makes a copy. That shows only if the list had another
name too, and an item of either is assigned later. So those lists are watched until the trace ends.
"""

from collections import Counter
from collections.abc import Iterable, Iterator
from operator import is_
from typing import Any

from ._joins import is_nest, parts_of
from ._places import Place
from ._trace import current_block, user_frame

Contents = list[tuple[Any, list[Any]]]
"""Lists and dicts, each with the items that it had at some time."""


def mutables_in(thing: object) -> Iterator[Any]:
    if isinstance(thing, list | dict) and is_nest(thing):
        yield thing
    for each in parts_of(thing) if is_nest(thing) else ():
        yield from mutables_in(each)


def contents_in(*things: object) -> Contents:
    return [(each, parts_of(each)) for each in mutables_in(things)]


def aliased_in(values: Iterable[object], state: Iterable[tuple[Place, object]]) -> set[int]:
    """The ids of those lists and dicts in `values` that several places or items hold."""
    if not (candidates := set(map(id, mutables_in(tuple(values))))):
        return candidates
    held: dict[tuple[int, object], int] = {}
    pending: list[tuple[tuple[int, object], Any]] = [((id(place.holder), place.key), value) for place, value in state]
    while pending:
        slot, value = pending.pop()
        if slot not in held and is_nest(value):
            held[slot] = id(value)
            items = value.items() if isinstance(value, dict) else enumerate(value)
            pending += (((id(value), key), each) for key, each in items)
    return {each for each, count in Counter(held.values()).items() if count > 1} & candidates


def watch_copies(place: Place, sources: tuple[object, ...], copies: Contents, aliased: set[int]) -> None:
    """`copies` are what `place` holds where the paths meet, on which it held `sources`."""
    originals = [set(map(id, mutables_in(each))) for each in sources]
    kept = {id(each) for each, _ in copies}.intersection(*originals)
    if not (split := aliased & set().union(*originals) - kept):
        return
    watched = copies + [each for each in contents_in(*sources) if id(each[0]) in split]
    frame = user_frame()
    statement = f"{frame.f_code.co_filename}:{frame.f_lineno}"

    def check() -> None:
        if not all(len(nest) == len(items) and all(map(is_, parts_of(nest), items)) for nest, items in watched):
            raise TypeError(
                f"{statement}: on some paths through this loop or branch '{place.name}' is a list or a dict that has "
                "another name too, and later one of them is changed. Give each name its own copy, as with list(...)"
            )

    current_block().final_checks.append(check)
