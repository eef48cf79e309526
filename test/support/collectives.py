"""Cases of `tile.group_reduce` and `tile.group_scan`, in which every thread's result is checked."""

import oracle
import samples
from checks import exact, require_equal
from groups import Groups
from kernel import Case, clauses


def _start(name, launch, grouping, lanes, value_bytes):
    case = Case(f"{name} {grouping}", launch)
    if grouping.over != "warp":
        threads = launch.threads if launch.known else 1024
        case.workgroup_bytes = 2 * value_bytes * (threads if grouping.splits_block else 32)
    return case, Groups(grouping, launch, lanes)


def _expect_total(case, groups, name, element, width, totals):
    case.result(name, element, lambda: totals()[groups.row], width)
    case.check(lambda got: require_equal(f"{name} within a group", got[name], groups.leaders(got[name]), exact))


def _start_with_kind(draw, name, operation, element, launch, grouping, width):
    value_bytes = max(element.size, 4) * (width or 1)
    case, groups = _start(f"{name} {operation} {element.vector(width)}", launch, grouping, draw.lanes, value_bytes)
    values = samples.terms(draw.rng, operation, element, groups.numbers(width))
    case.input("v", element, values)
    return case, groups, groups.gather(values), groups.present(width)


def reduce(draw, operation, element, launch, grouping, width=None):
    case, groups, matrix, present = _start_with_kind(draw, "reduce", operation, element, launch, grouping, width)
    case.emit(f"%r = tile.group_reduce {operation.kind} %v {grouping} {operation.policy} : {element.vector(width)}")
    _expect_total(case, groups, "r", element, width, lambda: oracle.reduce(operation, matrix, 1, present))
    return case


def scan(draw, operation, element, launch, grouping, width=None, exclusive=False, reverse=False, total=False):
    flags = clauses(exclusive and "exclusive", reverse and "reverse", total and "total")
    name = clauses("scan", flags)
    case, groups, matrix, present = _start_with_kind(draw, name, operation, element, launch, grouping, width)
    op = f"tile.group_scan {operation.kind} %v {grouping} {flags} {operation.policy} : {element.vector(width)}"
    case.emit(f"%r, %total = {op}" if total else f"%r = {op}")
    case.result(
        "r", element, lambda: groups.spread(oracle.scan(operation, matrix, 1, exclusive, reverse, present)), width
    )
    if total:
        _expect_total(case, groups, "total", element, width, lambda: oracle.reduce(operation, matrix, 1, present))
    return case


def combine(draw, combiner, launch, grouping, width=None, scans=False, exclusive=False, reverse=False):
    """A reduction or a scan with a combiner region."""
    exclusive, reverse = scans and exclusive, scans and reverse
    op = "scan" if scans else "reduce"
    flags = clauses(exclusive and "exclusive", reverse and "reverse")
    value_bytes = sum(max(element.size, 4) for element in combiner.elements) * (width or 1)
    name = clauses(op, flags, str(combiner), width and f"x{width}")
    case, groups = _start(name, launch, grouping, draw.lanes, value_bytes)
    values = combiner.draw(draw.rng, groups.numbers(width).shape)
    for number, element in enumerate(combiner.elements):
        case.input(f"v{number}", element, values[number])
    identity = combiner.define_identity(case, width) if exclusive else ""
    types = ", ".join(element.vector(width) for element in combiner.elements)
    operands = clauses(combiner.names("v"), str(grouping), flags, identity, not scans and combiner.promise)
    case.emit(f"{combiner.names('out')} = tile.group_{op} {operands} : {types} {combiner.region}")
    for number, element in enumerate(combiner.elements):
        case.output(f"out{number}", element, width)

    @case.check
    def _(got):
        matrices = [groups.gather(each) for each in values]
        prefixes, totals = combiner.scan(matrices, 1, exclusive, reverse, groups.present(width))
        for number, (prefix, total) in enumerate(zip(prefixes, totals, strict=True)):
            require_equal(
                f"out{number}", got[f"out{number}"], groups.spread(prefix) if scans else total[groups.row], exact
            )

    return case
