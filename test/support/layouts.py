"""`#tile.layout`: its spelling, its meaning, and random layouts that obey its rules."""

import math
from dataclasses import dataclass

import numpy as np


@dataclass(frozen=True)
class Layout:
    """For each axis, its digits from the least significant: ("t" or "r", extent, stride)."""

    axes: tuple

    def __str__(self):
        lists = (", ".join(f"{source}{extent}:{stride}" for source, extent, stride in axis) for axis in self.axes)
        return f"#tile.layout<{', '.join(f'[{digits}]' for digits in lists)}>"

    @property
    def registers(self):
        return math.prod(extent for axis in self.axes for source, extent, _ in axis if source == "r")

    def coordinates(self, threads):
        """For each axis, the coordinate that each register of each thread holds."""
        sources = dict(zip("tr", np.indices((threads, self.registers)), strict=True))
        result = []
        for axis in self.axes:
            coordinate = np.zeros_like(sources["t"])
            for source, extent, stride in reversed(axis):
                coordinate = coordinate * extent + sources[source] // stride % extent
            result.append(coordinate)
        return result


def _prime_factors(number):
    factors = []
    for prime in range(2, number + 1):
        while number % prime == 0:
            factors.append(prime)
            number //= prime
    return factors


def _draw_layout(draw, shape, threads):
    axes, stride = [[] for _ in shape], 1

    def uncovered(axis):
        return math.ceil(shape[axis] / math.prod(extent for _, extent, _ in axes[axis]))

    factors = draw.shuffled(_prime_factors(threads))
    while factors:
        extent = math.prod(factors.pop() for _ in range(draw.between(1, min(3, len(factors)))))
        # A factor that goes to no axis replicates the tile, and one that goes to a covered axis pads it.
        candidates = [axis for axis in range(len(shape)) if uncovered(axis) > 1 or draw.chance(0.1)]
        if candidates and draw.chance(0.85):
            axes[draw.pick(candidates)].append(("t", extent, stride))
        stride *= extent

    registers = []
    for axis in range(len(shape)):
        inner = draw.pick([1, 1, 2, 3, 4]) if uncovered(axis) > 3 else 1
        registers += [(axis, extent) for extent in (inner, math.ceil(uncovered(axis) / inner)) if extent > 1]
    stride = 1
    for axis, extent in draw.shuffled(registers):
        axes[axis].append(("r", extent, stride))
        stride *= extent
    return Layout(tuple(tuple(draw.shuffled(axis)) for axis in axes))


def draw_layout(draw, shape, threads):
    """Of a few random layouts, the first with few registers, which keeps the generated code small."""
    candidates = (_draw_layout(draw, shape, threads) for _ in range(8))
    return min(candidates, key=lambda layout: max(layout.registers, 12))
