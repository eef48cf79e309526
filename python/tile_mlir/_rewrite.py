"""Rewrites a function's syntax tree, so that Python's statements take traced values.

The statements stay in the function's own frame and on their own lines. Only their tests change: each now asks `_tile`,
which is `_expressions`, or `_tile_frame`, a `_statements.Frame`. For a Python value these answer as Python would. For a
traced one they run every arm, each in a block of its own:

    if c:                 _tile_1 = _tile_frame.branch(c, live)
        a()               if _tile_1.first(): a()
    else:          -->    if _tile_1.second(): b()
        b()               _tile_1.end()

In such a block `break`, `continue` and `return` only set a flag, so what follows them becomes a branch on the flags.
"""

import ast
from collections.abc import Sequence
from itertools import count
from typing import Any

from ._expressions import BUILTINS
from ._liveness import (
    HAS_RETURNED,
    SCOPES,
    Live,
    Names,
    always_live,
    assigned_by,
    is_endless,
    live_before,
    live_in_loop,
    names_in,
    walk_until,
)

RUNTIME = "_tile"

FUNCTION = """
with _tile.Frame(lambda: MENTIONED, always_live=ALWAYS) as _tile_frame:
    BODY
    return _tile_frame.finish()
"""
BRANCH = """
ARMS = START
if ARMS.first(): FIRST
if ARMS.second(): SECOND
ARMS.end()
"""
EXIT = "if _tile_frame.leave(KIND, THROUGH_TRY, RESULT): NATIVE"
FOR = """
for TARGET in _tile_frame.iterate(ITERABLE, LIVE, ASSIGNED): BODY
else: END
"""
WHILE = """
for _tile_is_testing in _tile_frame.repeat(LIVE, ASSIGNED):
    if _tile_is_testing: _tile_frame.set_test(TEST)
    else: BODY
else: END
"""

Function = ast.FunctionDef | ast.Lambda


def fill(template: str, place: ast.stmt | ast.expr, /, **parts: Any) -> list[Any]:
    """The template's statements at the first line of `place`, with each name in `parts` replaced."""

    class Filler(ast.NodeTransformer):
        def visit_Expr(self, node: ast.Expr) -> Any:
            part = parts.get(getattr(node.value, "id", ""))
            return part or ast.copy_location(ast.Pass(), node) if isinstance(part, list) else self.generic_visit(node)

        def visit_Name(self, node: ast.Name) -> Any:
            part = parts.get(node.id, node)
            return part if isinstance(part, ast.AST) else ast.copy_location(ast.Constant(part), node)

    tree = ast.parse(template)
    for node in ast.walk(tree):
        if isinstance(node, ast.stmt | ast.expr | ast.arg | ast.keyword):
            node.lineno = node.end_lineno = place.lineno
            node.col_offset = place.col_offset
            node.end_col_offset = place.end_col_offset if place.end_lineno == place.lineno else place.col_offset
    return list(Filler().visit(tree).body)


def fill_expression(template: str, place: ast.stmt | ast.expr, /, **parts: Any) -> Any:
    return fill(f"({template},)", place, **parts)[0].value.elts[0]


def is_tied_to_frame(*nodes: ast.AST) -> bool:
    """Whether an expression would mean something else inside a lambda."""
    own = walk_until(nodes, (ast.Lambda,))
    return any(isinstance(each, ast.NamedExpr | ast.Yield | ast.YieldFrom | ast.Await) for each in own) or bool(
        names_in(*nodes) & {"super", "locals", "vars", "eval", "exec"}
    )


def may_leave(node: ast.stmt) -> bool:
    """Whether it has a `return`, or a `break` or `continue` of a loop around it."""
    if any(isinstance(each, ast.Return) for each in walk_until([node], SCOPES)):
        return True
    return any(
        isinstance(each, ast.Break | ast.Continue)
        or (isinstance(each, ast.For | ast.While) and any(map(may_leave, each.orelse)))
        for each in walk_until([node], (*SCOPES, ast.For, ast.While))
    )


class Expressions(ast.NodeTransformer):
    """Rewrites what is not a statement, and the functions that are defined inside."""

    def test(self, node: ast.expr) -> ast.expr:
        """Only its truth matters, so the operands of `and` and `or` need not have one type."""
        if isinstance(node, ast.BoolOp):
            node.values = [fill_expression("_tile.truth(A)", each, A=self.test(each)) for each in node.values]
            return self.connect(node)
        rewritten: ast.expr = self.visit(node)
        return rewritten

    def connect(self, node: ast.BoolOp) -> ast.expr:
        if is_tied_to_frame(*node.values[1:]):
            return node
        function = "both" if isinstance(node.op, ast.And) else "either"
        *earlier, rest = node.values
        for each in reversed(earlier):
            rest = fill_expression(f"_tile.{function}(A, lambda: B)", node, A=each, B=rest)
        return rest

    def visit_BoolOp(self, node: ast.BoolOp) -> ast.expr:
        self.generic_visit(node)
        return self.connect(node)

    def visit_UnaryOp(self, node: ast.UnaryOp) -> Any:
        self.generic_visit(node)
        return fill_expression("_tile.negate(A)", node, A=node.operand) if isinstance(node.op, ast.Not) else node

    def visit_IfExp(self, node: ast.IfExp) -> Any:
        if is_tied_to_frame(node.body, node.orelse):
            return self.generic_visit(node)
        parts = {"TEST": self.test(node.test), "A": self.visit(node.body), "B": self.visit(node.orelse)}
        return fill_expression("_tile.choose(TEST, lambda: A, lambda: B)", node, **parts)

    def visit_Compare(self, node: ast.Compare) -> Any:
        self.generic_visit(node)
        if len(node.ops) == 1 and isinstance(node.ops[0], ast.In | ast.NotIn):
            found = fill_expression("_tile.contains(A, B)", node, A=node.left, B=node.comparators[0])
            return found if isinstance(node.ops[0], ast.In) else fill_expression("_tile.negate(A)", node, A=found)
        if len(node.ops) == 1 or is_tied_to_frame(*node.comparators[1:]):
            return node
        left, middle = (fill_expression(name, node) for name in ("_tile_left", "_tile_middle"))
        first = ast.copy_location(ast.Compare(left, node.ops[:1], [middle]), node)
        rest = self.visit_Compare(ast.copy_location(ast.Compare(middle, node.ops[1:], node.comparators[1:]), node))
        template = "(lambda _tile_left, _tile_middle: _tile.chain(FIRST, lambda: REST))(A, B)"
        return fill_expression(template, node, FIRST=first, REST=rest, A=node.left, B=node.comparators[0])

    def visit_Call(self, node: ast.Call) -> ast.expr:
        self.generic_visit(node)
        if isinstance(node.func, ast.Name) and node.func.id in BUILTINS:
            node.func = fill_expression("_tile.builtin(NAME, F)", node.func, NAME=node.func.id, F=node.func)
        return node

    def visit_Assert(self, node: ast.Assert) -> ast.Assert:
        message = node.msg or ast.unparse(node.test)
        if not is_tied_to_frame(node):
            node.test = fill_expression("_tile.holds(A, lambda: B)", node, A=self.visit(node.test), B=message)
        return node

    def visit_FunctionDef(self, node: ast.FunctionDef) -> ast.FunctionDef:
        node.decorator_list = list(map(self.visit, node.decorator_list))
        rewrite(node)
        return node

    def visit_ClassDef(self, node: ast.AST) -> ast.AST:
        return node

    visit_AsyncFunctionDef = visit_ClassDef


class Statements:
    """Rewrites those of one function."""

    def __init__(self) -> None:
        self.expressions, self.numbers = Expressions(), count()
        self.through_try: set[str] = set()
        """The kinds of exit that would leave a `try`."""

    def block(self, statements: Sequence[ast.stmt], live: Live) -> list[ast.stmt]:
        rest: list[ast.stmt] = []
        after = live.after
        for node in reversed(statements):
            if rest and may_leave(node):
                rest = self.branch(node, "_tile_frame.proceed(LIVE)", live, rest, [])
            here = live._replace(after=after)
            after = live_before([node], here)
            rest = self.statement(node, here) + rest
        return rest

    def branch(
        self, node: ast.stmt, start: str, live: Live, first: list[ast.stmt], second: list[ast.stmt], **parts: Any
    ) -> list[ast.stmt]:
        template = BRANCH.replace("START", start).replace("ARMS", f"_tile_{next(self.numbers)}")
        return fill(template, node, LIVE=tuple(live), FIRST=first, SECOND=second, **parts)

    def loop(self, node: ast.For | ast.While, live: Live) -> list[ast.stmt]:
        inner, assigned = live_in_loop(node, live), assigned_by(node)
        if node.orelse:
            end = self.branch(node, "_tile_frame.loop_else(LIVE)", live, self.block(node.orelse, live), [])
        else:
            end = fill("_tile_frame.end_loop(ENDLESS)", node, ENDLESS=is_endless(node))
        outer, self.through_try = self.through_try, self.through_try & {"return"}
        parts = {"LIVE": tuple(inner), "ASSIGNED": assigned, "BODY": self.block(node.body, inner), "END": end}
        self.through_try = outer
        if isinstance(node, ast.For):
            return fill(FOR, node, TARGET=node.target, ITERABLE=self.expressions.visit(node.iter), **parts)
        return fill(WHILE, node, TEST=self.expressions.test(node.test), **parts)

    def statement(self, node: ast.stmt, live: Live) -> list[ast.stmt]:
        match node:
            case ast.If():
                arms = self.block(node.body, live), self.block(node.orelse, live)
                test = self.expressions.test(node.test)
                return self.branch(node, "_tile_frame.branch(TEST, LIVE)", live, *arms, TEST=test)
            case ast.For() | ast.While():
                return self.loop(node, live)
            case ast.Break() | ast.Continue() | ast.Return():
                kind, result = type(node).__name__.lower(), None
                if isinstance(node, ast.Return) and node.value:
                    result = self.expressions.visit(node.value)
                    node.value = fill_expression("_tile_frame.result()", node)
                return fill(EXIT, node, KIND=kind, THROUGH_TRY=kind in self.through_try, RESULT=result, NATIVE=[node])
            case ast.With():
                node.items, node.body = list(map(self.expressions.visit, node.items)), self.block(node.body, live)
            case ast.Match():
                for case in node.cases:
                    case.body = self.block(case.body, live)
            case ast.Try() | ast.TryStar():
                outer, self.through_try = self.through_try, {"break", "continue", "return"}
                for holder in (node, *node.handlers):
                    holder.body = self.block(holder.body, live)
                node.orelse, node.finalbody = self.block(node.orelse, live), self.block(node.finalbody, live)
                self.through_try = outer
            case _:
                node = self.expressions.visit(node)
        return [node]


def rewrite(function: Function) -> None:
    """Changes the tree in place. Its code then needs the variable that `RUNTIME` names."""
    if isinstance(function, ast.Lambda):
        function.body = Expressions().visit(function.body)
        return
    own = list(walk_until(function.body, SCOPES))
    if any(isinstance(each, ast.Yield | ast.YieldFrom) for each in own):
        return
    if not any(isinstance(each, ast.If | ast.For | ast.While) for each in own):
        function.body = list(map(Expressions().visit, function.body))
        return
    start = int(ast.get_docstring(function) is not None)
    body, always = function.body[start:], always_live(function.body)
    mentioned = fill_expression(f"[{', '.join(sorted(names_in(*body) - {'super'}))}]", function)
    has_result = any(isinstance(each, ast.Return) and each.value for each in own)
    at_end: Names = frozenset({HAS_RETURNED} if has_result else ())
    body = Statements().block(body, Live(at_end))
    function.body[start:] = fill(FUNCTION, function, MENTIONED=mentioned, ALWAYS=always, BODY=body)
