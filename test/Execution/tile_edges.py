# RUN: %python %s %{device}
"""Rows at every misalignment and with ragged ends, and origins whose range nearly proves a tile in bounds."""

import itertools
import operator

import accesses
import numpy as np
import samples
import suite
from checks import exact
from elements import BF16, F32, F64, I1, I8, I16, I32
from kernel import Launch, clauses
from memory import Memory
from operations import Operation
from tiles import TileCase, describe

BLOCKS = 17


def misaligned_rows(draw):
    """Each block has rows of its own, and starts one column further than the block before."""
    forms = {
        "threads": (32, 96, 128),
        "height": (1, 1, 4),
        "runs": (1, 2, 10),
        "masked": (False, False, True),
        "ragged": (False, True),
    }
    for element, form in draw.covering([I1, I8, I8, I16, BF16, BF16, F32, F32, F64], **forms):
        yield misaligned_copy(draw, element, **form)


def misaligned_copy(draw, element, threads, height, runs, masked, ragged):
    threads = 32 if runs > 2 else threads
    shape = height, threads * runs * 16 // element.size // height
    name = clauses(f"misaligned {describe(shape)}x{element}", "masked" * masked, "ragged" * ragged)
    case = TileCase(name, Launch((threads,), BLOCKS))
    extents = BLOCKS * height, shape[1] + (-draw.between(1, 40) if ragged else 2 * BLOCKS + 1)
    blocks, row, column = np.indices((BLOCKS, *shape))
    enabled = np.ones(blocks.shape, bool)
    if masked:
        enabled = draw.rng.random(blocks.shape) < np.where(blocks % 3, 0.99, 1)
        case.load("mask", I1, enabled)
    case.emit(f"%row = arith.muli %bid, %c{height} : index")

    def place(name, shift, written):
        memory = Memory(case, name, element, extents, "dynamic")
        memory.open(samples.any_bits(draw.rng, element, memory.size), written)
        case.emit(f"%{name}.column = arith.addi %bid, %c{shift} : index")
        cells = np.where(enabled, memory.cells(0, blocks * height + row, blocks + shift + column), -1)
        address = clauses(f"%{name}[%row, %{name}.column]", "if %mask" * masked)
        return memory, cells, address, f"{element.tensor(shape)}, {memory.type}"

    pad = samples.any_bits(draw.rng, element, ())
    case.block_input("pad", element, np.full(BLOCKS, pad))
    source, read, address, types = place("from", -1, written=False)
    case.emit(f"%x = tile.load {address} pad(%pad) : {types}")
    destination, written, address, types = place("to", draw.between(-3, 3), written=True)
    case.emit(f"tile.store %x, {address} : {types}")
    values = accesses.loaded(source, read, pad)
    case.check(lambda got: accesses.check_update(destination, got, Operation("xchg"), written, values))
    return case


def fixed_origins(draw):
    """Whole rows in a tile that is wider than they are. Their length decides what is known of their alignment."""
    for element, spare in itertools.product([I8, BF16, F32], (3, 8)):
        spare = spare // element.size or 1
        shape = 4, 1024 // element.size
        case = TileCase(f"fixed origin {describe(shape)}x{element} less {spare}", Launch((64,), 2))
        blocks, row, column = np.indices((2, *shape))
        memory = Memory(case, "m", element, (8, shape[1] - spare))
        memory.open(samples.any_bits(draw.rng, element, memory.size), written=False)
        case.emit(f"""
            %aligned = memref.assume_alignment %m, 16 : {memory.type}
            %row = arith.muli %bid, %c4 : index
            %x = tile.load %aligned[%row, %c0] : {element.tensor(shape)}, {memory.type}""")
        wanted = accesses.loaded(memory, memory.cells(0, 4 * blocks + row, column))
        case.tile_result("x", element, shape, wanted, equality=exact)
        yield case


def long_odd_rows(draw):
    """Such rows go in full runs, and the few elements that are left go by themselves."""
    for element, height, length, masked in (BF16, 1, 4097, False), (I8, 2, 8203, False), (BF16, 2, 4103, True):
        case = TileCase(f"long odd rows {height}x{length}x{element}", Launch((256,), 3))
        shape = height, length
        values = samples.any_bits(draw.rng, element, (3, *shape))
        enabled = samples.mask(draw.rng, values.shape) | (not masked)
        case.load("mask", I1, enabled)
        source = case.buffer("from", element, values, dynamic=True)
        case.emit(
            f"%x = tile.load {source}[%bid, %c0, %c0] {'if %mask' * masked} : {element.tensor(shape)}, {source.type}"
        )
        case.tile_result("x", element, shape, np.where(enabled, values, element.array(0)), equality=exact)
        yield case


def truncated_division(a, b):
    return np.sign(a) * (abs(a) // b)


STEPS = {
    "addi": operator.add,
    "subi": operator.sub,
    "muli": operator.mul,
    "andi": operator.and_,
    "ori": operator.or_,
    "xori": operator.xor,
    "minsi": np.minimum,
    "maxsi": np.maximum,
    "divsi": truncated_division,
    "floordivsi": operator.floordiv,
    "remsi": np.fmod,
    "shli": operator.lshift,
    "shrsi": operator.rshift,
}


def nearly_proved(draw):
    """The memref ends at the furthest element that is loaded, or one before, so a range that is too tight shows."""
    for number in range(24):
        length = draw.pick([32, 128])
        case = TileCase(f"nearly proved {number}", Launch((32,), 16))
        step, turns = draw.pick([1, 3, 4, 16]), 3
        first, scale = draw.between(0, 8), draw.pick([0, 1, 4])
        case.emit("%low = arith.andi %bid, %c15 : index")
        origins = np.arange(16)[:, None] * scale + first + step * np.arange(turns)
        lines = [f"%scaled = arith.muli %low, %c{scale} : index", "%v0 = arith.addi %scaled, %i : index"]
        for position, name in enumerate(draw.some(list(STEPS), 3)):
            operand = draw.between(1, 3) if name.startswith("sh") else draw.pick([1, 2, 3, 4, 7, 8, 12, 16, 40])
            origins = STEPS[name](origins, operand)
            lines.append(f"%v{position + 1} = arith.{name} %v{position}, %c{operand} : index")
        size = max(1, origins.max() + length - draw.between(0, 1))
        memory = Memory(case, "m", I32, (size,)).open(np.arange(1, size + 1), written=False)
        tile = I32.tensor([length])
        end = first + step * (turns - 1) + draw.between(1, step)
        case.emit(f"""
            %zero = arith.constant dense<0> : {tile}
            %sum = scf.for %i = %c{first} to %c{end} step %c{step} iter_args(%so_far = %zero) -> {tile} {{
              {chr(10).join(lines)}
              %x = tile.load %m[%v3] : {tile}, {memory.type}
              %next = arith.addi %so_far, %x : {tile}
              scf.yield %next : {tile}
            }}""")
        wanted = accesses.loaded(memory, memory.cells(0, origins[..., None] + np.arange(length))).sum(1)
        case.tile_result("sum", I32, (length,), I32.array(wanted), equality=exact)
        yield case


suite.main(misaligned_rows, fixed_origins, long_odd_rows, nearly_proved)
