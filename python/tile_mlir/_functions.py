"""`T.function`: finds a function's source, and compiles it again with its statements rewritten."""

import __future__

import ast
import dis
import inspect
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import lru_cache, wraps
from types import CellType, CodeType, FunctionType, MethodType
from typing import Any, TypeVar, cast

from . import _expressions
from ._introspection import cells_of
from ._rewrite import RUNTIME, Function, rewrite
from ._values import UnknownWhileTracingError

AnyFunction = TypeVar("AnyFunction", bound=Callable[..., Any])

# Which other instructions a function has depends on the code around it, such as its module's imports.
TELLING_OPCODES = {
    *(*dis.hasconst, *dis.hasname, *dis.haslocal, *dis.hasfree, *dis.hascompare),
    *(dis.opmap.get(name) for name in ("BINARY_OP", "LOAD_SMALL_INT")),
}


def codes_in(code: CodeType) -> Iterator[CodeType]:
    yield code
    for each in code.co_consts:
        if isinstance(each, CodeType):
            yield from codes_in(each)


def steps_of(code: CodeType) -> Iterator[tuple[int, int, object]]:
    """The line, the column and the argument of each telling instruction, with those of inner functions."""
    for each in dis.get_instructions(code):
        if each.opcode in TELLING_OPCODES and each.positions and each.positions.lineno:
            is_function = isinstance(each.argval, CodeType)
            yield each.positions.lineno, each.positions.col_offset or 0, None if is_function else each.argval
            yield from steps_of(each.argval) if is_function else ()


def fingerprint(code: CodeType, node: Function) -> set[object]:
    """Is equal for code from the same source. Assertions are left out, since pytest rewrites them."""
    asserts = [each for each in ast.walk(node) if isinstance(each, ast.Assert)]
    skipped = {line for each in asserts for line in range(each.lineno, (each.end_lineno or each.lineno) + 1)}
    return {step for step in steps_of(code) if step[0] not in skipped}


def may_define(node: Function, code: CodeType) -> bool:
    """Lambdas may share a line. Of those that this accepts, the innermost is the one."""
    if isinstance(node, ast.FunctionDef):
        first_line = min(each.lineno for each in node.decorator_list) if node.decorator_list else node.lineno
        return (node.name, first_line) == (code.co_name, code.co_firstlineno)
    start, end = (node.body.lineno, node.body.col_offset), (node.body.end_lineno, node.body.end_col_offset)
    is_lambda_there = (code.co_name, code.co_firstlineno) == ("<lambda>", node.lineno)
    return is_lambda_there and all(start <= step[:2] < end for step in steps_of(code))


def compile_like(statement: ast.stmt, like: CodeType) -> Iterator[CodeType]:
    """A function is compiled within its outermost statement, which gives its closure and its class."""
    flags = like.co_flags & __future__.annotations.compiler_flag | ast.PyCF_ALLOW_TOP_LEVEL_AWAIT
    return codes_in(compile(ast.Module([statement], []), like.co_filename, "exec", flags, dont_inherit=True))


@lru_cache(maxsize=256)
def rewritten_code(code: CodeType, file: str, source: str) -> CodeType | None:
    """None if `source` is not what `code` came from. Equal code may come from two files."""
    try:
        statements = ast.parse(source, file).body
    except SyntaxError:
        return None
    for statement in statements:
        nodes = ast.walk(statement) if code.co_firstlineno <= (statement.end_lineno or 0) else ()
        if found := [each for each in nodes if isinstance(each, Function) and may_define(each, code)]:
            node = found[-1]
            again = [each for each in compile_like(statement, code) if each.co_firstlineno == code.co_firstlineno]
            if fingerprint(code, node) not in [fingerprint(each, node) for each in again]:
                return None
            rewrite(node)
            node.args.kwonlyargs.append(ast.copy_location(ast.arg(RUNTIME), node))
            node.args.kw_defaults.append(None)
            return next(each for each in compile_like(statement, code) if RUNTIME in each.co_varnames)
    return None


def source_of_file(function: FunctionType) -> str:
    with suppress(OSError):
        return "".join(inspect.findsource(function)[0])
    return ""


def with_code(original: FunctionType, code: CodeType, inner: FunctionType | None) -> FunctionType:
    """A copy that shares the original's variables, but calls `inner` in place of a function that it wraps."""
    cells: dict[str, Any] = cells_of(original)
    for name, cell in cells.items():
        with suppress(ValueError):  # The variable has no value yet.
            if inner and cell.cell_contents is vars(original)["__wrapped__"]:
                cells[name] = CellType(inner)
    closure = tuple(cells.get(name, CellType()) for name in code.co_freevars)
    copy = FunctionType(code, original.__globals__, original.__name__, original.__defaults__, closure)
    copy.__kwdefaults__ = {**(original.__kwdefaults__ or {}), RUNTIME: _expressions}
    return copy


def function(helper: AnyFunction, /) -> AnyFunction:
    """Marks a helper whose `if`, `for`, `while`, `and`, `or` and `not` take traced values, as a kernel's do."""
    if isinstance(helper, MethodType):
        return cast(AnyFunction, MethodType(function(helper.__func__), helper.__self__))
    if not isinstance(helper, FunctionType):
        raise TypeError(f"T.function marks a function, not {helper!r}; put it below any other decorator")
    original: FunctionType = helper
    if RUNTIME in original.__code__.co_freevars or original.__globals__ is globals():
        return helper
    source = source_of_file(original)  # Now, since the file may be edited before the first call.
    wrapped = vars(original).get("__wrapped__")
    inner = function(wrapped) if isinstance(wrapped, FunctionType) else None

    @wraps(original)
    def marked(*arguments: object, **options: object) -> object:
        code = rewritten_code(original.__code__, original.__code__.co_filename, source)
        try:
            return with_code(original, code or original.__code__, inner)(*arguments, **options)
        except UnknownWhileTracingError as error:
            if code is None:
                trouble = "has changed since it was loaded" if source else "is missing"
                error.args = (
                    f"the source of '{original.__name__}' {trouble}, so its statements cannot take traced values. "
                    "Define it in a file or a notebook, and not with exec or `python -c`; or write T.loop, T.cond and "
                    f"T.while_loop. Without its source, {error}",
                )
            raise

    return cast(AnyFunction, marked)
