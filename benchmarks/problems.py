"""What there is to compute, whichever contender computes it."""

import math
from dataclasses import dataclass, replace

ITEM_BYTES = {"f16": 2, "bf16": 2, "f32": 4, "f64": 8, "i8": 1, "i32": 4, "i64": 8}
LONG_TYPE_NAMES = {name: name.replace("f", "float").replace("i", "int") for name in ITEM_BYTES}
SUM_TYPES = {"f16": "f32", "bf16": "f32", "i8": "i32"}
INPUTS = ("x", "keys", "weight", "bias", "decay")
CHAIN_STEPS = 1000
EPSILON = 1e-5
# An argmax finishes in whichever block ends last, from one partial result a block.
MAX_PARTIALS = 1 << 16
# Less traffic than this stays in the L2 of the cards that we time.
SMALL_BYTES = 1 << 25


@dataclass(frozen=True)
class Buffer:
    type: str
    shape: tuple[int, ...]
    offset: int = 0
    """The elements between an aligned address and the first one, as in `x[offset:]`."""

    @property
    def size(self) -> int:
        return math.prod(self.shape)

    @property
    def bytes(self) -> int:
        return self.size * ITEM_BYTES[self.type]

    @property
    def alignment(self) -> int:
        return math.gcd(16, self.offset * ITEM_BYTES[self.type])


@dataclass(frozen=True)
class Problem:
    """One family's work on one input. Each contender knows the families by name."""

    family: str
    input: Buffer
    kind: str = ""
    slots: int = 0
    keys: str = ""
    """The distribution of the keys: uniform, sorted or zipf."""
    half_zeros: bool = False
    k: int = 0
    any_order: bool = False
    """Whether the best k may come unsorted."""
    reproducible: bool = False
    tuned: bool = False
    """Whether the contenders have launch shapes that were chosen for this very problem."""

    @property
    def buffers(self) -> dict[str, Buffer]:
        """The arguments of every kernel for this problem, in order."""
        x, one = self.input, Buffer("i32", (1,))
        length, width, sum_type = x.shape[0], x.shape[-1], SUM_TYPES.get(x.type, x.type)
        like_x, like_row = replace(x, offset=0), Buffer(x.type, (width,))
        keys = Buffer("i32", (length,))
        match self.family:
            case "chain" | "copy" | "gelu" | "softmax" | "row_cumsum" | "middle_cumsum":
                return {"x": x, "out": like_x}
            case "rms_norm":
                return {"x": x, "weight": like_row, "out": like_x}
            case "layer_norm":
                return {"x": x, "weight": like_row, "bias": like_row, "out": like_x}
            case "recurrence":
                return {"x": x, "decay": like_x, "out": like_x}
            case "total" | "column_sum":
                return {"x": x, "out": Buffer(sum_type, x.shape[1:] or (1,))}
            case "middle_sum":
                return {"x": x, "out": Buffer(sum_type, (length, width))}
            case "row_sum" | "variance" | "log_sum_exp":
                return {"x": x, "out": Buffer(sum_type, (length,))}
            case "cross_entropy":
                return {"x": x, "keys": Buffer("i64", (length,)), "out": Buffer(sum_type, (length,))}
            case "row_max":
                return {"x": x, "out": Buffer(x.type, (length,))}
            case "row_argmax":
                return {"x": x, "out": keys}
            case "argmax":
                partials = {"peaks": Buffer(x.type, (MAX_PARTIALS,)), "places": Buffer("i32", (MAX_PARTIALS,))}
                return {"x": x, "out": one, **partials, "count": one}
            case "compact":
                return {"x": x, "out": like_x, "count": one}
            case "top_k":
                return {"x": x, "out": Buffer(x.type, (length, self.k)), "places": Buffer("i32", (length, self.k))}
            case "scatter_rows" | "scatter_keys":
                return {"x": x, "keys": keys, "out": Buffer(x.type, (self.slots, *x.shape[1:]))}
            case "histogram":
                return {"keys": x, "out": Buffer("i32", (self.slots,))}
            case "tickets":
                return {"keys": x, "out": keys, "count": Buffer("i32", (self.slots,))}
        raise ValueError(f"unknown family {self.family}")

    @property
    def constants(self) -> dict[str, float | str]:
        """What a kernel may know at compile time. The keys' distribution is not among it."""
        x = self.input
        return {
            "LENGTH": x.shape[0],
            "HEIGHT": math.prod(x.shape[1:-1]),
            "WIDTH": x.shape[-1],
            "TYPE": x.type,
            "ALIGN": math.gcd(x.alignment, x.shape[-1] * ITEM_BYTES[x.type]),
            "KIND": self.kind,
            "SLOTS": self.slots,
            "K": self.k,
            "STEPS": CHAIN_STEPS,
            "EPSILON": EPSILON,
            "PARTIALS": MAX_PARTIALS,
        }

    @property
    def accumulates(self) -> bool:
        """Whether the kernels combine into `out`, which must start as the identity."""
        return self.family in ("total", "column_sum", "scatter_rows", "scatter_keys", "histogram")

    @property
    def least_bytes(self) -> int:
        """The traffic to device memory that no solution avoids. It is 0 if the work stays on chip."""
        match self.family:
            case "chain":
                return 0
            case "argmax":
                return self.input.bytes
            case "compact":
                return self.input.bytes * 3 // 2
            case "scatter_rows" | "scatter_keys":  # the destination may stay in L2
                return self.input.bytes + self.buffers["keys"].bytes
        return sum(buffer.bytes for buffer in self.buffers.values())

    @property
    def is_small(self) -> bool:
        return 0 < self.least_bytes < SMALL_BYTES

    def __str__(self) -> str:
        x = self.input
        words = [self.family.replace("_", " "), self.kind, x.type, "x".join(map(str, x.shape))]
        if self.family == "top_k":
            words[:2] = ["sort" if self.k == x.shape[-1] else f"top {self.k}"]
        details = [x.offset and f"+{x.offset}", self.slots and f"into {self.slots}", self.keys]
        return " ".join(word for word in [*words, *details, self.reproducible and "reproducible"] if word)
