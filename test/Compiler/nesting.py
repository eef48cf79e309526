# REQUIRES: build-tree
# RUN: %python %s %{build}/lib/TilePlugin.so
"""Input that nests past the limit is refused with a located error, as text, as bytecode and in memory."""

import json
import re
import resource
import subprocess
import sys
from pathlib import Path

LIMIT = 512
TOOLS = (("tile-opt",), ("tile-compile", "--target=sm_90"), ("tile-run", "--device=cpu", "--arg=1"))


def kernel(body="", before=""):
    return f"{before}\ngpu.module @m {{ gpu.func @k(%p: i1) kernel {{\n{body}\ngpu.return }} }}"


def holding(attribute, before=""):
    return kernel(f"gpu.barrier {{test.deep = {attribute}}}", before)


def regions(depth):
    return kernel("scf.if %p {\n" * depth + "gpu.barrier\n" + "}\n" * depth)


def aliases(depth):
    chain = "".join(f"!t{n + 1} = tuple<!t{n}>\n" for n in range(depth))
    return holding(f"!t{depth}", "!t0 = i32\n" + chain)


SHAPES = {
    "regions": regions,
    "aliases": aliases,
    "attributes": lambda depth: holding("[" * depth + "]" * depth),
    "types": lambda depth: holding("tuple<" * depth + ">" * depth),
    "locations": lambda depth: kernel("gpu.barrier loc(" + '"a"(' * depth + "unknown" + ")" * depth + ")"),
    "expressions": lambda depth: holding("affine_map<(d0)[s0] -> (d0" + " floordiv s0" * depth + ")>"),
}


def run(command, source, stack=8 << 20):
    def cap():
        resource.setrlimit(resource.RLIMIT_CPU, (20, 20))
        resource.setrlimit(resource.RLIMIT_STACK, (stack, stack))

    return subprocess.run(command, input=source, capture_output=True, preexec_fn=cap)


def expect_refusal(command, source, name, **more):
    done = run([*command, "-"], source, **more)
    first = done.stderr[:300].decode(errors="replace")
    assert done.returncode == 1 and not done.stdout, (name, command, done.returncode, first)
    assert re.match(rf"<stdin>:\d+:\d+: error: .*nested too deeply; the limit is {LIMIT}", first), (name, first)


def upstream(*flags):
    return ["mlir-opt", "--mlir-disable-threading", "--mlir-very-unsafe-disable-verifier-on-parsing", *flags]


for turn, (name, write) in enumerate(SHAPES.items()):
    tool = TOOLS[turn % len(TOOLS)]
    for command in TOOLS[1:] if name == "regions" else [tool]:
        done = run([*command, "-"], write(LIMIT - 8).encode())
        assert done.returncode == 0, (name, command, done.stderr[:300])
    expect_refusal(tool, write(LIMIT + 1).encode(), name)
    for command in TOOLS:
        expect_refusal(command, write(20000).encode(), name)
    bytecode = run(upstream("--emit-bytecode"), write(2000).encode(), stack=1 << 28)
    assert bytecode.returncode == 0, (name, bytecode.stderr[:300])
    expect_refusal(tool, bytecode.stdout, name)

counters, bounds = ", ".join(f"%i{n}" for n in range(LIMIT + 1)), ", ".join(["2"] * (LIMIT + 1))
expect_refusal(TOOLS[1], kernel(f"scf.forall ({counters}) in ({bounds}) {{ gpu.barrier }}").encode(), "dimensions")

# Here MLIR has built the IR before any code of ours sees it.
if Path(sys.argv[1]).exists():
    pipeline = "--pass-pipeline=builtin.module(tile-to-nvvm{chip=sm_90})"
    command = upstream(f"--load-dialect-plugin={sys.argv[1]}", f"--load-pass-plugin={sys.argv[1]}", pipeline)
    expect_refusal(command, regions(1000).encode(), "in memory")

# The language server has no limit, but the stack for such a file.
document = {"uri": "test:///deep.mlir", "languageId": "mlir", "version": 1, "text": holding("[" * 50000 + "1 1")}
messages = [
    {"id": 0, "method": "initialize", "params": {"rootPath": "", "capabilities": {}}},
    {"method": "textDocument/didOpen", "params": {"textDocument": document}},
    {"id": 1, "method": "shutdown"},
    {"method": "exit"},
]
session = "".join(json.dumps({"jsonrpc": "2.0"} | message) + "\n// -----\n" for message in messages)
done = run(["tile-lsp-server", "--lit-test"], session.encode())
assert done.returncode == 0 and b"Parse Error" in done.stdout, (done.returncode, done.stdout[-500:])
