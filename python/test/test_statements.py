"""Python's own statements on traced values. TILE_TEST_SEED and TILE_TEST_ROUNDS pick the random programs."""

import contextlib
import functools
import inspect
import itertools
import linecache
import math
import re
import runpy
import traceback
from dataclasses import dataclass
from types import ModuleType, SimpleNamespace

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from statement_programs import Program
from test_random_shapes import FIRST_SEED, ROUNDS
from test_tracing import FLOATS, INTEGERS, place_of

import tile_mlir as T

PROGRAMS_PER_SEED = 40
ROWS = np.random.default_rng(0).integers(0, 9, (32, 8))


def define(text, name, **scope):
    """As a notebook does."""
    cell = f"<cell {hash(text)}>"
    linecache.cache[cell] = len(text), None, text.splitlines(keepends=True), cell
    exec(compile(text, cell, "exec"), scope)
    return scope[name]


@dataclass
class Row:
    """A thread's row, whose elements are scalars, or a block's, whose elements are tiles."""

    array: T.Buffer
    of_block: bool

    def __getitem__(self, column):
        return T.load(self.array.at[T.block_id(), column]) if self.of_block else self.array[T.thread_id(), column]


def check_like_python(run, function, marked=None, *, of_block=False):
    """`function(row, n)` gives the same integers in Python as in each thread, or block, of a kernel."""
    expected = np.array([function(row, me % 4) for me, row in enumerate(ROWS.tolist())], np.int64).reshape(32, -1)

    @T.kernel(threads=32)
    def body(x, out):
        me = T.block_id() if of_block else T.thread_id()
        results = (marked or T.function(function))(Row(x, of_block), me % 4)
        for column, each in enumerate(results if isinstance(results, tuple | list) else [results]):
            out[me, column] = each

    out = np.zeros_like(expected)
    run(body, ROWS, out, grid=32 if of_block else 1)
    assert_array_equal(out, expected)


@pytest.mark.parametrize("number", range(PROGRAMS_PER_SEED))
@pytest.mark.parametrize("seed", range(FIRST_SEED, FIRST_SEED + ROUNDS))
def test_random_program(run, seed, number):
    text = Program(seed * PROGRAMS_PER_SEED + number).text
    print(text)  # Shown only if the test fails.

    def with_cells(program):
        return lambda x, n: (program(x, n, cells := [3, x[0]]), *cells)

    plain, marked = define(text, "program", T=SimpleNamespace(range=range)), T.function(define(text, "program", T=T))
    check_like_python(run, with_cells(plain), with_cells(marked), of_block=number % 3 == 0)


@pytest.mark.parametrize("seed", range(FIRST_SEED, FIRST_SEED + ROUNDS))
def test_what_python_finds_unbound_is_refused(seed):
    def is_unbound(program):
        try:
            for me, row in enumerate(ROWS.tolist()):
                program(row, me % 4, [3, row[0]])
        except UnboundLocalError:
            return True
        return False

    @T.kernel
    def body(x, n, *, program):
        program(Row(x, of_block=False), n, [3, x[0, 0]])

    texts = (Program((seed << 20) + number, is_careless=True).text for number in itertools.count())
    faulty = (each for each in texts if is_unbound(define(each, "program", T=SimpleNamespace(range=range))))
    for text in itertools.islice(faulty, 8):
        with pytest.raises((TypeError, NameError), match=r"on some paths only|not associated with a value"):
            body.trace(ROWS, 1, program=T.function(define(text, "program", T=T)))


def search(x, n):
    for i in range(n + 2):
        if x[i] > 5:
            found = i
            break
    else:
        found = -1
    return found


def retry(x, n):
    i = 0
    while True:
        value = x[i]
        i += 1
        if value % 3 == n or i == 8:
            break
    return value, i


def return_from_endless_loop(x, n):
    while True:
        n += 1
        if n == 7 or x[n] > 4:
            return n, x[n]


def assigned_unless_skipped(x, n):
    total = 0
    for i in range(n + 3):
        if x[i] > 2:
            if x[i] > 6:
                continue
            term = 1
        else:
            term = x[i] + 10
        total += term
    return total


def tickets(x, n):
    taken, total = [0], 0

    def take():
        taken[0] += 1
        return x[taken[0]]

    while (ticket := take()) > n and taken[0] < 7:
        total += ticket
    return total, taken[0], ticket


def short_circuits(x, n):
    return n > 0 and x[8 - 4 * n + 3 * (n > 2)] > 4, n == 0 or x[n - 1], not x[0], 2 < x[1] <= x[2] != 7


def closures(x, n):
    count = 0

    def bump(by):
        nonlocal count
        if by > 3:
            count += by

    def twice():
        return 2 * late

    for i in range(n):
        bump(x[i])
    late = 1
    if x[0] > 4:
        late = x[1]
    return count, twice()


CALLS = {"count": 0}


def count_call():
    CALLS["count"] += 1


def a_helpers_global(x, n):
    CALLS["count"] = 0
    for i in range(n):
        if x[i] > 3:
            count_call()
    return CALLS["count"]


@dataclass(slots=True)
class Tally:
    total: int


def containers(x, n):
    sums, table, slotted, plain = [0, 0], {"most": 0}, Tally(0), SimpleNamespace(last=-1)
    alias, pair, rebuilt = sums, (0, (1, 2)), [1, 1]
    for i in range(n):
        for j in range(2):
            alias[j] += x[i + j]
        if x[i] > table["most"]:
            table["most"], plain.last = x[i], i
        slotted.total += i
        pair = pair[1][0], (pair[1][1], pair[0] + x[i])
        rebuilt = [each * 2 + i for each in rebuilt]
    return *sums, table["most"], slotted.total, plain.last, pair[0], *pair[1], *rebuilt


def constants_stay_constant(x, n):
    total = 0
    for j, weight in enumerate([3, 5, 7]):
        if x[j] == n:
            break
        step = (2, 4, 8)[j]
        if x[j] > 6:
            continue
        total += [weight] * step == [3, 3]
    return total


def built_ins(x, n):
    assert n < 4, "only the first four are valid"
    return (
        min(x[0], n, 2),
        max(x[1], 4),
        int(float(x[2]) / 2),
        bool(x[3]),
        x[5] in (1, n),
        x[6] not in [2, 3],
        *divmod(x[4] - 4, 3),
    )


def memberships(x, n):
    spans = range(2, 7), range(8, 0, -3), range(0), range(n), range(x[1], n, -2), range(n, 9, x[2] + 1)
    return (
        *(x[0] in span for span in spans),
        3 in range(x[3]),
        3 in (x[4], x[5]),
        max([n, x[6]]),
        min(x[i] for i in (1, 2)),
    )


def hidden_state(x, n):
    class Counter:
        count = 0

    def bump(cell=[0], *, other=[0]):  # noqa: B006
        cell[0] += 1
        other[0] += cell[0]
        return other[0]

    module, counter = ModuleType("settings"), Counter()
    module.last, bound = -1, functools.partial(bump, [10])
    for i in range(n):
        bump()
        bound()
        if x[i] > 3:
            type(counter).count += 1
            module.last = i
    return bump(), bound(), counter.count, module.last


def lists_with_one_name(x, n):
    now, later, fixed = [x[0], 1], [0, 0], [5, 6]
    for i in range(n):
        later[0], later[1] = now[0] + now[1], i
        now, later = later, now
    now[1] += 1
    only_read = fixed if x[1] > 3 else later
    return *now, *only_read, *fixed


def long_chain(x, n):
    for i in range(n):
        with contextlib.nullcontext():
            match 1:
                case 1:
                    if x[i] == 0:
                        return i
    try:
        return {}["missing"]
    except KeyError:
        if n:
            n += 10
    return n


@pytest.mark.parametrize(
    "function",
    [
        *(search, retry, return_from_endless_loop, assigned_unless_skipped, tickets, short_circuits, closures),
        *(a_helpers_global, containers, constants_stay_constant, built_ins, long_chain),
        *(memberships, hidden_state, lists_with_one_name),
        *(lambda x, n: x[0] if n else x[1], lambda x, n: x[1] if n else x[0], (lambda: lambda x, n: n or x[2])()),
    ],
)
def test_like_python(run, function):
    check_like_python(run, function)


def test_many_arms(run):
    arms = "".join(f"    {'el' * (k > 0)}if x[0] * 4 + n == {k}:\n        return {k * k}\n" for k in range(30))
    check_like_python(run, define(f"def f(x, n):\n{arms}    return -1\n", "f"))


def test_methods_and_decorators(run):
    def doubled(function):
        @functools.wraps(function)
        def wrapper(*arguments):
            return 2 * function(*arguments)

        return wrapper

    class Base:
        def pick(self, x, n):
            return x[n]

    class Derived(Base):
        __limit = 4

        @doubled
        def pick(self, x, n):
            if n > 1:
                return super().pick(x, n) + self.__limit
            return n

    check_like_python(run, Derived().pick)


def test_a_plain_for_is_the_loop_of_t_loop():
    def statement(x, out):
        total, chunk = 0.0, T.load(x, 4)
        for first in range(T.block_id(), x.shape[0], 64):
            chunk = T.load(x.at[first], 64)
            total += chunk
        T.store(out, total)

    def decorator(x, out):
        T.load(x, 4)

        @T.loop(T.block_id(), x.shape[0], 64, init=0.0)
        def total(first, earlier):
            return earlier + T.load(x.at[first], 64)

        T.store(out, total)

    def shape_of_ir(body):
        return re.sub(r"%\d+|@\w+|loc\(.*", "", T.kernel(body).trace(FLOATS, FLOATS))

    assert shape_of_ir(statement) == shape_of_ir(decorator)
    assert "-> (tensor<64xf32>)" in shape_of_ir(statement)


def test_only_a_range_of_constants_is_unrolled():
    def body(x, *, loop):
        for i in loop(3):
            x[i] = 1

    unrolled, looped = (T.kernel(body).trace(FLOATS, loop=each) for each in (range, T.range))
    assert [(each.count("scf.for"), each.count("memref.store")) for each in (unrolled, looped)] == [(0, 3), (1, 1)]


def test_online_softmax_with_kept_axes(run, random, target):
    @T.kernel
    def logsumexp(x, out):
        row = T.block_id() * 4
        if row >= len(x):
            return
        peak, total = -math.inf, 0
        for first in range(0, x.shape[1], 64):
            chunk = T.load(x.at[row, first], (4, 64), pad=-math.inf)
            new_peak = T.reduce_max(chunk, init=peak, keepdims=True, nan_propagate=True)
            total = total * T.exp(peak - new_peak) + T.reduce_sum(T.exp(chunk - new_peak), keepdims=True)
            peak = new_peak
        T.store(out.at[row, 0], peak + T.log(total))

    x, out = random.normal(size=(7, 200)).astype(np.float32), np.zeros((7, 1), np.float32)
    run(logsumexp, x, out, grid=3, target=target)
    assert_allclose(out, np.log(np.exp(x).sum(1, keepdims=True)), rtol=1e-5)


def test_combiners_masks_and_swapped_buffers(run):
    @T.kernel(threads=32)
    def body(x, out, rounds):
        source, sink = T.alloc_shared(8, x.dtype), T.alloc_shared(8, x.dtype)
        T.store(source, T.load(x, 8))
        for _ in range(rounds):
            T.store(sink, T.scan(T.load(source, 8), lambda a, b: b if b > 4 else a) + 1)
            source, sink = sink, source
        i = T.iota(8)
        T.store(out, T.load(source, 8), mask=(i > 0 and not (i == 3) & (i > 2)) or i == 0)

    x, out, expected = ROWS[0].copy(), np.zeros(8, np.int64), ROWS[0].tolist()
    for _ in range(3):
        expected = [each + 1 for each in itertools.accumulate(expected, lambda a, b: b if b > 4 else a)]
    run(body, x, out, 3)
    assert out.tolist() == [*expected[:3], 0, *expected[4:]]


def test_leaving_inside_privatize(run):
    @T.kernel(threads=32)
    def count(keys, counts):
        if T.block_id() > 0:
            return
        with T.privatize(counts):
            for first in range(0, keys.shape[0], 32):
                picks = T.load(keys.at[first], 32)
                if T.reduce_min(picks) < 0:
                    return
                T.atomic_add(counts.at[picks], 1, memory_order="relaxed")

    keys, counts = np.arange(128) % 4, np.zeros(4, np.int32)
    keys[70] = -1
    run(count, keys, counts, grid=2)
    assert counts.tolist() == [16] * 4


def test_a_marked_helper_is_searched_for_what_it_reads():
    settings = {"limit": 2}

    @T.function
    def clamp(value):
        if value > settings["limit"]:
            return settings["limit"]
        return value

    @T.kernel(threads=1)
    def body(x):
        x[1] = clamp(x[0])

    x = np.array([5, 0])
    for settings["limit"] in (2, 3):
        body.launch(x, grid=1)
        assert x[1] == settings["limit"] == clamp(9)


def one_path(x, n):
    if n[0] > 0:
        y = x[0]
    x[1] = y  # here


def loop_may_not_run(x, n):
    for i in range(n[0]):
        last = x[i]
    x[0] = last  # here


def skipped_by_break(x, n):
    for j in range(2):
        if n[j] > 0:
            break
        last = x[j]
    x[0] = last  # here


def two_types(x, n):
    y = x[0]
    for i in range(n[0]):
        y = n[i]
    x[1] = y  # here


def two_shapes(x, n):
    y = T.load(x, 8)
    if n[0]:
        y = y[:, None]
    T.store(x, y)  # here


def appends(x, n):
    seen = []
    if n[0] > 0:  # here
        seen.append(1)


def advances(make):
    def kernel(x, n):
        numbers = make()
        for i in range(n[0]):  # here
            x[i] = next(numbers)

    return kernel


def replaces_and_assigns(x, n):
    pair = [0, 1]
    if n[0] > 0:  # here
        pair[0] = 2
    else:
        pair = [3, 4]
    x[0] = pair[0]


def out_of_privatize(x, n):
    y = 0
    if n[0] > 0:
        with T.privatize(n):
            y = x[0]
    x[1] = y  # here


def tile_as_test(x, n):
    if T.load(x, 8) > 0:  # here
        pass


def forgotten_parentheses(x, n):
    i = T.iota(8)
    T.store(x, 1, mask=i < 4 & i > 1)  # here


def unmarked(x, n):
    def helper(value):
        yield value if value > 0 else 0  # here

    next(helper(x[0]))


def comprehension(x, n):
    return [x[i] for i in range(n[0])]  # here


def endless(x, n):
    for i in itertools.count():  # here
        if n[i]:
            break


def through_try(x, n):
    try:
        if n[0]:
            return  # here
    finally:
        x[0] = 1


@pytest.mark.parametrize(
    ("body", "message"),
    [
        (one_path, "'y' has no one value after .* line .*: it is assigned on some paths only; give it a value before"),
        (loop_may_not_run, "'last' .* some paths only"),
        (skipped_by_break, "'last' .* some paths only"),
        (two_types, "'y' .* a scalar of float32 on one path and a scalar of int32 on another"),
        (two_shapes, r"\(8, 1\) tile of float32 on one path and a \(8,\) tile"),
        (appends, "'seen' is changed inside a loop or branch"),
        (advances(lambda: iter([1, 2, 3])), "'numbers' is changed inside a loop"),
        (advances(lambda: (2 * each for each in range(3))), "'numbers' is changed inside a loop"),
        (advances(lambda: map(abs, itertools.count())), "'numbers' is changed inside a loop"),
        (replaces_and_assigns, r"assigns to 'pair\[0\]', and also replaces"),
        (out_of_privatize, "made inside T.privatize"),
        (tile_as_test, "T.where"),
        (forgotten_parentheses, "with the parentheses"),
        (unmarked, "@T.function"),
        (comprehension, "in a `for` statement"),
        (endless, "over 1024 turns"),
        (through_try, "`return` cannot stand in both a `try`"),
    ],
)
def test_errors_stand_at_the_users_line(body, message):
    with pytest.raises((TypeError, ValueError), match=message) as raised:
        T.kernel(body).trace(FLOATS, INTEGERS)
    assert [each.line for each in traceback.extract_tb(raised.tb) if each.filename == __file__][-1].endswith("# here")


def changes_the_choice(x, n):
    a, b = [0], [0]
    chosen = a if n[0] else b  # here
    chosen[0] = 5
    x[0] = b[0]


def changes_a_candidate(x, n):
    a = {"key": 0}
    chosen = a if n[0] else {"key": 1}  # here
    a["key"] = 5
    x[0] = chosen["key"]


def aliased_before_a_loop(x, n):
    a = b = [0]
    for i in range(n[0]):  # here
        a[0] += 1
        if n[i]:
            a = [0]
    x[0] = b[0]


def aliased_by_a_loop(x, n):
    a, b = [0], [1]
    for _ in range(n[0]):  # here
        a[0] += 1
        x[0] = b[0]
        a = b = [2]


def aliased_in_both_arms(x, n):
    if n[0]:  # here
        a = b = [1]
    else:
        a = b = [2]
    b[0] = 7
    x[0] = a[0]


@pytest.mark.parametrize(
    "body", [changes_the_choice, changes_a_candidate, aliased_before_a_loop, aliased_by_a_loop, aliased_in_both_arms]
)
def test_a_list_with_two_names_never_becomes_two_lists(body):
    lines, first = inspect.getsourcelines(body)
    line = first + next(number for number, each in enumerate(lines) if "# here" in each)
    with pytest.raises(TypeError, match=f"test_statements.py:{line}: .* has another name"):
        T.kernel(body).trace(FLOATS, INTEGERS)


def test_a_result_on_some_paths_only():
    @T.function
    def helper(value):
        if value > 0:
            return value

    with pytest.raises(TypeError, match="on some paths only; end it with a `return`"):
        T.kernel(lambda x: [helper(x[0])].clear()).trace(FLOATS)


def test_an_exception_is_not_caught_outside_its_branch():
    def body(x):
        with contextlib.suppress(KeyError):
            if x[0] > 0:
                raise KeyError

    with pytest.raises(TypeError, match="an exception cannot leave"):
        T.kernel(body).trace(FLOATS)


def test_faults_point_at_the_python_line():
    def body(x):
        for i in range(x.shape[0]):
            if i > 1:
                assert x[i] < 3

    with pytest.raises(T.LaunchError, match=place_of(body, "assert x[i] < 3")):
        T.kernel(body).launch(np.arange(4), grid=1)


SCRIPT = """
def make():
    def body(x, *, traced):
        if x[0] > 0 if traced else True:
            x[1] = 1
    return body
"""


def test_a_function_with_no_source():
    exec(SCRIPT, scope := {})
    assert "memref.store" in T.kernel(scope["make"]()).trace(FLOATS, traced=False)
    with pytest.raises(TypeError, match=r"source of 'body' is missing.*T\.cond"):
        T.kernel(scope["make"]()).trace(FLOATS, traced=True)


def test_an_edited_source_is_never_compiled(tmp_path):
    (path := tmp_path / "script.py").write_text(SCRIPT)
    make = runpy.run_path(str(path))["make"]
    before = T.kernel(make())
    path.write_text(SCRIPT.replace("= 1", "= 20"))
    assert "1.0000" in before.trace(FLOATS, traced=True)
    with pytest.raises(TypeError, match="has changed since it was loaded"):
        T.kernel(make()).trace(FLOATS, traced=True)
