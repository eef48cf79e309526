"""Draws a layout: which thread and register hold each element of a tile."""

import colorsys
import html
import itertools
import math
import operator
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from . import _native
from ._errors import Reporter
from ._types import as_shape

MOST_ELEMENTS = 1 << 14
CELL_WIDTH, CELL_HEIGHT, LEFT, TOP, MARGIN = 64, 32, 84, 44, 12
# Steps of the golden ratio round the colour wheel keep nearby threads far apart.
HUE_STEP = 0.618
PADDING_COLOUR = "#e5e7eb"


class Digit(NamedTuple):
    axis: int
    is_thread: bool
    extent: int
    stride: int

    def __str__(self) -> str:
        return f"{'t' if self.is_thread else 'r'}{self.extent}:{self.stride}"


def colour_of(thread: int) -> str:
    channels = colorsys.hls_to_rgb(thread * HUE_STEP % 1, 0.87, 0.8)
    return "#" + "".join(f"{round(255 * each):02x}" for each in channels)


def label(x: int, y: int, text: object, attributes: str = "") -> str:
    return f'<text x="{x}" y="{y}"{attributes}>{html.escape(str(text))}</text>'


class Layout:
    """`text` is what stands inside `#tile.layout<>`. The elements past `shape`, if it is given, are padding."""

    def __init__(self, text: str, shape: int | Sequence[int] | None = None) -> None:
        self.text = text
        rank, digits = _native.parse_layout(_native.Context(Reporter()), f"#tile.layout<{text}>")
        self._axes = [[each for each in map(Digit._make, digits) if each.axis == axis] for axis in range(rank)]
        self._padded = tuple(math.prod(each.extent for each in axis) for axis in self._axes)
        self.shape = self._padded if shape is None else as_shape(shape)
        if len(self.shape) != rank or any(map(operator.gt, self.shape, self._padded)):
            raise ValueError(f"this layout covers {self._padded}, so it cannot hold a tile of shape {self.shape}")

    def __str__(self) -> str:
        return self.text

    def __repr__(self) -> str:
        return f"Layout({self.text!r}, shape={self.shape})"

    def owner(self, *coordinates: int) -> tuple[int, int]:
        """The first thread that holds an element, and its register."""
        if len(coordinates) != len(self._padded) or any(
            not 0 <= each < extent for each, extent in zip(coordinates, self._padded, strict=True)
        ):
            raise IndexError(f"{coordinates} is not an element of a layout that covers {self._padded}")
        numbers = {True: 0, False: 0}
        for rest, axis in zip(coordinates, self._axes, strict=True):
            for digit in axis:
                rest, value = divmod(rest, digit.extent)
                numbers[digit.is_thread] += value * digit.stride
        return numbers[True], numbers[False]

    def _cell(self, x: int, y: int, coordinates: tuple[int, ...]) -> str:
        thread, register = self.owner(*coordinates)
        is_padding = any(map(operator.ge, coordinates, self.shape))
        fill = PADDING_COLOUR if is_padding else colour_of(thread)
        box = f'<rect x="{x}" y="{y}" width="{CELL_WIDTH}" height="{CELL_HEIGHT}" fill="{fill}" stroke="white"/>'
        return box + label(x + CELL_WIDTH // 2, y + 21, f"t{thread} r{register}", ' fill="gray"' * is_padding)

    def _drawing(self) -> Iterator[str]:
        """The last axis runs across, and all the others run down."""
        rows = list(itertools.product(*map(range, self._padded[:-1])))
        columns = list(itertools.product(*map(range, self._padded[-1:])))
        width, height = LEFT + CELL_WIDTH * len(columns) + MARGIN, TOP + CELL_HEIGHT * len(rows) + MARGIN
        yield (
            f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {width} {height}" width="{width}" '
            'font-family="sans-serif" font-size="13" text-anchor="middle">'
        )
        yield '<rect width="100%" height="100%" fill="white"/>'
        digits = ", ".join(f"[{', '.join(map(str, axis))}]" for axis in self._axes)
        yield label(LEFT, 16, digits, ' text-anchor="start"')
        for number, column in enumerate(columns):
            yield label(
                LEFT + CELL_WIDTH * number + CELL_WIDTH // 2, TOP - 8, ",".join(map(str, column)), ' fill="gray"'
            )
        for number, row in enumerate(rows):
            y = TOP + CELL_HEIGHT * number
            yield label(LEFT - 8, y + 21, ",".join(map(str, row)), ' fill="gray" text-anchor="end"')
            yield from (self._cell(LEFT + CELL_WIDTH * x, y, row + column) for x, column in enumerate(columns))
        yield "</svg>\n"

    def svg(self) -> str:
        """Each element shows its first thread and its register, in that thread's colour. Padding is grey."""
        if (elements := math.prod(self._padded)) > MOST_ELEMENTS:
            raise ValueError(f"a drawing has at most {MOST_ELEMENTS} elements, not {elements}")
        return "\n".join(self._drawing())

    def _repr_svg_(self) -> str | None:
        """None makes a notebook show the text."""
        return self.svg() if math.prod(self._padded) <= MOST_ELEMENTS else None
