# RUN: %python %s | diff %{root}/docs/support.md -
"""Prints docs/support.md from the instructions that the compiler chooses."""

import itertools
import re
from collections import defaultdict
from dataclasses import replace

import assembly
import probes
from elements import BF16, ELEMENTS, F16, F32, FLOATS, I32, I64
from memory_model import AMD_LDS_UPDATE, AMD_UPDATE
from operations import ATOMIC_UPDATES, SCOPES, Operation
from probes import Atomic, Collective

import tools

CHIPS = tools.DISTINCT_CHIPS
UPDATE = rf"\b(atom|red)\.|{AMD_UPDATE}|{AMD_LDS_UPDATE}"
SWAP = r"\.cas\.|cmpswap|ds_cmpst"
# PTX instructions that ptxas 13.0 builds from a compare-and-swap loop, as the SASS for each chip here shows.
PTXAS_LOOP = r"\.add\.noftz\.b?f16\s|\.cas\.b16|\.shared\.(add\.(noftz|f\d\d)|(add|min|max|and|or|xor)\.[bsu]64)"
ADD = Operation("add")

INTRODUCTION = """\
# What each chip supports

A test regenerates this page from the compiler's output, and fails if it differs. To write it again:

```sh
PATH=build/bin:$PATH PYTHONPATH=test/support .venv/bin/python test/Matrix/support_table.py > docs/support.md
```

An op that compiles means the same on every chip, so the tables tell only its cost. Atomics are shown relaxed, at device
scope, with the result used. [Chips and drivers](chips.md) says which column each of the other chips follows.

| Entry | Meaning |
| --- | --- |
| native | an instruction of the chip does it |
| loop | built from a compare-and-swap loop, by `tile`, or by ptxas from one PTX instruction |
| guarded | native, with a loop for the operands or addresses that the instruction would get wrong |
| refused | a located error |"""


def is_loop(update):
    return update.matches(PTXAS_LOOP) or (update.matches(SWAP) and update in update.followers())


def classify_atomic(probe, code):
    updates = [each for each in code if each.matches(UPDATE)]
    loops = [each for each in updates if is_loop(each)]
    return "native" if not loops else "loop" if len(loops) == len(updates) else "guarded"


def count_atomics(probe, code):
    updates = [each for each in code if each.matches(UPDATE)]
    verdict = classify_atomic(probe, code)
    return f"{len(updates)} native" if verdict == "native" else verdict


def classify_collective(probe, code):
    for name, pattern in (("native", r"\b(redux|match)\."), ("shuffles", r"shfl|bpermute"), ("DPP", r"_dpp")):
        if any(each.matches(pattern) for each in code):
            return name
    return "loop" if any(each in each.followers() for each in code) else "ballots"


def refused(probe, chip):
    done = tools.call("tile-compile", "-", f"--target={chip}", source=probes.module([probe]))
    assert done.returncode in (0, 1), done.stderr
    return done.returncode == 1


def label(probe):
    if probe.op != "rmw":
        return f"`atomic_{probe.op}`"
    return f"`{probe.operation.kind} {probe.operation.policy}`".replace(" `", "`")


def entries(rows, classify):
    """For each of the probes in `rows`, its entry on each chip."""
    columns = []
    for chip in CHIPS:
        kernels = assembly.functions(tools.compile_source(probes.module(rows), chip), chip)
        columns.append([classify(probe, kernels[f"k{number}"]) for number, probe in enumerate(rows)])
    return list(zip(*columns, strict=True))


def table(headings, rows):
    """`rows` are (op, type, entries). Types, and then ops, that have the same entries share a line."""
    types, ops = defaultdict(list), defaultdict(list)
    for op, type, cells in rows:
        types[op, cells].append(type)
    for (op, cells), names in types.items():
        ops[", ".join(names), cells].append(op)
    lines = [[*headings, *CHIPS], ["---"] * (2 + len(CHIPS))]
    lines += [[", ".join(names), type, *cells] for (type, cells), names in ops.items()]
    return "\n".join(f"| {' | '.join(line)} |" for line in lines)


def atomic_rows(rows, classify=classify_atomic):
    return [
        (label(probe), f"`{probe.element.vector(probe.width)}`" if probe.width else str(probe.element), cells)
        for probe, cells in zip(rows, entries(rows, classify), strict=True)
    ]


def sections():
    scalars = [Atomic("rmw", element, operation, promises="in_bounds") for operation, element in ATOMIC_UPDATES]
    scalars.sort(key=lambda probe: probe.element.is_float)
    scalars += [Atomic(op, element, promises="in_bounds") for op in ("cas", "load", "store") for element in ELEMENTS]
    plain = atomic_rows(scalars)
    integer_only = itertools.product(("umin", "umax", "and", "or", "xor", "inc", "dec"), FLOATS)
    meaningless = [Atomic("rmw", element, Operation(kind)) for kind, element in integer_only]
    refusals = [(label(p), str(p.element), ("refused",) * len(CHIPS)) for p in meaningless if refused(p, CHIPS[0])]
    note = "A guarded f16 or bf16 add is [the packed instruction](tiles.md#scattered-updates), where that can be used."
    yield "Global memory", note, table(("Op", "Type"), plain + refusals)

    def promised(probe, more=""):
        flush = probe.element.is_float and probe.operation.kind in ("add", "sub")
        return replace(probe, promises=f"in_bounds coarse_grained {'denormal(flush)' * flush} {more}")

    updates = [promised(probe) for probe in scalars if probe.op == "rmw"]
    note = "The rows that `coarse_grained` and `denormal(flush)` change."
    yield (
        "Global memory, with promises",
        note,
        table(("Op", "Type"), [r for r in atomic_rows(updates) if r not in plain]),
    )

    operations = (ADD, Operation("max", "ignore"), Operation("max", "propagate"))
    wide = [Atomic("rmw", e, operation, 16 // e.size) for operation in operations for e in (F16, BF16, F32)]
    note = "16 bytes with `align(16)` and both promises, and the number of atomic instructions that they take."
    rows = atomic_rows([promised(probe, "align(16)") for probe in wide], count_atomics)
    yield "Vectors in global memory", note, table(("Op", "Type"), rows)

    yield "Workgroup memory", "", table(("Op", "Type"), atomic_rows([replace(p, space="workgroup") for p in scalars]))

    rows = []
    for scope in SCOPES:
        probe = Atomic("rmw", I32, ADD, order="acq_rel", scope=scope)
        rows.append(("`add`", f"`{scope}`", tuple("refused" if refused(probe, chip) else "native" for chip in CHIPS)))
    yield "Scopes", "", table(("Op", "Scope"), rows)

    ops = [("group_reduce add %v over(warp)", element) for element in (I32, I64, F16, F32)]
    ops += [("group_reduce max %v over(warp)", I32), ("group_reduce max %v over(warp) nan(propagate)", F32)]
    ops += [("group_scan add %v over(warp)", I32), ("match any %v", I32), ("match any %v", I64)]
    warp = [Collective(f"tile.{op} : {element}", element, result=I64 if "match" in op else None) for op, element in ops]
    names = [(f"`{re.sub(r' %v| over.warp.', '', op)}`", str(element)) for op, element in ops]
    rows = [(*name, cells) for name, cells in zip(names, entries(warp, classify_collective), strict=True)]
    yield "Across a warp", "What carries the values between lanes.", table(("Op", "Type"), rows)


print(INTRODUCTION)
for title, note, text in sections():
    print("", f"## {title}", "", *([note, ""] if note else []), text, sep="\n")
