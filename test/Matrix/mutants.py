# RUN: %python %s
"""Damaged kernels compile or get a located error. They never crash the compiler or leave it hanging."""

import re
import sys
import tempfile
from collections import Counter
from pathlib import Path

from checks import Mismatch, require
from draws import Draw, argument_parser
from kernel import module
from mixed_programs import mixed_program
from tiles import launches

import tools

MUTANTS_OF_EACH = 16
TYPES = "i1 i4 i8 i16 i24 i32 i64 i128 si32 ui8 index f16 bf16 tf32 f32 f64 f80 f128 f8E4M3FN complex<f32> !llvm.ptr"
# Any word of a family may replace another.
FAMILIES = [
    family.split()
    for family in (
        TYPES,
        "add sub mul min max umin umax and or xor xchg inc dec abssum absmax",
        "relaxed acquire release acq_rel seq_cst",
        "block cluster device system warp",
        "propagate ignore flush",
        "any all uniform up down idx xor",
        "group_reduce group_scan reduce scan arg_reduce",
        "tile.load tile.atomic_load memref.load",
        "tile.store tile.atomic_store memref.store",
        "tensor vector memref",
    )
]
NUMBERS = (0, 1, 2, 3, 31, 33, 64, 1024, 1025, -1, 2**31, 2**32, 2**63 - 1, -(2**63))
CLAUSES = (
    "in_bounds", "align(1)", "align(64)", "coarse_grained", "denormal(flush)", "nan(ignore)", "scope(cluster)",
    "observed", "exclusive", "reverse", "total", "size(3)", "stride(5)", "size(1024)", "width(64)", "if %true",
)  # fmt: skip
MEMORY = (
    "1",
    "3",
    "4",
    "5",
    "7",
    '"far"',
    "#gpu.address_space<private>",
    "strided<[?, ?], offset: ?>",
    "strided<[0, -1]>",
)
VALUE = r"%[\w.-]+"


def _replace_one(draw, source, pattern, replacement):
    """Prefers the lines of tile ops."""
    matches = list(re.finditer(pattern, source))
    ours = [each for each in matches if "tile." in source[source.rfind("\n", 0, each.start()) : each.end() + 8]]
    if not matches:
        return source
    match = draw.pick(ours if ours and draw.chance(0.8) else matches)
    return source[: match.start()] + replacement(match) + source[match.end() :]


def _word(word):
    return rf"(?:(?<![\w%])|(?<=[\d?]x)){re.escape(word)}\b"


def change_word(draw, source):
    family = draw.pick(FAMILIES)
    return _replace_one(draw, source, "|".join(map(_word, family)), lambda _: draw.pick(family))


def change_type_everywhere(draw, source):
    """A consistent change gets past the parser."""
    present = [each for each in TYPES.split() if re.search(_word(each), source)] or ["i32"]
    return re.sub(_word(draw.pick(present)), draw.pick(TYPES.split()), source)


def change_shape_everywhere(draw, source):
    kind, shape = draw.pick(re.findall(r"(tensor|vector|memref)<((?:[\d?]+x)*)", source) or [("", "")])
    extents = shape.split("x")[:-1] or ["1"]
    # What is large but within the limits takes long to compile.
    too_long = "4097" if kind == "vector" else str(2**21)
    extents[draw.between(0, len(extents) - 1)] = draw.pick(["0", "1", "3", "?", "[4]", "1x1", too_long, str(2**40)])
    return re.sub(rf"{kind}<{re.escape(shape)}(?![\d?])", f"{kind}<{'x'.join(extents)}x", source)


def change_memory_everywhere(draw, source):
    type = draw.pick(re.findall(r"memref<[^<>,]*>", source) or ["memref<i32>"])
    return source.replace(type, f"{type[:-1]}, {draw.pick(MEMORY)}>")


def change_number(draw, source):
    return _replace_one(draw, source, r"(?<=[( :rt])-?\d+(?=[),:>\] ])", lambda _: str(draw.pick(NUMBERS)))


def change_operand(draw, source):
    return _replace_one(
        draw,
        source,
        rf"{VALUE}(?=[,\]) ](?!=))",
        lambda match: draw.pick([*re.findall(VALUE, source[: match.end()])[-40:], "%tid"]),
    )


def add_clause(draw, source):
    return _replace_one(draw, source, r"(?<=\)) (?=:)|  (?=:)", lambda _: f" {draw.pick(CLAUSES)} ")


def drop_clause(draw, source):
    return _replace_one(draw, source, r" \w+\([^()]*\)| attributes \{.*?\}| kernel\b", lambda _: "")


def move_line(draw, source):
    lines = source.splitlines()
    line = lines.pop(draw.between(0, len(lines) - 1))
    for _ in range(draw.between(0, 2)):
        lines.insert(draw.between(0, len(lines)), line)
    return "\n".join(lines)


MUTATIONS = (
    change_word, change_type_everywhere, change_shape_everywhere, change_memory_everywhere, change_number,
    change_operand, add_clause, drop_clause, move_line,
)  # fmt: skip


def outcome(source, chip):
    done = tools.call("tile-compile", "-", f"--target={chip}", source=source)
    if done.returncode == 0:
        require(done.stdout, "nothing was written")
        return "compiled"
    is_located = re.search(r":\d+:\d+: error: (?!LLVM cannot)", done.stderr)
    require(done.returncode == 1 and is_located, f"exit status {done.returncode}: {done.stderr[:1500]}")
    require(not done.stdout, "output was written despite the error")
    return "refused"


def main():
    parser = argument_parser(__doc__)
    parser.add_argument("files", nargs="*", type=Path, help="kernels to damage, in place of random ones")
    options = parser.parse_args()
    outcomes = Counter()
    for seed in range(options.seed, options.seed + options.rounds):
        draw = Draw("mutants", seed)
        sources = [path.read_text() for path in options.files]
        for source in sources or [module([mixed_program(draw, each, length=1)]) for each in launches(draw, 4, grid=1)]:
            for number in range(MUTANTS_OF_EACH):
                chip, mutant = draw.pick(options.target or tools.CHIPS), source
                # The first is left whole, and must compile.
                while number and (mutant == source or draw.chance(0.2)):
                    mutant = draw.pick(MUTATIONS)(draw, mutant)
                try:
                    result = outcome(mutant, chip)
                    require(number or sources or result == "compiled", "a valid kernel was refused")
                except Mismatch as error:
                    result, path = "failed", Path(tempfile.mkdtemp(prefix="tile-failure-")) / "kernel.mlir"
                    path.write_text(mutant)
                    print(f"FAIL tile-compile {path} --target={chip}\n  {error}", flush=True)
                outcomes[result] += 1
    print(dict(outcomes))
    sys.exit(1 if outcomes["failed"] or not outcomes["refused"] else 0)


main()
