# RUN: %python %s
"""The combinations that have no meaning are refused, with an error at the op that says why."""

import itertools
import re
import sys

import probes
from checks import Mismatch, require
from draws import Draw, argument_parser
from elements import ELEMENTS, F32, FLOATS, I1, I32, INTEGERS
from operations import ATOMIC_UPDATES, LOAD_ORDERS, ORDERS, POLICIES, STORE_ORDERS, Operation
from probes import Atomic, Collective

import tools

ADD = Operation("add")


def group(op, operation, element, clauses="over(block)"):
    return Collective(f"tile.group_{op} {operation.kind} %v {clauses} {operation.policy} : {element}", element)


def families():
    """Lists of refusals that have one cause. Each is a probe, the chips that refuse it, and words of the message."""
    every, group_ops = tools.CHIPS, ("reduce", "scan")
    for chip in (chip for chip in every if not tools.has_clusters(chip)):
        clustered = [Atomic("rmw", element, operation, scope="cluster") for operation, element in ATOMIC_UPDATES]
        yield [(probe, [chip], chip) for probe in clustered]
    for op, order in (("cas", "acq_rel"), ("load", "relaxed"), ("store", "release"), ("fence", "seq_cst")):
        lacking = [chip for chip in every if not tools.has_clusters(chip)]
        yield [(Atomic(op, I32, order=order, scope="cluster"), [chip], chip) for chip in lacking]
    for op, legal in (("load", LOAD_ORDERS), ("store", STORE_ORDERS), ("fence", ORDERS[1:])):
        for order in (order for order in ORDERS if order not in legal):
            yield [(Atomic(op, element, order=order), every, order) for element in ELEMENTS]
    coarse = {"scope": "system", "promises": "coarse_grained"}
    yield [
        (Atomic("rmw", element, operation, **coarse), every, "coarse_grained") for operation, element in ATOMIC_UPDATES
    ]
    yield [(Atomic("rmw", F32, ADD, scope="planet"), every, "planet|block")]

    def both_levels(operations, elements, cause):
        pairs = list(itertools.product(operations, elements))
        yield [(Atomic("rmw", element, operation), every, cause) for operation, element in pairs]
        yield [
            (group(op, *pair), every, cause) for pair in pairs for op in group_ops if pair[0].kind not in ("inc", "dec")
        ]

    yield from both_levels([Operation("min"), Operation("max")], FLOATS, "nan")
    yield from both_levels(
        [Operation(kind, nan) for kind in ("min", "max", "add") for nan in POLICIES], INTEGERS, "nan"
    )
    yield from both_levels(
        [Operation(kind) for kind in ("umin", "umax", "and", "or", "xor", "inc", "dec")], FLOATS, "integer"
    )
    yield [(Atomic("rmw", element, Operation("add", nan)), every, "nan") for element in FLOATS for nan in POLICIES]
    yield [(Atomic("rmw", F32, Operation(kind)), every, kind) for kind in ("abssum", "absmax")]
    yield [(group(op, Operation(kind), I32), every, kind) for op in group_ops for kind in ("sub", "xchg", "inc", "dec")]
    yield [(group(op, Operation(kind), I1), every, "i1") for op in group_ops for kind in ("add", "mul")]
    yield [(Atomic("rmw", I1, Operation(kind)), every, "i1") for kind in ("add", "max", "umin", "inc")]

    for lanes in (32, 64):
        chips = [chip for chip in every if tools.warp_size(chip) == lanes]
        splits = [f"over(warp) size({size}) stride({lanes // size + 1})" for size in (1, 3, lanes)]
        yield [(group(op, ADD, I32, split), chips, "warp|lanes") for op in group_ops for split in splits]
    for width, chips in ((3, every), (128, every), (64, tools.NVIDIA_CHIPS)):
        yield [(Collective(f"tile.shuffle xor %v, %offset width({width}) : i32", I32), chips, "width")]


def check(probe, chip, cause):
    source = probes.module([probe])
    line, message = tools.refusal(source, chip)
    require("tile." in source.splitlines()[line - 1], f"the error is at line {line}, not at the op: {message}")
    require(re.search(cause, message, re.I), f"the error does not mention {cause}: {message}")


def main():
    options = argument_parser(__doc__).parse_args()
    ran = failed = 0
    for seed in range(options.seed, options.seed + options.rounds):
        draw = Draw(seed)
        for family in families():
            for probe, chips, cause in family if options.full else [draw.pick(family)]:
                chip = draw.pick(chips)
                if not re.search(options.only, str(probe)) or chip not in (options.target or [chip]):
                    continue
                ran += 1
                try:
                    check(probe, chip, cause)
                except Mismatch as error:
                    failed += 1
                    print(f"FAIL {probe}, for {chip}\n  {error}\n{probes.module([probe])}")
    print(f"{ran} refusals, {failed} failures")
    sys.exit(1 if failed or not ran else 0)


main()
