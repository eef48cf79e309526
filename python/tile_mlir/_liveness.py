"""Which of a function's variables may still be read. A loop or a branch passes on only those."""

import ast
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

Names = frozenset[str]

SCOPES = (ast.FunctionDef, ast.AsyncFunctionDef, ast.Lambda, ast.ClassDef, ast.GeneratorExp)
"""Their code may run at any later time."""
COMPREHENSIONS = (ast.ListComp, ast.SetComp, ast.DictComp)

HAS_RETURNED = "<return>"
"""Stands for whether the function has returned, which every statement reads."""


class Live(NamedTuple):
    """The variables that may be read if a statement ends in each of these ways."""

    after: Names
    on_continue: Names = frozenset()
    on_break: Names = frozenset()


def walk_until(nodes: Iterable[ast.AST], stops: tuple[type, ...]) -> Iterator[ast.AST]:
    """`ast.walk`, but it does not look inside nodes of these types."""
    pending = list(nodes)
    while pending:
        node = pending.pop()
        yield node
        if not isinstance(node, stops):
            pending += ast.iter_child_nodes(node)


def names_in(*nodes: ast.AST) -> Names:
    return frozenset(each.id for each in walk_until(nodes, ()) if isinstance(each, ast.Name))


def read_by(*nodes: ast.AST) -> Names:
    names = set()
    for each in walk_until(nodes, ()):
        if isinstance(each, ast.Name) and not isinstance(each.ctx, ast.Store):
            names.add(each.id)
        elif isinstance(each, ast.AugAssign):
            names |= names_in(each.target)
    return frozenset(names)


def assigned_by(*nodes: ast.AST) -> Names:
    own = walk_until(nodes, SCOPES + COMPREHENSIONS)
    return frozenset(each.id for each in own if isinstance(each, ast.Name) and isinstance(each.ctx, ast.Store))


def always_live(body: Sequence[ast.stmt]) -> Names:
    """What a closure or an exception's handler may read, at any point."""
    if names_in(*body) & {"locals", "vars", "eval", "exec"}:
        return names_in(*body)
    names: set[str] = set()
    for node in walk_until(body, SCOPES):
        if isinstance(node, ast.Try | ast.TryStar):
            return names_in(*body)
        if isinstance(node, SCOPES):
            parameters = ast.iter_child_nodes(node.args) if isinstance(node, ast.FunctionDef | ast.Lambda) else ()
            names |= read_by(node) - {each.arg for each in parameters if isinstance(each, ast.arg)}
    return frozenset(names)


def is_endless(loop: ast.For | ast.While) -> bool:
    return isinstance(loop, ast.While) and isinstance(loop.test, ast.Constant) and bool(loop.test.value)


def live_in_loop(loop: ast.For | ast.While, live: Live) -> Live:
    """For the loop's body."""
    head = live_before(loop.body, Live(frozenset(), on_break=live.after))
    if isinstance(loop, ast.While):
        head |= read_by(loop.test)
    else:
        head = head - assigned_by(loop.target) | read_by(loop.target)
    if loop.orelse or not is_endless(loop):
        head |= live_before(loop.orelse, live)
    return Live(head, head, live.after)


def live_before(statements: Sequence[ast.stmt], live: Live) -> Names:
    names = live.after
    for node in reversed(statements):
        here = live._replace(after=names)
        match node:
            case ast.Continue():
                names = live.on_continue
            case ast.Break():
                names = live.on_break
            case ast.Return():
                names = read_by(node)
            case ast.Assign(targets=targets):
                plain = walk_until(targets, (ast.Subscript, ast.Attribute))
                names = names - {each.id for each in plain if isinstance(each, ast.Name)} | read_by(node)
            case ast.AnnAssign(target=ast.Name(id=name), value=ast.expr()):
                names = names - {name} | read_by(node)
            case ast.If():
                names = read_by(node.test) | live_before(node.body, here) | live_before(node.orelse, here)
            case ast.For():
                names = read_by(node.iter) | live_in_loop(node, here).after
            case ast.While():
                names = live_in_loop(node, here).after
            case ast.With():
                names = read_by(*node.items) | live_before(node.body, here)
            case ast.Match() | ast.Try() | ast.TryStar():
                names |= read_by(node) | live.on_continue | live.on_break
            case _:
                names |= read_by(node)
        names |= {HAS_RETURNED}
    return names
