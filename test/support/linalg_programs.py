"""Random programs of upstream's `linalg`, `tensor` and `bufferization` ops, with no `tile` op in them.

Floats hold small integers, and now and then a NaN, so no order of summing rounds differently.
"""

import math
from dataclasses import dataclass

import numpy as np
from elements import F32, F64, I32, I64, Element
from kernel import Case, junk

MAX_ELEMENTS = 1200
# Exact in f32 even after a sum of all of a tensor's elements.
MAX_MAGNITUDE = 2**24 // MAX_ELEMENTS


@dataclass(frozen=True)
class Size:
    """A dynamic size has the name of its value, which is at most `bound`."""

    number: int
    bound: int
    name: str | None = None

    def __str__(self):
        return self.name or str(self.number)


def static(number):
    return Size(number, number)


def join(items):
    return ", ".join(map(str, items))


def shaped(sizes, element):
    return element.shaped(["?" if size.name else size.number for size in sizes])


@dataclass(frozen=True)
class Tensor:
    name: str
    sizes: tuple[Size, ...]
    element: Element
    magnitude: int

    def __str__(self):
        return self.name

    @property
    def type(self):
        return f"tensor<{shaped(self.sizes, self.element)}>"

    @property
    def typed(self):
        return f"{self} : {self.type}"


def part(offsets, sizes):
    return f"[{join(offsets)}] [{join(sizes)}] [{join([1] * len(sizes))}]"


def affine_map(rank, results):
    return f"affine_map<({join(f'd{loop}' for loop in range(rank))}) -> ({join(results)})>"


def loop_names(loops):
    return [f"d{loop}" for loop in loops]


class Program(Case):
    """A chain of steps, each of which takes the last one's tensor and gives the next."""

    def __init__(self, draw, launch, name):
        super().__init__(name, launch)
        self.draw, self.names = draw, 0
        self.element = draw.pick([F32, F32, F32, I32, I32, F64, I64])
        self.has_nans = self.element.is_float and draw.chance(0.4)
        self.is_dynamic = draw.chance(0.5)
        self.tolerance = 0

    def define(self, text):
        self.names += 1
        self.emit(f"%v{self.names} = {text}")
        return f"%v{self.names}"

    def tensor(self, text, sizes, magnitude, element=None):
        """`text` has {type} for the result's."""
        type = f"tensor<{shaped(sizes, element or self.element)}>"
        return Tensor(self.define(text.replace("{type}", type)), tuple(sizes), element or self.element, magnitude)

    def arith(self, name):
        return f"arith.{name}{'f' if self.element.is_float else 'i'}"

    def scalar(self, value):
        return self.define(f"arith.constant {self.element.literal(value)} : {self.element}")

    def size(self, bound, least=1):
        if not self.is_dynamic or self.draw.chance(0.4):
            return static(bound)
        number = self.draw.between(min(least, bound), bound)
        given = self.buffer(f"size{len(self.buffers)}", I64, [number])
        loaded = self.define(f"memref.load {given}[%c0] : {given.type}")
        index = self.define(f"arith.index_cast {loaded} : i64 to index")
        return Size(number, bound, self.define(f"affine.min affine_map<(d0) -> (d0, {bound})>({index})"))

    def offset(self, limit):
        """A constant, or a value that the compiler cannot know."""
        return self.size(limit) if limit and self.draw.chance(0.6) else static(0)

    def view(self, buffer, offsets, sizes):
        strides = [math.prod(buffer.contents.shape[axis + 1 :]) for axis in range(len(sizes))]
        start = "?" if any(each.name for each in offsets) else np.dot([each.number for each in offsets], strides)
        type = f"memref<{shaped(sizes, buffer.element)}, strided<[{join(strides)}], offset: {start}>>"
        return self.define(f"memref.subview {buffer}{part(offsets, sizes)} : {buffer.type} to {type}"), type

    def contents(self, shape):
        values = self.draw.rng.integers(-3, 4, shape).astype(float)
        if self.has_nans and values.size > 1:
            values.flat[self.draw.between(0, values.size - 1)] = np.nan
        return values

    def read(self, buffer, *words):
        sizes = [static(number) for number in buffer.contents.shape]
        return self.tensor(f"bufferization.to_tensor {buffer} {' '.join(words)} : {buffer.type} to {{type}}", sizes, 3)

    def fresh(self, sizes):
        """New input, by one of the ways that memory becomes a tensor."""
        way = self.draw.pick(["whole", "array", "view", "tile"]) if sizes else "whole"
        if way == "whole" and not any(size.name for size in sizes):
            shape = [size.number for size in sizes]
            return self.read(self.buffer(f"in{len(self.buffers)}", self.element, self.contents(shape)), "restrict")
        offsets = [self.offset(2) for _ in sizes]
        buffer = self.buffer(f"in{len(self.buffers)}", self.element, self.contents([each.bound + 2 for each in sizes]))
        if way == "view":
            view, type = self.view(buffer, offsets, sizes)
            return self.tensor(f"bufferization.to_tensor {view} restrict : {type} to {{type}}", sizes, 3)
        whole = self.read(buffer, "restrict")
        return self.slice(self.copy(whole) if way == "tile" else whole, offsets, sizes)

    def empty(self, sizes, element=None):
        return self.tensor(f"tensor.empty({join(each for each in sizes if each.name)}) : {{type}}", sizes, 0, element)

    def named(self, op, inputs, init, magnitude, suffix="-> {type}"):
        ins = f"ins({join(inputs)} : {join(each.type for each in inputs)})"
        return self.tensor(f"linalg.{op} {ins} outs({init.typed}) {suffix}", init.sizes, magnitude, init.element)

    def copy(self, t):
        return self.named("copy", [t], self.empty(t.sizes), t.magnitude)

    def slice(self, t, offsets, sizes):
        return self.tensor(f"tensor.extract_slice {t}{part(offsets, sizes)} : {t.type} to {{type}}", sizes, t.magnitude)

    def init(self, sizes):
        if self.draw.chance(0.5):
            return self.fresh(sizes)
        value = self.scalar(self.draw.between(-3, 3))
        return self.tensor(
            f"linalg.fill ins({value} : {self.element}) outs({self.empty(sizes).typed}) -> {{type}}", sizes, 3
        )

    def generic(self, rank, inputs, inits, body, magnitude):
        """Each operand comes with its map's results. The body has %a0, %a1 and so on; the first result is given."""
        operands = [*inputs, *inits]
        kinds = [f'"{"parallel" if f"d{loop}" in inits[0][1] else "reduction"}"' for loop in range(rank)]
        maps = join(affine_map(rank, results) for _, results in operands)
        ins, outs = (f"{join(t for t, _ in each)} : {join(t.type for t, _ in each)}" for each in (inputs, inits))
        self.names += 1
        self.emit(
            f"%v{self.names}:{len(inits)} = linalg.generic {{indexing_maps = [{maps}],"
            f" iterator_types = [{join(kinds)}]}} ins({ins}) outs({outs}) {{\n"
            f"^body({join(f'%a{number}: {t.element}' for number, (t, _) in enumerate(operands))}):\n"
            f"{body}\n}} -> ({join(t.type for t, _ in inits)})"
        )
        return [Tensor(f"%v{self.names}#{n}", t.sizes, t.element, magnitude) for n, (t, _) in enumerate(inits)]

    def combiners(self):
        if self.element.is_float:
            return ["arith.addf", "arith.addf", "arith.maximumf", "arith.minimumf", "arith.maxnumf", "arith.minnumf"]
        return [f"arith.{name}" for name in ("addi", "muli", "maxsi", "minui", "xori", "andi", "ori")]

    def from_index(self, name, index):
        if not self.element.is_float:
            return f"{name} = arith.index_cast {index} : index to {self.element}"
        integer = f"{name}.i = arith.index_cast {index} : index to i32"
        return f"{integer}\n{name} = arith.sitofp {name}.i : i32 to {self.element}"

    def write(self, t):
        shape = [size.bound + 2 for size in t.sizes]
        out = self.buffer(f"out{len(self.buffers)}", t.element, junk(t.element, shape), written=True)
        view, type = self.view(out, [self.offset(2) for _ in shape], t.sizes) if shape else (out, out.type)
        self.emit(f"bufferization.materialize_in_destination {t} in writable {view} : ({t.type}, {type}) -> ()")


def elementwise(p, t):
    op = p.draw.pick(["add", "sub", "mul", "max", "min", "elementwise kind=#linalg.elementwise_kind<sub>"])
    return p.named(op, [t, p.fresh(t.sizes)], p.empty(t.sizes), 3 * t.magnitude + 3)


def mapped(p, t):
    return p.named(f"map {{ {p.arith('sub')} }}", [p.fresh(t.sizes), t], p.empty(t.sizes), t.magnitude + 3, "")


def transposed(p, t):
    order = p.draw.shuffled(range(len(t.sizes)))
    init = p.empty([t.sizes[axis] for axis in order])
    return p.named("transpose", [t], init, t.magnitude, f"permutation = {order}")


def broadcast(p, t):
    axis, room = p.draw.between(0, len(t.sizes)), MAX_ELEMENTS // math.prod(size.bound for size in t.sizes)
    if len(t.sizes) > 3 or room < 1:
        return t
    init = p.empty([*t.sizes[:axis], p.size(p.draw.between(1, min(room, 9))), *t.sizes[axis:]])
    return p.named("broadcast", [t], init, t.magnitude, f"dimensions = [{axis}]")


def summed(t, kept):
    return t.magnitude * math.prod(size.bound for axis, size in enumerate(t.sizes) if axis not in kept) + 3


def split_axes(p, t):
    """The axes that a reduction keeps, in any order."""
    return p.draw.some(range(len(t.sizes)), p.draw.between(0, len(t.sizes) - 1))


def reduced(p, t):
    kept = sorted(split_axes(p, t))
    axes = [axis for axis in range(len(t.sizes)) if axis not in kept]
    init = p.init([t.sizes[axis] for axis in kept])
    return p.named(f"reduce {{ {p.draw.pick(p.combiners())} }}", [t], init, summed(t, kept), f"dimensions = {axes}")


def fused(p, t):
    """A second operand that is broadcast and permuted, a counter, a branch, a reduction and a whole result."""
    rank, kept, element = len(t.sizes), split_axes(p, t), p.element
    other = p.draw.some(range(rank), p.draw.between(0, rank))
    body = f"""
        %counter = linalg.index {p.draw.between(0, rank - 1)} : index
        %odd = affine.apply affine_map<(d0) -> (d0 mod 2)>(%counter)
        %is_odd = arith.cmpi eq, %odd, %c1 : index
        %term = scf.if %is_odd -> {element} {{
          %sum = {p.arith("add")} %a0, %a1 : {element}
          scf.yield %sum : {element}
        }} else {{
          scf.yield %a0 : {element}
        }}
        %next = {p.draw.pick(p.combiners())} {join(p.draw.shuffled(["%term", "%a2"]))} : {element}
        linalg.yield %next, %term : {element}, {element}"""
    inputs = [(t, loop_names(range(rank))), (p.fresh([t.sizes[loop] for loop in other]), loop_names(other))]
    inits = [(p.init([t.sizes[loop] for loop in kept]), loop_names(kept)), (p.empty(t.sizes), loop_names(range(rank)))]
    results = p.generic(rank, inputs, inits, body, summed(Tensor("", t.sizes, element, t.magnitude + 3), kept))
    p.write(results[1])
    return results[0]


def in_order(p, t):
    """An alternating sum, which no regrouping leaves alone. One axis, whose order upstream's loops keep."""
    rank, element = len(t.sizes), p.element
    kept = p.draw.some(range(rank), rank - 1)
    body = f"%next = {p.arith('sub')} %a0, %a1 : {element}\nlinalg.yield %next : {element}"
    init = p.init([t.sizes[loop] for loop in kept])
    return p.generic(rank, [(t, loop_names(range(rank)))], [(init, loop_names(kept))], body, summed(t, kept))[0]


def arg_max(p, t):
    rank, kept, element = len(t.sizes), split_axes(p, t), p.element
    body = f"""
        %counter = linalg.index {max(set(range(rank)) - set(kept))} : index
        {p.from_index("%place", "%counter")}
        %wins = {"arith.cmpf ogt" if element.is_float else "arith.cmpi sgt"}, %a0, %a1 : {element}
        %best = arith.select %wins, %a0, %a1 : {element}
        %where = arith.select %wins, %place, %a2 : {element}
        linalg.yield %best, %where : {element}, {element}"""
    inits = [(p.init([t.sizes[loop] for loop in kept]), loop_names(kept)) for _ in range(2)]
    best, where = p.generic(rank, [(t, loop_names(range(rank)))], inits, body, t.magnitude + 3)
    p.write(where)
    return best


def coupled(p, t):
    """A sum of running maxima. Each result has an associative combiner, but the two together do not."""
    rank, element = len(t.sizes), p.element
    kept = p.draw.some(range(rank), rank - 1)
    body = f"""
        %best = {"arith.maximumf" if element.is_float else "arith.maxsi"} %a0, %a1 : {element}
        %sum = {p.arith("add")} %a2, %best : {element}
        linalg.yield %best, %sum : {element}, {element}"""
    inits = [(p.init([t.sizes[loop] for loop in kept]), loop_names(kept)) for _ in range(2)]
    best, total = p.generic(rank, [(t, loop_names(range(rank)))], inits, body, t.magnitude + 3)
    p.write(total)
    return best


def windowed(p, t):
    """A convolution along the last axis."""
    *outer, last = t.sizes
    if last.number < 3 or len(outer) > 2:
        return t
    rank, element, loops = len(t.sizes), p.element, loop_names(range(len(t.sizes)))
    body = f"""
        %product = {p.arith("mul")} %a0, %a1 : {element}
        %next = {p.arith("add")} %a2, %product : {element}
        linalg.yield %next : {element}"""
    inputs = [(t, [*loops[:-1], f"{loops[-1]} * 2 + d{rank}"]), (p.fresh([static(3)]), [f"d{rank}"])]
    init = p.init([*outer, static((last.number - 1) // 2)])
    return p.generic(rank + 1, inputs, [(init, loops)], body, 9 * t.magnitude + 3)[0]


def looked_up(p, t):
    table, element, loops = p.fresh([static(5)]), p.element, loop_names(range(len(t.sizes)))
    body = f"""
        %counter = linalg.index 0 : index
        %place = arith.remui %counter, %c5 : index
        %found = tensor.extract {table}[%place] : {table.type}
        %sum = {p.arith("add")} %a0, %found : {element}
        linalg.yield %sum : {element}"""
    return p.generic(len(loops), [(t, loops)], [(p.empty(t.sizes), loops)], body, t.magnitude + 3)[0]


def padded(p, t):
    if math.prod(size.bound + 2 for size in t.sizes) > MAX_ELEMENTS:
        return t
    lows = [p.draw.pick([0, 0, 1, 2]) for _ in t.sizes]
    sizes = [static(size.bound + 2) for size in t.sizes]
    highs = [
        p.define(f"arith.subi %c{whole.number - low}, {size} : index") if size.name else 2 - low
        for low, size, whole in zip(lows, t.sizes, sizes, strict=True)
    ]
    if p.draw.chance(0.7):
        body = f"tensor.yield {p.scalar(2)} : {p.element}"
    else:
        body = f"{p.from_index('%place', '%i0')}\ntensor.yield %place : {p.element}"
    region = f"{{\n^body({join(f'%i{axis}: index' for axis in range(len(sizes)))}):\n{body}\n}}"
    text = f"tensor.pad {t} low{lows} high[{join(highs)}] {region} : {t.type} to {{type}}"
    return p.tensor(text, sizes, max(t.magnitude, sizes[0].number))


def sliced(p, t):
    sizes = [p.size(p.draw.between(1, size.number)) for size in t.sizes]
    return p.slice(t, [p.offset(whole.number - size.bound) for whole, size in zip(t.sizes, sizes, strict=True)], sizes)


def inserted(p, t):
    sizes = [p.size(p.draw.between(1, size.number)) for size in t.sizes]
    offsets = [p.offset(whole.number - size.bound) for whole, size in zip(t.sizes, sizes, strict=True)]
    piece = p.fresh(sizes)
    text = f"tensor.insert_slice {piece} into {t}{part(offsets, sizes)} : {piece.type} into {{type}}"
    return p.tensor(text, t.sizes, t.magnitude + 3)


def carried(p, t):
    other = p.fresh(t.sizes)
    text = f"""scf.for %turn = %c0 to %c3 step %c1 iter_args(%so_far = {t}) -> {{type}} {{
          %next = linalg.sub ins({other}, %so_far : {{type}}, {{type}}) outs(%so_far : {{type}}) -> {{type}}
          scf.yield %next : {{type}}
        }}"""
    return p.tensor(text, t.sizes, t.magnitude + 9)


def tiled(p, t):
    """The loop that tiling makes: it takes slices of `t`, and inserts their doubles into memory."""
    shape = [size.bound for size in t.sizes]
    out = p.buffer(f"out{len(p.buffers)}", p.element, junk(p.element, shape), written=True)
    array, step = p.read(out, "restrict", "writable"), p.draw.between(2, 7)
    sizes = [Size(0, step, "%rows"), *t.sizes[1:]]
    where, piece = part(["%row"] + [0] * (len(sizes) - 1), sizes), f"tensor<{shaped(sizes, p.element)}>"
    end = t.sizes[0].name or f"%c{t.sizes[0]}"
    text = f"""scf.for %row = %c0 to {end} step %c{step} iter_args(%so_far = {array}) -> {{type}} {{
          %rows = affine.min affine_map<(d0)[s0] -> (s0 - d0, {step})>(%row)[{end}]
          %piece = tensor.extract_slice {t}{where} : {t.type} to {piece}
          %place = tensor.extract_slice %so_far{where} : {{type}} to {piece}
          %double = linalg.add ins(%piece, %piece : {piece}, {piece}) outs(%place : {piece}) -> {piece}
          %next = tensor.insert_slice %double into %so_far{where} : {piece} into {{type}}
          scf.yield %next : {{type}}
        }}"""
    whole = p.tensor(text, array.sizes, 0)
    p.emit(f"bufferization.materialize_in_destination {whole} in writable {out} : ({whole.type}, {out.type}) -> ()")
    return t


def moved(p, t):
    """Two slices of one array, which may overlap, change places."""
    out = p.buffer(f"out{len(p.buffers)}", p.element, p.contents([150]), written=True)
    array, sizes = p.read(out, "restrict", "writable"), [p.size(90)]
    places = [[p.offset(60)], [static(60)]]
    pieces = [p.slice(array, place, sizes) for place in places]
    for piece, place in zip(pieces, reversed(places), strict=True):
        text = f"tensor.insert_slice {piece} into {array}{part(place, sizes)} : {piece.type} into {{type}}"
        array = p.tensor(text, array.sizes, 3)
    p.emit(f"bufferization.materialize_in_destination {array} in writable {out} : ({array.type}, {out.type}) -> ()")
    return t


def softmax(p, t):
    """Ends a program, since its results are not exact."""
    p.tolerance = 2e-6
    return p.named(f"softmax dimension({p.draw.between(0, len(t.sizes) - 1)})", [t], p.empty(t.sizes), 1)


STEPS = (
    *(elementwise, mapped, transposed, broadcast, reduced, fused, in_order, arg_max, coupled),
    *(windowed, looked_up, padded, sliced, inserted, carried, tiled, moved),
)


def draw_program(draw, launch, first_step):
    steps = [first_step, *draw.some(STEPS, 2)]
    p = Program(draw, launch, " ".join(step.__name__ for step in steps))
    t = p.fresh([p.size(bound) for bound in draw.pick([(150,), (8, 96), (33, 5), (4, 1, 17), (3, 6, 7), (2, 3, 4, 5)])])
    for step in steps:
        if t.magnitude <= MAX_MAGNITUDE // 9:
            t = step(p, t if t.sizes else broadcast(p, t))
    if p.element.is_float and t.sizes and draw.chance(0.3):
        t = softmax(p, t)
    p.write(t)
    return p
