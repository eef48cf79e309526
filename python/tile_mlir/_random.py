"""Counter-based random numbers: each is a function of a seed and an offset, whichever thread computes it."""

import math
import operator
from collections.abc import Sequence

from ._math import cos, log, sqrt
from ._types import float32, index, uint32, uint64
from ._values import Operand, Value, as_integer, as_value, same_shape

# The constants of Philox4x32, from Salmon and others, "Parallel random numbers: as easy as 1, 2, 3" (2011).
MULTIPLIERS = 0xD2511F53, 0xCD9E8D57
KEY_STEPS = 0x9E3779B9, 0xBB67AE85
ROUNDS = 10

FLOAT_BITS = 24


def halves(wide: Value) -> tuple[Value, Value]:
    """The low and the high word."""
    return wide.astype(uint32), (wide >> 32).astype(uint32)


def as_bits(number: Operand) -> Value:
    if isinstance(number, Value):
        return as_integer(number).astype(uint64)
    return as_value(operator.index(number) % (1 << 64), uint64)  # type: ignore[arg-type]


def philox(counter: Sequence[Operand], key: Sequence[Operand], *, rounds: int = ROUNDS) -> tuple[Value, ...]:
    """Philox4x32: four random uint32 from a counter of four and a key of two. All six broadcast together."""
    if (len(counter), len(key)) != (4, 2):
        raise ValueError(f"philox takes a counter of 4 words and a key of 2, not {len(counter)} and {len(key)}")
    a, b, c, d = (as_value(each, uint32) for each in counter)
    keys = [as_value(each, uint32) for each in key]
    for _ in range(rounds):
        (low_a, high_a), (low_c, high_c) = (
            halves(x.astype(uint64) * m) for x, m in zip((a, c), MULTIPLIERS, strict=True)
        )
        a, b, c, d = high_c ^ b ^ keys[0], low_c, high_a ^ d ^ keys[1], low_a
        keys = [each + step for each, step in zip(keys, KEY_STEPS, strict=True)]
    return tuple(same_shape(a, b, c, d))


def words(seed: Operand, offset: Operand) -> tuple[Value, ...]:
    return philox((*halves(as_bits(offset)), 0, 0), halves(as_bits(seed)))


def below_one(word: Value) -> Value:
    return (word >> 32 - FLOAT_BITS).astype(float32) * 2.0**-FLOAT_BITS


def randint(seed: Operand, offset: Operand, stop: Operand | None = None) -> Value:
    """32 random bits as a uint32, or with `stop`, which is from 1 to 2**32, an `index` in `range(stop)`."""
    first, second, *_ = words(seed, offset)
    if stop is None:
        return first
    if not isinstance(stop, Value) and not 1 <= stop <= 1 << 32:
        raise ValueError(f"stop must be from 1 to 2**32, not {stop}")
    # This scales a fraction of 64 bits, so no result is likelier than another by more than one part in 2**32.
    count = as_bits(stop)
    return (first * count + (second * count >> 32) >> 32).astype(index)


def rand(seed: Operand, offset: Operand) -> Value:
    """A uniform float32 in [0, 1)."""
    return below_one(words(seed, offset)[0])


def randn(seed: Operand, offset: Operand) -> Value:
    """A standard normal float32, by the Box-Muller transform."""
    first, second, *_ = words(seed, offset)
    return sqrt(-2 * log(1 - below_one(first))) * cos(2 * math.pi * below_one(second))
