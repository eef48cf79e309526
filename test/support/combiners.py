"""Combiner regions, each beside its meaning in NumPy. All are associative, and most do not commute."""

import textwrap
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import samples
from elements import BF16, F16, F32, F64, I1, I8, I16, I32, I64, Element


@dataclass(frozen=True)
class Combiner:
    """`body` takes %l0, %l1, ... and %r0, %r1, ... to %y0, %y1, ..."""

    name: str
    elements: tuple[Element, ...]
    body: str
    function: Callable
    draw: Callable
    identity: tuple
    # What a reduction may say of it.
    promise: str = ""

    def __str__(self):
        return self.name

    def names(self, stem):
        return ", ".join(f"%{stem}{number}" for number in range(len(self.elements)))

    @property
    def region(self):
        arguments = [f"%{side}{number}: {element}" for side in "lr" for number, element in enumerate(self.elements)]
        lines = f"{textwrap.dedent(self.body).strip()}\ntile.yield {self.names('y')} : "
        lines += ", ".join(map(str, self.elements))
        return f"{{\n^bb0({', '.join(arguments)}):\n{textwrap.indent(lines, '  ')}\n}}"

    def define_identity(self, case, width):
        """Returns the clause that an exclusive scan needs."""
        for number, (element, value) in enumerate(zip(self.elements, self.identity, strict=True)):
            literal = element.literal(value)
            if width:
                literal = f"dense<{literal}> : {element.vector(width)}"
            elif element is not I1:
                literal += f" : {element}"
            case.emit(f"%first{number} = arith.constant {literal}")
        return f"identity({self.names('first')})"

    def reduce(self, values, axis, mask=True, init=None):
        """Returns one array for each operand."""
        if init is not None:
            counts = np.broadcast_to(mask, values[0].shape)
            mask = np.concatenate([np.ones_like(counts.take([0], axis)), counts], axis)
            values = [np.concatenate([np.expand_dims(a, axis), b], axis) for a, b in zip(init, values, strict=True)]
        return self.scan(values, axis, mask=mask)[1]

    def scan(self, values, axis, exclusive=False, reverse=False, mask=True):
        """Returns the prefixes and the total, each as one array for each operand."""
        step = -1 if reverse else 1
        counts = np.moveaxis(np.broadcast_to(mask, values[0].shape), axis, 0)[::step]
        values = [np.moveaxis(each, axis, 0)[::step] for each in values]
        state = [
            np.full(counts.shape[1:], first, e.dtype) for first, e in zip(self.identity, self.elements, strict=True)
        ]
        started, states = np.zeros(counts.shape[1:], bool), [state]
        for counted, *right in zip(counts, *values, strict=True):
            merged = zip(self.function(*state, *right), right, state, strict=True)
            state = [np.where(counted, np.where(started, both, new), old) for both, new, old in merged]
            started = started | counted
            states.append(state)
        prefixes = zip(*(states[:-1] if exclusive else states[1:]), strict=True)
        return [np.moveaxis(np.stack(each)[::step], 0, axis) for each in prefixes], state


def _bits(*elements):
    return lambda rng, shape: [samples.any_bits(rng, element, shape) for element in elements]


def _affine(element):
    """Composes the maps x -> a * x + b. Any swap, loss or repeat of an operand changes the result."""
    return Combiner(
        f"affine-{element}",
        (element, element),
        f"""
        %y0 = arith.muli %l0, %r0 : {element}
        %scaled = arith.muli %l1, %r0 : {element}
        %y1 = arith.addi %scaled, %r1 : {element}""",
        lambda a, b, c, d: (a * c, b * c + d),
        lambda rng, shape: [samples.any_bits(rng, element, shape) | 1, samples.any_bits(rng, element, shape)],
        (1, 0),
    )


AFFINE = _affine(I32)
COMBINERS = (
    AFFINE,
    _affine(I64),
    _affine(I8),
    Combiner(
        "leftmost-maximum",
        (F32, I32),
        """
        %wins = arith.cmpf ogt, %r0, %l0 : f32
        %y0 = arith.select %wins, %r0, %l0 : f32
        %y1 = arith.select %wins, %r1, %l1 : i32""",
        lambda a, b, c, d: (np.where(c > a, c, a), np.where(c > a, d, b)),
        lambda rng, shape: [F32.array(rng.integers(-9, 0, shape)), samples.any_bits(rng, I32, shape)],
        (-np.inf, -1),
    ),
    Combiner(
        "segmented-sum",
        (I1, F64),
        """
        %y0 = arith.ori %l0, %r0 : i1
        %both = arith.addf %l1, %r1 : f64
        %y1 = arith.select %r0, %r1, %both : f64""",
        lambda a, b, c, d: (a | c, np.where(c, d, b + d)),
        lambda rng, shape: [rng.random(shape) < 0.05, F64.array(rng.integers(1, 2**40, shape))],
        (False, 0),
    ),
    Combiner(
        "last-present",
        (I16, F16, BF16),
        """
        %none = arith.constant 0 : i16
        %present = arith.cmpi ne, %r0, %none : i16
        %y0 = arith.select %present, %r0, %l0 : i16
        %y1 = arith.select %present, %r1, %l1 : f16
        %y2 = arith.select %present, %r2, %l2 : bf16""",
        lambda a, b, c, d, e, f: (np.where(d != 0, d, a), np.where(d != 0, e, b), np.where(d != 0, f, c)),
        lambda rng, shape: [
            each * element.array(present)
            for present in [rng.random(shape) < 0.2]
            for element in (I16, F16, BF16)
            for each in [element.array(rng.integers(1, 200, shape))]
        ],
        (0, 0, 0),
    ),
    Combiner(
        "sum-and-least",
        (I32, I16),
        """
        %y0 = arith.addi %l0, %r0 : i32
        %y1 = arith.minsi %l1, %r1 : i16""",
        lambda a, b, c, d: (a + c, np.minimum(b, d)),
        _bits(I32, I16),
        (0, 2**15 - 1),
        promise="commutative",
    ),
    # This one and the next spell out kinds.
    Combiner(
        "greater",
        (I16,),
        """
        %less = arith.cmpi slt, %l0, %r0 : i16
        %y0 = arith.select %less, %r0, %l0 : i16""",
        lambda a, b: (np.maximum(a, b),),
        _bits(I16),
        (-(2**15),),
    ),
    Combiner("xor", (I64,), "%y0 = arith.xori %l0, %r0 : i64", lambda a, b: (a ^ b,), _bits(I64), (0,)),
)
