# RUN: %python %s
"""The storage that `tile.privatize` takes for each size."""

import re

import tools

TARGETS = '[#nvvm.target<chip = "sm_80">, #nvvm.target<chip = "sm_86">]'


def plan(bins, threads=1024, tile=8192, element="i32", promise="", keys="?", budget="", grid="", chip="sm_90"):
    """The remark for a loop that adds 1 at each key."""
    out, picks, ones = f"memref<{bins}x{element}>", f"tensor<{tile}xi32>", f"tensor<{tile}x{element}>"
    source = f"""
    gpu.module @m {TARGETS if chip == "sm_80" else ""} {{
      gpu.func @k(%keys: memref<{keys}xi32>, %out: {out} {{{promise}}}) kernel
          attributes {{known_block_size = array<i32: {threads}, 1, 1>{grid}}} {{
        %c0 = arith.constant 0 : index
        %step = arith.constant {tile} : index
        %ones = arith.constant dense<{"1" if element[0] == "i" else "1.0"}> : {ones}
        %length = memref.dim %keys, %c0 : memref<{keys}xi32>
        tile.privatize %out {budget} : {out} {{
          scf.for %first = %c0 to %length step %step {{
            %at = tile.load %keys[%first] : {picks}, memref<{keys}xi32>
            tile.atomic_rmw add %ones, %out[%at : {picks}] order(relaxed) : {ones}, {out}
          }}
        }}
        gpu.return
      }}
    }}"""
    passes = (f"--tile-{name}=chip={chip}" for name in ("infer-layouts", "distribute", "privatize"))
    done = tools.call("tile-opt", *passes, source=source)
    assert done.returncode == 0, done.stderr
    streams = " streaming" if "nontemporal" in done.stdout else ""
    return re.search("privatized by (.*)", done.stderr)[1] + streams


COPY, CACHE = r"a private copy of {} elements in \d+ bytes", r"a cache of \d+ hot keys in \d+ bytes.*"
EITHER = f"{COPY}.* if the memref fits it, and else by {CACHE}"
ONE_BLOCK = ", known_grid_size = array<i32: 1, 1, 1>"

for options, wanted in (
    ({"bins": 50257}, COPY.format(50257)),
    ({"bins": "?", "promise": "tile.sizes = [#tile.range<0 to 50257>]"}, COPY.format(50257) + ".* replicas.*"),
    ({"bins": 65536}, COPY.format(r"5\d{4}") + f", and {CACHE}"),
    ({"bins": 1 << 20}, f"{CACHE} streaming"),
    ({"bins": 16, "element": "f32"}, COPY.format(16) + " with up to 128 replicas in 8192 bytes in all"),
    # A short loop repays few replicas. With eight, halves of an i64 need no merging.
    ({"bins": 6, "element": "i64", "keys": 1024, "tile": 1024}, COPY.format(6) + " with up to 8 replicas .* in all"),
    ({"bins": 12, "element": "i64", "keys": 1024, "tile": 1024}, COPY.format(12) + ".* merging runs of equal keys"),
    # A size that is not known takes what costs a multiprocessor nothing.
    ({"bins": "?", "budget": "budget(4096)"}, EITHER.format(1024)),
    ({"bins": "?"}, EITHER.format(r"5\d{4}")),
    ({"bins": "?", "threads": 256, "tile": 1024}, EITHER.format(r"\d{4}")),
    # These leave a large copy no room, or too little to do.
    ({"bins": 50257, "budget": "budget(49152)"}, CACHE),
    ({"bins": 50257, "threads": 128, "tile": 128}, CACHE),
    ({"bins": 50257, "keys": 1024, "tile": 1024}, CACHE),
    ({"bins": 50257, "keys": 8192, "grid": ONE_BLOCK}, "merging runs of equal keys"),
    ({"bins": 40000, "chip": "sm_80"}, COPY.format(r"2\d{4}") + f", and {CACHE}"),
):
    found = plan(**options)
    assert re.fullmatch(wanted, found), f"{options} gives: {found}"
