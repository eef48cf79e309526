# RUN: %python %s
"""Every op, kind, type, width, order, scope and space compiles for every chip, with its order and scope in the code."""

import itertools
import re
import sys
import tempfile
from pathlib import Path

import assembly
import probes
from checks import Mismatch, require
from draws import Draw, argument_parser
from elements import ELEMENTS, I1, I32, I64
from kernel import clauses
from memory_model import check_order
from operations import ATOMIC_UPDATES, FENCE_ORDERS, LOAD_ORDERS, ORDERS, REDUCTIONS, SCOPES, STORE_ORDERS
from probes import Atomic, Collective

import tools

WIDTHS = (None, 2, 3, 4, 8)
KERNELS_IN_A_MODULE = 250
SWITCH = (False, True)
# These chips get every row. Each of the others gets a share, chosen by the seed.
LEADING_CHIPS = ("sm_80", "sm_90", "gfx90a", "gfx942", "gfx1100", "gfx1201")


class Sampler(Draw):
    def __init__(self, chip, seed, full):
        super().__init__(chip, seed)
        self.chip, self.full = chip, full
        self.scopes = [scope for scope in SCOPES if scope != "cluster" or tools.has_clusters(chip)]
        self.turn = seed + tools.CHIPS.index(chip)

    def sample(self, rows, parts, main, **minor):
        """Rows with values of the `main` and `minor` factors. In full, every combination of the main ones."""
        if self.full:
            products = [dict(zip(main, values, strict=True)) for values in itertools.product(*main.values())]
            for (row, chosen), more in self.covering(itertools.product(rows, products), **minor):
                yield row, chosen | more
        else:
            parts *= 1 if self.chip in LEADING_CHIPS else 16 if self.chip in tools.TWINS else 4
            yield from self.covering(Draw(len(rows)).shuffled(rows)[self.turn % parts :: parts], **main, **minor)


def atomic(op, element, operation, promises, **form):
    width, pointer = form["width"] or 1, form["space"] not in ("global", "workgroup")
    words = [
        "aligned" in promises and f"align({max(16, element.size << (width - 1).bit_length())})",
        "aligned" in promises and not pointer and "in_bounds",
        "fast" in promises and element.is_float and operation and operation.kind == "add" and "denormal(flush)",
        "fast" in promises and form["scope"] != "system" and "coarse_grained",
    ]
    return Atomic(op, element, operation, promises=clauses(*words), **form)


def atomics(draw):
    main = {"width": (None, *WIDTHS) if not draw.full else WIDTHS, "scope": draw.scopes, "space": probes.SPACES}
    minor = {"used": SWITCH, "masked": SWITCH, "after_store": SWITCH, "promises": ("", "aligned", "aligned fast")}
    for (operation, element), form in draw.sample(ATOMIC_UPDATES, 1, main | {"order": ORDERS}, **minor):
        yield atomic("rmw", element, operation, **form)
    for op, orders in (("cas", ORDERS), ("load", LOAD_ORDERS), ("store", STORE_ORDERS)):
        for element, form in draw.sample(ELEMENTS, 1, main | {"order": orders}, **minor):
            yield atomic(op, element, None, **form)
    for order, scope, after_store in itertools.product(FENCE_ORDERS, draw.scopes, SWITCH):
        yield Atomic("fence", I32, order=order, scope=scope, after_store=after_store)


def side_paths(draw):
    """Where other compilers lost an order: unused results, packed and vector forms, and the first try of a loop."""
    rows = [row for row in ATOMIC_UPDATES if row[1].size < 8 and row[0].kind in ("add", "max")]
    main = {"width": (None, 2, 8), "order": ORDERS[1:], "scope": ("device", "system")}
    for (operation, element), form in draw.sample(
        rows, 1, main, promises=("aligned", "aligned fast"), after_store=SWITCH
    ):
        yield atomic("rmw", element, operation, space="global", used=False, **form)


def collectives(draw):
    main = {"width": WIDTHS[:4], "over": ("warp", "block"), "op": ("reduce", "scan")}
    for (operation, element), form in draw.sample(
        REDUCTIONS, 3, main, threads=(None, 48, 256), split=("", "", "size(4)", "size(3) stride(5)")
    ):
        words = clauses(f"over({form['over']})", form["split"], operation.policy)
        op = f"tile.group_{form['op']} {operation.kind} %v {words} : {element.vector(form['width'])}"
        yield Collective(op, element, form["width"], form["threads"])
    main = {"mask": ("", "mask(%lanes)"), "threads": (None, 48, 256)}
    ops = [f"shuffle {mode} %v, %offset" for mode in ("xor", "up", "down", "idx")] + ["match any %v", "match all %v"]
    for (op, element), form in draw.sample(list(itertools.product(ops, ELEMENTS)), 4, main, width=(None, None, 3)):
        text = f"tile.{op} {form['mask']} : {element.vector(form['width'])}"
        yield Collective(text, element, form["width"], form["threads"], I64 if "match" in op else None)
    votes = [(f"vote {kind} %v", I1) for kind in ("any", "all", "uniform")] + [("ballot %v", I64), ("elect", I1)]
    votes += [("sync_count %v", I32), ("sync_vote any %v", I1), ("sync_vote all %v", I1), ("active_mask", I64)]
    for (op, result), form in draw.sample(votes, 1, main):
        mask = "" if op.startswith(("sync", "active")) else form["mask"]
        yield Collective(f"tile.{op} {mask}", I1, None, form["threads"], result)


def assemble(batch, chip):
    with tempfile.TemporaryDirectory() as folder:
        binary = Path(folder, "probes.bin")
        tools.compile_source(probes.module(batch), chip, "--emit=bin", "-o", str(binary))
        image = binary.read_bytes()
    require(image.startswith(b"\x7fELF"), "the binary is no ELF file")
    require(f"k{len(batch) - 1}\0".encode() in image, "the binary lacks the last kernel")
    return []


def read_text(batch, chip):
    text = tools.compile_source(probes.module(batch), chip)
    require(".extern" not in text, "the code has an unresolved external")
    kernels, found = assembly.functions(text, chip), []
    for number, probe in enumerate(batch):
        try:
            require(f"k{number}" in kernels, "the kernel is missing")
            if isinstance(probe, Atomic):
                check_order(probe, chip, kernels[f"k{number}"])
        except Mismatch as error:
            found.append(([probe], error))
    return found


def failures(examine, batch, chip):
    try:
        return examine(batch, chip)
    except Mismatch as error:
        halves = [batch[: len(batch) // 2], batch[len(batch) // 2 :]] if len(batch) > 1 else []
        return [failure for half in halves for failure in failures(examine, half, chip)] or [(batch, error)]


def main():
    parser = argument_parser(__doc__)
    parser.add_argument("--assemble", choices=("nvidia", "amd"), help="make binaries instead of reading the text")
    options = parser.parse_args()
    chips = {None: tools.CHIPS, "nvidia": tools.NVIDIA_CHIPS, "amd": tools.AMD_CHIPS}[options.assemble]
    ran = failed = 0
    for chip, seed in itertools.product(options.target or chips, range(options.seed, options.seed + options.rounds)):
        draw = Sampler(chip, seed, options.full)
        chosen = [
            each
            for make in (atomics, side_paths, collectives)
            for each in make(draw)
            if re.search(options.only, str(each))
        ]
        ran += len(chosen)
        for start in range(0, len(chosen), KERNELS_IN_A_MODULE):
            batch = chosen[start : start + KERNELS_IN_A_MODULE]
            for culprits, error in failures(assemble if options.assemble else read_text, batch, chip):
                failed += 1
                print(
                    f"FAIL {culprits[0]}, for {chip} with seed {seed}\n  {error}\n{probes.module(culprits)}", flush=True
                )
    print(f"{ran} kernels, {failed} failures")
    sys.exit(1 if failed or not ran else 0)


main()
