# RUN: %python %s
"""Each limit of docs/limits.md is refused just past it and far past it, within caps on the tool."""

import resource
import subprocess

CAPS = {resource.RLIMIT_CPU: 20, resource.RLIMIT_AS: 2 << 30}
HUGE = 1 << 40
WORKGROUP = "#gpu.address_space<workgroup>"


def kernel(body="", parameters="%m: memref<?xf32>", threads=1024, buffers="", before=""):
    size = f"attributes {{known_block_size = array<i32: {threads}, 1, 1>}}" if threads else ""
    return f"""gpu.module @m {{
      {before}
      gpu.func @k({parameters}) {buffers} kernel {size} {{
        %c0 = arith.constant 0 : index
        {body}
        gpu.return
      }}
    }}"""


def unused_tile(shape, threads=1024):
    """LLVM drops it, which keeps the largest legal one cheap."""
    return kernel(f"%t = arith.constant dense<1> : tensor<{shape}xi32>", threads=threads)


def copied_tile(length):
    types = f"tensor<{length}xf32>, memref<?xf32>"
    return kernel(f"%t = tile.load %m[%c0] : {types}\ntile.store %t, %m[%c0] : {types}")


def stated_share(length):
    """A stated layout keeps a tile from running in pieces."""
    return kernel(f"%t = arith.constant dense<1> : tensor<{length}xi32, #tile.layout<[r{length}:1]>>")


def sort(length):
    tile = f"tensor<{length}xf32>"
    body = f"""%t = tile.load %m[%c0] : {tile}, memref<?xf32>
        %r, %at = tile.top_k min %t axis(0) nan(ignore) : {tile} -> {tile}, tensor<{length}xi32>
        tile.store %r, %m[%c0] : {tile}, memref<?xf32>"""
    return kernel(body)


def softmax(length):
    """It is in place, so a tile that runs in pieces waits in private memory."""
    tile = f"tensor<{length}xf32>"
    body = f"""%t = tile.load %m[%c0] : {tile}, memref<?xf32>
        %e = math.exp %t : {tile}
        %top = tile.reduce max %e axis(0) nan(propagate) : {tile} -> tensor<f32>
        %sum = tile.reduce add %e axis(0) init(%top) : {tile} -> tensor<f32>
        %sums = tile.broadcast %sum axis(0) : tensor<f32> -> {tile}
        %r = arith.divf %e, %sums : {tile}
        tile.store %r, %m[%c0] : {tile}, memref<?xf32>"""
    return kernel(body, threads=32)


def many_sines(count, type):
    """One would compile in a second or two."""
    dialect = "tile" if type.startswith("tensor") else "vector"
    types = f"{type}, memref<?xf32>" if dialect == "tile" else f"memref<?xf32>, {type}"
    sines = "\n".join(f"%x{n + 1} = math.sin %x{n} : {type}" for n in range(count))
    body = f"%x0 = {dialect}.load %m[%c0] : {types}\n{sines}\n{dialect}.store %x{count}, %m[%c0] : {types}"
    return kernel(body, threads=64)


def vector(length, op="arith.addf %v, %v"):
    return kernel(f"%v = arith.constant dense<1.0> : vector<{length}xf32>\n%w = {op} : vector<{length}xf32>")


def workgroup_buffer(size, body=""):
    return kernel(body, "%x: f32", buffers=f"workgroup(%b: memref<{size}xi8, {WORKGROUP}>)")


def workgroup_global(size):
    buffer = f"memref<{size}xi8, {WORKGROUP}>"
    return kernel(f"%b = memref.get_global @b : {buffer}", before=f'memref.global "private" @b : {buffer}')


def table(size):
    return kernel(before=f"memref.global @table : memref<{size}xi8> = dense<1>")


def private_buffer(size):
    buffer = f"memref<{size}xi8>"
    body = f"""%b = memref.alloca() : {buffer}
        memref.store %x, %b[%i] : {buffer}
        %y = memref.load %b[%j] : {buffer}
        memref.store %y, %m[] : memref<i8>"""
    return kernel(body, "%x: i8, %i: index, %j: index, %m: memref<i8>", threads=64)


def words(count):
    return kernel(parameters=", ".join(f"%x{n}: i32" for n in range(count)))


def doubling_calls(depth):
    """Each function calls the one before twice, and the first has a tile."""
    functions = ["func.func private @f0() { %t = tile.iota axis(0) : tensor<8xi32> return }"]
    functions += [f"func.func private @f{n + 1}() {{ {f'call @f{n}() : () -> () ' * 2} return }}" for n in range(depth)]
    return kernel(f"func.call @f{depth}() : () -> ()", before="\n".join(functions))


def doubling_reductions(depth):
    """The same, but the first has an upstream reduction, which only some threads reach."""
    reduction = "%v = arith.constant 1 : i32 %r = gpu.subgroup_reduce add %v : (i32) -> i32"
    condition = "%i = gpu.thread_id x %some = arith.cmpi eq, %i, %c0 : index"
    call = f"func.call @f{depth}() : () -> ()"
    source = doubling_calls(depth).replace("%t = tile.iota axis(0) : tensor<8xi32>", reduction)
    return source.replace(call, f"{condition} scf.if %some {{ {call} }}")


def apply_caps():
    for name, cap in CAPS.items():
        resource.setrlimit(name, (cap, cap))


def check(command, source, message=None):
    done = subprocess.run([*command, "-"], input=source, capture_output=True, text=True, preexec_fn=apply_caps)
    context = (command, source[:400], done.returncode, done.stderr[:400])
    assert done.returncode == (1 if message else 0), context
    if message:
        first = done.stderr.splitlines()[0]
        assert first.startswith("<stdin>:") and message in first and not done.stdout, (message, *context)


def limit(chip, write, legal, illegal, message):
    command = ["tile-compile", f"--target={chip}"]
    for size in legal:
        check(command, write(size))
    for size in illegal:
        check(command, write(size), message)


limit("sm_90", unused_tile, ["2x2x2x2x2x2"], ["2x2x2x2x2x2x2"], "the limit is 6")
limit("sm_90", unused_tile, ["1024x1024"], ["1024x1025", f"{1 << 20}x{1 << 20}"], "limit of 1048576")
limit("gfx942", copied_tile, [], [(1 << 20) + 1, HUGE], "limit of 1048576")
limit("sm_90", stated_share, [4096], [4097, 1 << 15], "limit is 4096")
for chip in ("sm_90", "gfx942"):
    limit(chip, softmax, [32 * 257, 32 * 4096 + 1, 1 << 19], [(1 << 19) + 1, 1 << 20], "the limit is 65536")
    limit(chip, lambda count: many_sines(count, "tensor<8192xf32>"), [], [2000, 20000], "too long to compile")
    limit(chip, lambda length: vector(length, "math.sin %v"), [16], [2048, 4096], "shorter vectors")
limit("sm_90", lambda count: many_sines(count, "tensor<8192xf32>"), [8], [], "")
limit("gfx942", lambda count: many_sines(count, "vector<64xf32>"), [], [42, 20000], "too long to compile")
check(["tile-opt", "--tile-infer-layouts=chip=gfx942"], softmax(32 * 512), "too long to compile")
limit("sm_90", sort, [1 << 13], [1 << 18, 1 << 20], "too long to compile")
limit("sm_90", vector, [4096], [4097, HUGE, "65536x65536"], "4096")
limit("sm_90", lambda length: vector(length, "math.exp %v"), [], [4097, HUGE], "4096")
limit("sm_90", lambda length: vector(length, "tile.group_reduce add %v over(warp)"), [], [4097, HUGE], "4096")
limit("sm_90", lambda threads: kernel(threads=threads), [1024], [1025, 1 << 30], "1024")
limit("sm_90", doubling_calls, [8], [20, 60], "the limit is 100000")
limit("sm_90", doubling_reductions, [4], [16, 60], "more than 100000 ops")
limit("sm_75", words, [1024], [1025], "allows 4096")
limit("sm_90", words, [], [8192], "allows 32764")
limit("sm_90", private_buffer, [500 << 10], [(512 << 10) + 1, HUGE], "524288")
limit("gfx942", private_buffer, [127 << 10], [128 << 10], "stack frame size")
limit("gfx942", private_buffer, [], [1 << 32, HUGE], "524288")
limit("sm_90", table, [1 << 16], [(16 << 20) + 1, HUGE], "limit of 16 MiB")
for chip, size in {"sm_75": 64 << 10, "sm_90": 227 << 10, "gfx942": 64 << 10, "gfx950": 160 << 10}.items():
    limit(chip, workgroup_buffer, [size], [size + 1, HUGE], f"{chip} has {size}")
limit("sm_90", workgroup_global, [227 << 10], [HUGE], "sm_90 has 232448")
block_sum = "%s = tile.group_reduce add %x over(block) : f32"


def buffer_beside_scratch(size):
    load = f"memref.load %b[%c0] : memref<{size}xi8, {WORKGROUP}>"
    return workgroup_buffer(size, f"%before = {load}\n{block_sum}\n%after = {load}")


limit("sm_90", buffer_beside_scratch, [226 << 10], [227 << 10], "bytes of scratch")

for flags, message in {
    "--block=1025": "between 1 and 1024",
    "--block=1024,1024": "at most 1024 threads",
    "--grid=2147483648": "between 1 and 2147483647",
    "--grid=2147483647,65536": "between 1 and 65535",
}.items():
    check(["tile-run", "--device=cpu", flags], kernel(parameters="", threads=None), message)
