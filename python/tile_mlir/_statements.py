"""What a rewritten function's statements do: run as Python's, or trace a loop or a branch. See `_rewrite`."""

import re
import sys
from collections.abc import Iterable, Iterator
from functools import reduce
from operator import or_
from types import TracebackType
from typing import Any, Self

from ._aliases import aliased_in, contents_in, watch_copies
from ._control import Loop, emit_if
from ._joins import UNUSED, Conflict, Traced, conflict_in, join, map_leaves
from ._liveness import HAS_RETURNED, Live, Names
from ._places import UNBOUND, Place, Snapshot, Variable
from ._ranges import Range
from ._trace import Block, current_block, enter, nested_block, user_frame
from ._types import bool_
from ._values import Value

Flag = bool | Value
LiveNames = tuple[Names, Names, Names]

EXITS = ("continue", "break", "return")
RESULT, TEST = "the result", "test"
RUNNING: dict[str, Any] = {**dict.fromkeys(EXITS, False), RESULT: UNUSED, TEST: False}

# An endless iterator would otherwise be traced for ever.
MOST_GUARDED_TURNS = 1024


def truth(test: object) -> Flag:
    if not isinstance(test, Value):
        return bool(test)
    if test.size > 1 or test.type.container == "vector":
        raise TypeError(
            f"{test!r} has no one truth value. To choose for each element, write T.where or a mask; to branch on any "
            "or all of them, T.reduce_bitor(flags, None) or T.reduce_bitand(flags, None)"
        )
    return test.item().astype(bool_)


def invert(flag: Flag) -> Flag:
    return ~flag if isinstance(flag, Value) else not flag


def any_of(flags: Iterable[Flag]) -> Flag:
    possible = [each for each in flags if each is not False]
    return reduce(or_, possible) if possible else False


def if_in_scope(leaf: object) -> object:
    if isinstance(leaf, Traced) and not leaf.name.is_in_scope:
        return Conflict("it is made inside T.privatize, which no value leaves; put the `with` around its uses too")
    return leaf


class Frame:
    """One call of a rewritten function. `mentions` are functions whose closures and globals are its variables."""

    def __init__(self, *mentions: Any, always_live: Names = frozenset()) -> None:
        self.mentions, self.always_live = mentions, always_live
        own = sys._getframe(1).f_code.co_cellvars
        cells = zip(mentions[0].__code__.co_freevars, mentions[0].__closure__ or (), strict=True)
        self.locals = {id(cell) for name, cell in cells if name in own}
        self.state = dict(RUNNING)
        """Which of `EXITS` this path has taken, what it returns, and the test of a `while`."""
        self.is_sure_to_have_left = False
        """It may be even if no one of those exits is sure."""
        self.outer_blocks: list[Block] = []
        """For each loop or branch that is being traced, the block that it will go into."""
        self.reasons: dict[str, str] = {}
        """Why a variable was left with no value."""

    def __enter__(self) -> Self:
        return self

    def __exit__(self, kind: object, error: BaseException | None, traceback: TracebackType | None) -> None:
        if self.outer_blocks:
            enter(self.outer_blocks[0])
            if error is None:
                raise TypeError("an exception cannot leave a loop or branch that runs on the device, and be caught")
        named = re.search(r"variable '(\w+)'", str(error)) if isinstance(error, NameError) else None
        if named and named[1] in self.reasons:
            raise TypeError(self.reasons[named[1]]).with_traceback(traceback) from None

    def goes_on(self) -> Flag:
        if self.is_sure_to_have_left:
            return False
        return invert(any_of(self.state[each] for each in EXITS))

    def resume(self, kind: str) -> None:
        """Here the paths that have left in this way go on again."""
        if self.state[kind] is not False:
            self.state[kind] = self.is_sure_to_have_left = False

    def needed(self, live: Live) -> Names:
        """The variables that may be read later, on the path that is being traced."""
        names = self.always_live | (live.after & {HAS_RETURNED} if self.is_sure_to_have_left else live.after)
        names |= live.on_continue if self.state["continue"] is not False else set()
        return names | (live.on_break if self.state["break"] is not False else set())

    def is_local(self, place: Place) -> bool:
        return isinstance(place, Variable) and id(place.holder) in self.locals

    def if_needed(self, place: Place, value: object, needed: Names) -> object:
        is_return_flag = place.holder is self.state and place.key == "return"
        if (self.is_local(place) and place.name not in needed) or (is_return_flag and HAS_RETURNED not in needed):
            return UNUSED
        return map_leaves(if_in_scope, value)

    def aliased(self, values: list[object], state: dict[Place, object], needed: Names) -> set[int]:
        return aliased_in(values, ((place, self.if_needed(place, each, needed)) for place, each in state.items()))

    def assign(self, places: Iterable[Place], values: Iterable[object]) -> None:
        """A variable that has no one value is left with none, so that it is an error only if it is read."""
        for place, value in zip(places, values, strict=True):
            conflict = conflict_in(value)
            statement = f"the loop or branch on line {user_frame().f_lineno}"
            reason = conflict and f"'{place.name}' has no one value after {statement}: {conflict.reason}"
            if self.is_local(place) and (reason or value is UNUSED):
                if reason and (conflict is not UNBOUND or place.name not in self.reasons):
                    self.reasons[place.name] = reason
                place.set(UNBOUND)
            elif reason:
                raise TypeError(reason)
            else:
                self.reasons.pop(place.name, None)
                place.set(RUNNING[place.key] if value is UNUSED else value)

    def open(self) -> Snapshot:
        self.outer_blocks.append(current_block())
        return Snapshot(self.mentions, self.state)

    def branch(self, test: object, live: LiveNames) -> "Branch":
        return Branch(self, truth(test), Live(*live))

    def proceed(self, live: LiveNames) -> "Branch":
        """For the statements after one that may have left."""
        return Guard(self, self.goes_on(), Live(*live))

    def loop_else(self, live: LiveNames) -> "Branch":
        return LoopElse(self, self.goes_on(), Live(*live))

    def end_loop(self, is_endless: bool) -> None:
        self.is_sure_to_have_left |= is_endless and self.state["return"] is not False
        self.resume("break")

    def leave(self, kind: str, is_in_try: bool, result: object = None) -> bool:
        """Whether Python's own statement can do it."""
        if kind == "return":
            self.state[RESULT] = result
        if self.outer_blocks and is_in_try:
            raise TypeError(f"`{kind}` cannot stand in both a `try` and a loop or branch that runs on the device")
        if self.outer_blocks:
            self.state[kind] = self.is_sure_to_have_left = True
        return not self.outer_blocks

    def result(self) -> object:
        return self.state[RESULT]

    def finish(self) -> object:
        if self.state[RESULT] is UNUSED or self.state[RESULT] is None:
            return None
        if not self.is_sure_to_have_left:
            raise TypeError("this function returns a value on some paths only; end it with a `return`")
        return self.state[RESULT]

    def unless_left(self, live: Live) -> Iterator[None]:
        """Yields once, inside a branch if need be, or not at all. It starts a loop's next turn."""
        self.resume("continue")
        guard = self.proceed(live)
        if guard.first():
            yield
            self.resume("continue")
        guard.second()
        guard.end()

    def iterate(self, iterable: Any, names: LiveNames, assigned: Names) -> Iterator[object]:
        live = Live(*names)
        if isinstance(iterable, Range):
            yield from map(iterable.at, self.trace_loop(live, assigned, iterable))
            return
        items, end, guarded_turns = iter(iterable), object(), 0
        item: object = None
        while item is not end and not self.is_sure_to_have_left:
            guarded_turns += any(self.state[each] is not False for each in EXITS)
            if guarded_turns > MOST_GUARDED_TURNS + 1:
                raise ValueError(
                    f"this loop is unrolled, and goes on for over {MOST_GUARDED_TURNS} turns after a traced `break` or "
                    "`return`; write `for i in T.range(...)`, or `while`"
                )
            for _ in self.unless_left(live):
                if (item := next(items, end)) is not end:
                    yield item

    def set_test(self, test: object) -> None:
        self.state[TEST] = truth(test)

    def repeat(self, names: LiveNames, assigned: Names) -> Iterator[bool]:
        """Yields True for the test of a `while`, and False for its body. The test is part of the turn before it."""
        live = Live(*names)

        def turn() -> Iterator[bool]:
            self.state[TEST] = False
            yield False
            yield from (True for _ in self.unless_left(live))

        yield True
        while self.state[TEST] is True:
            yield from turn()
        if self.state[TEST] is not False:
            for _ in self.trace_loop(live, assigned, None):
                yield from turn()
        self.state[TEST] = False

    def trace_loop(self, live: Live, assigned: Names, span: Range | None) -> Iterator[Value]:
        """Yields the counter for each trace of the body. With no `span`, the loop runs while its test holds."""
        snapshot, at_start = self.open(), self.needed(live)

        def first(place: Place) -> object:
            return self.if_needed(place, snapshot.before[place], at_start)

        # What the body assigns by name is traced from the start. Anything else that it changes shows afterwards.
        places = [each for each in snapshot.before if self.is_local(each) and each.name in assigned]
        places += [each for each in snapshot.before if span is None and each.holder is self.state and each.key == TEST]
        loop = Loop(list(map(first, places)))
        for carried in loop.traces():
            self.assign(places, carried)
            copies = list(map(contents_in, carried))
            self.state.update(RUNNING)
            yield loop.counter
            self.resume("continue")
            needed, changes = self.needed(live), snapshot.undo()
            self.is_sure_to_have_left = False
            for place in [each for each in changes if each not in places]:
                places.append(place)
                loop.carry_too(first(place))
            loop.returned = [self.if_needed(each, changes.get(each, snapshot.before[each]), needed) for each in places]
            aliased = self.aliased(loop.returned, snapshot.before | changes, needed)
        self.outer_blocks.pop()
        refuse_shared(places, loop.firsts)

        def goes_on(carried: list[Any]) -> Any:
            flags = {place.key: each for place, each in zip(places, carried, strict=True) if place.holder is self.state}
            return flags[TEST] if span is None else invert(any_of(flags.get(each, False) for each in EXITS))

        if span is None:
            results = loop.emit_while(goes_on)
        elif any(each.holder is self.state and each.key in EXITS for each in places):
            results = loop.emit_for_while(span, goes_on)
        else:
            results = loop.emit_for(span)
        aliased |= self.aliased(loop.firsts, snapshot.before, at_start)
        # A place that the last trace added has no copies, since it kept its value.
        for place, start, end, inner, result in zip(places, loop.firsts, loop.returned, copies, results, strict=False):
            watch_copies(place, (start, end), inner + contents_in(result), aliased)
        self.assign(places, results)


def refuse_shared(places: list[Place], values: Iterable[object]) -> None:
    """A list that replaces another is copied, and the copy would miss what is assigned to the other's items."""
    holders = {id(each.holder): each for each in places}
    for value in values:
        if id(value) in holders:
            raise TypeError(
                f"this statement assigns to '{holders[id(value)].name}', and also replaces what holds it; do only one"
            )


class Branch:
    """`first` and `second` say whether to run an arm."""

    def __init__(self, frame: Frame, test: Flag, live: Live) -> None:
        self.frame, self.test, self.live = frame, test, live
        self.arms: list[tuple[Block, dict[Place, object], Names]] = []
        self.all_leave = True

    def first(self) -> bool:
        if isinstance(self.test, Value):
            self.snapshot = self.frame.open()
            self.block = enter(nested_block())
        return self.test is not False

    def second(self) -> bool:
        if isinstance(self.test, Value):
            self._end_arm()
            self.block = enter(nested_block())
        return self.test is not True

    def _end_arm(self) -> None:
        frame = self.frame
        needed = frame.needed(self.live)
        self.all_leave &= frame.is_sure_to_have_left
        frame.is_sure_to_have_left = False
        changes = {place: frame.if_needed(place, each, needed) for place, each in self.snapshot.undo().items()}
        self.arms.append((self.block, changes, needed))
        enter(frame.outer_blocks[-1])

    def end(self) -> None:
        if not isinstance(self.test, Value):
            return
        self._end_arm()
        frame, before = self.frame, self.snapshot.before
        frame.outer_blocks.pop()
        frame.is_sure_to_have_left = self.all_leave
        places = list(dict.fromkeys(place for _, changes, _ in self.arms for place in changes))
        arms = [
            (
                block,
                [changes[each] if each in changes else frame.if_needed(each, before[each], needed) for each in places],
            )
            for block, changes, needed in self.arms
        ]
        refuse_shared(places, arms[0][1] + arms[1][1])
        results = emit_if(self.test, list(map(join, arms[0][1], arms[1][1])), arms)
        aliased: set[int] = set()
        for (_, changes, needed), (_, values) in zip(self.arms, arms, strict=True):
            aliased |= frame.aliased(values, before | changes, needed)
        for place, first, second, result in zip(places, arms[0][1], arms[1][1], results, strict=True):
            watch_copies(place, (first, second), contents_in(result), aliased)
        frame.assign(places, results)


class Guard(Branch):
    """Its first arm runs if the path has not left."""

    def first(self) -> bool:
        if runs := super().first():
            self.frame.state.update(RUNNING)
        return runs

    def second(self) -> bool:
        if runs := super().second():
            self.frame.is_sure_to_have_left = True
        return runs


class LoopElse(Guard):
    """The `else` of a loop. A `break` skips it, and then goes on."""

    def second(self) -> bool:
        if runs := super().second():
            self.frame.resume("break")
        return runs
