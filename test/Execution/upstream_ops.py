# RUN: %python %s %{device}
"""Upstream's atomics, reductions and shuffles give upstream's results, with no `tile` op in the source."""

import numpy as np
import oracle
import samples
import suite
from checks import atomic_equality, exact, require_equal, require_serial_history
from elements import BF16, F16, F32, F64, FLOATS, I1, I8, I16, I32, I64, INDEX
from groups import Grouping, Groups, launches
from kernel import Case, Launch, clauses
from memory import Memory
from operations import Operation

INTEGERS = (I8, I16, I32, I64)
EXTREMA = {
    "minimumf": Operation("min", "propagate"),
    "maximumf": Operation("max", "propagate"),
    "minnumf": Operation("min", "ignore"),
    "maxnumf": Operation("max", "ignore"),
}


def table(elements, operations=(), **kinds):
    named = {**dict(operations), **{name: Operation(kind) for name, kind in kinds.items()}}
    return [(name, operation, element) for name, operation in named.items() for element in elements]


ATOMICS = [
    *table(INTEGERS, addi="add", muli="mul", andi="and", ori="or", xori="xor", assign="xchg"),
    *table(INTEGERS, mins="min", maxs="max", minu="umin", maxu="umax"),
    *table(FLOATS, EXTREMA, addf="add", mulf="mul", assign="xchg"),
]
REDUCTIONS = [
    *table(INTEGERS, {kind: Operation(kind) for kind in ("add", "mul", "and", "or", "xor")}),
    *table(INTEGERS, minsi="min", maxsi="max", minui="umin", maxui="umax"),
    *table(FLOATS, EXTREMA, add="add", mul="mul"),
]


def contended(draw, name, operation, element, emit, space):
    launch = Launch((70,), grid=2)
    case = Case(f"{name} {element} {space}", launch)
    shape = draw.pick([(), (5,), (3, 2)])
    memory = Memory(case, "m", element, shape, draw.pick(["static", "dynamic", "strided"]), space)
    indices = [draw.rng.integers(0, extent, launch.total) for extent in shape]
    cells = memory.cells(np.arange(launch.total) // launch.threads, *indices)
    initial, operands = samples.updates(draw.rng, operation, element, memory.size, cells)
    case.input("v", element, operands)
    for axis, index in enumerate(indices):
        case.input(f"at{axis}", I64, index)
        case.emit(f"%i{axis} = arith.index_cast %at{axis} : i64 to index")
    memory.open(initial)
    case.emit(emit(f"%m[{', '.join(f'%i{axis}' for axis in range(len(shape)))}]", memory.type))
    case.output("old", element)
    memory.close()

    @case.check
    def history(got):
        news = oracle.update(operation, got["old"], operands)
        require_serial_history(initial, memory.final(got), cells, got["old"], news, atomic_equality(operation))

    return case


def atomics(draw):
    for name, operation, element in draw.share(ATOMICS, 4):

        def emit(place, type, name=name, element=element):
            return f"%old = memref.atomic_rmw {name} %v, {place} : ({element}, {type}) -> {element}"

        yield contended(draw, f"atomic_rmw {name}", operation, element, emit, draw.pick(["default", "workgroup"]))


def generic_atomics(draw):
    """Memory often holds NaNs and both zeros, which a loop that compares values gets wrong."""
    maximum = Operation("max", "propagate")
    rows = [("maximumf", maximum, element) for element in FLOATS] + table([F32], addf="add")
    for name, operation, element in draw.share(rows + table([I8, I32, I64], muli="mul"), 2):

        def emit(place, type, name=name, element=element):
            return f"""
                %old = memref.generic_atomic_rmw {place} : {type} {{
                ^body(%now: {element}):
                  %new = arith.{name} %now, %v : {element}
                  memref.atomic_yield %new : {element}
                }}"""

        yield contended(draw, f"generic {name}", operation, element, emit, draw.pick(["default", "workgroup"]))


def private_memory(draw):
    case = Case("private", Launch((70,), grid=2))
    values = draw.rng.integers(-100, 100, case.launch.total)
    case.input("v", I32, values)
    case.function(
        "@triple(%cell: memref<i32>) -> i32",
        """
        %was = memref.atomic_rmw muli %c3_i32, %cell[] : (i32, memref<i32>) -> i32
        return %was : i32""",
    )
    case.emit("""
        %own = memref.alloca() : memref<i32>
        memref.store %v, %own[] : memref<i32>
        %first = func.call @triple(%own) : (memref<i32>) -> i32
        %second = memref.generic_atomic_rmw %own[] : memref<i32> {
        ^body(%now: i32):
          %new = arith.subi %now, %c1_i32 : i32
          memref.atomic_yield %new : i32
        }
        %last = memref.load %own[] : memref<i32>""")
    for name, wanted in {"first": values, "second": 3 * values, "last": 3 * values - 1}.items():
        case.result(name, I32, wanted)
    yield case


def reduction(draw, row, launch, grouping, width=None):
    name, operation, element = row
    type, uniform = element.vector(width), draw.pick(["", "uniform"])
    case = Case(clauses(name, type, str(grouping), uniform), launch)
    case.workgroup_bytes = 512
    groups = Groups(grouping, launch, draw.lanes)
    values = samples.terms(draw.rng, operation, element, groups.numbers(width))
    case.input("v", element, values)
    if grouping.over == "block":
        case.emit(f"%r = gpu.all_reduce {name} %v {uniform} {{}} : ({type}) -> {type}")
    else:
        cluster = f"cluster(size = {grouping.size}, stride = {grouping.stride})" if grouping.size else ""
        case.emit(f"%r = gpu.subgroup_reduce {name} %v {uniform} {cluster} : ({type}) -> {type}")
    case.result(
        "r", element, oracle.reduce(operation, groups.gather(values), 1, groups.present(width))[groups.row], width
    )
    return case


def reductions(draw):
    choices = launches(draw, 3, grid=2)
    for row in draw.share(REDUCTIONS, 4):
        yield reduction(draw, row, draw.pick(choices), Grouping("block"))
        size = draw.pick([None, None, 1, 2, 4, 8, 16, draw.lanes])
        stride = size and draw.pick([each for each in (1, 2, 4, 8) if each * size <= draw.lanes])
        yield reduction(draw, row, draw.pick(choices), Grouping("warp", size, stride), draw.pick([None, None, 3]))


def awkward_blocks(draw):
    """Upstream's lowering for AMD sums these wrongly, and neither vendor's takes the narrow types."""
    launch = Launch((draw.pick([96, 192, 384, 768]),), known=False)
    for element in (I32, I8, F16, BF16, F64):
        yield reduction(draw, ("add", Operation("add"), element), launch, Grouping("block"))


def odd_integers(draw):
    case = Case("odd widths", Launch((70,), grid=2))
    values = draw.rng.integers(-4, 4, (2, 70))
    case.input("v", I32, values.ravel())
    case.emit("""
        %tiny = arith.trunci %v : i32 to i3
        %flag = arith.trunci %v : i32 to i1
        %least3 = gpu.all_reduce minsi %tiny {} : (i3) -> i3
        %most3 = gpu.all_reduce maxui %tiny {} : (i3) -> i3
        %parity = gpu.all_reduce add %flag {} : (i1) -> i1
        %least = arith.extsi %least3 : i3 to i32
        %most = arith.extui %most3 : i3 to i32""")
    case.result("least", I32, values.min(1).repeat(70))
    case.result("most", I32, (values % 8).max(1).repeat(70))
    case.result("parity", I1, (values.sum(1) % 2).repeat(70))
    yield case


def shuffle(draw, launch, mode, width, is_dynamic, others_skip):
    element, length = draw.pick([I1, I8, F16, F32, I64]), draw.pick([None, None, 3])
    type = element.vector(length)
    case = Case(clauses(f"shuffle {mode} {type} of {width}", is_dynamic and "dynamic", others_skip and "alone"), launch)
    values = samples.any_bits(draw.rng, element, (launch.total, length) if length else launch.total)
    lane = np.arange(launch.total) % draw.lanes
    offsets = np.broadcast_to(draw.rng.integers(0, width + 2, draw.pick([1, launch.total])), launch.total)
    case.input("v", element, values)
    case.input("offsets", I32, offsets)
    case.input("widths", I32, np.full(launch.total, width))
    case.input("here", I1, (lane < width) | (not others_skip))
    offset = "%offsets" if np.ptp(offsets) else f"%c{offsets[0]}_i32"
    op = f"gpu.shuffle {mode} %v, {offset}, {'%widths' if is_dynamic else f'%c{width}_i32'} : {type}"
    if others_skip or draw.chance(0.5):
        op = f"""scf.if %here -> ({type}, i1) {{
            %moved, %ok = {op}
            scf.yield %moved, %ok : {type}, i1
          }} else {{
            scf.yield %v, %false : {type}, i1
          }}"""
    case.emit(f"%r, %valid = {op}")
    source = {"xor": lane ^ offsets, "up": lane - offsets, "down": lane + offsets, "idx": offsets}[mode]
    valid = (lane < width) & (source >= 0) & (source < width)
    wanted = values[(np.arange(launch.total) - lane + source)[valid]]
    case.result("valid", I1, valid)
    case.output("r", element, length)
    case.check(lambda got: require_equal("r where valid", got["r"][valid], wanted, exact))
    return case


def shuffles(draw):
    launch = Launch((2 * draw.lanes,), known=draw.chance(0.5))
    for mode in ("xor", "up", "down", "idx"):
        for width in (draw.lanes, draw.lanes // 2, draw.pick([1, 2, 8]), draw.pick([3, 6, 21, draw.lanes - 1])):
            yield shuffle(draw, launch, mode, width, is_dynamic=draw.chance(0.3), others_skip=draw.chance(0.5))


def rotations(draw):
    launch = Launch((2 * draw.lanes,), known=draw.chance(0.5))
    for width in (draw.lanes, 8):
        element, offset = draw.pick([I1, F16, I64]), draw.between(0, width - 1)
        case = Case(f"rotate {element} by {offset} of {width}", launch)
        values, thread = samples.any_bits(draw.rng, element, launch.total), np.arange(launch.total)
        case.input("v", element, values)
        case.emit(f"""
            %turned, %valid = gpu.rotate %v, {offset}, {width} : {element}
            %r = arith.select %valid, %turned, %v : {element}""")
        source = np.where(thread % draw.lanes < width, thread // width * width + (thread + offset) % width, thread)
        case.result("r", element, values[source], equality=exact)
        yield case


def broadcasts(draw):
    """The same op before a branch and in it has another first lane. The last warp is partial."""
    launch, element = Launch((draw.lanes + 20,)), draw.pick([I1, F16, I64, INDEX])
    case = Case(f"subgroup_broadcast {element}", launch)
    values, thread = samples.any_bits(draw.rng, element, launch.total), np.arange(launch.total)
    lane = thread % draw.lanes
    case.input("v", element, values)
    case.input("here", I1, lane % 4 == 3)
    case.emit(f"""
        %all = gpu.subgroup_broadcast %v, first_active_lane : {element}
        %first, %chosen = scf.if %here -> ({element}, {element}) {{
          %some = gpu.subgroup_broadcast %v, first_active_lane : {element}
          %one = gpu.subgroup_broadcast %v, specific_lane %c11_i32 : {element}
          scf.yield %some, %one : {element}, {element}
        }} else {{
          scf.yield %all, %v : {element}, {element}
        }}""")
    for name, inside, outside in (("first", 3, 0), ("chosen", 11, lane)):
        case.result(name, element, values[thread - lane + np.where(lane % 4 == 3, inside, outside)], equality=exact)
    yield case


suite.main(
    atomics, generic_atomics, private_memory, reductions, awkward_blocks, odd_integers, shuffles, rotations, broadcasts
)
