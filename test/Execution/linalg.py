# REQUIRES: build-tree
# RUN: %python %s
"""Random linalg kernels agree with upstream's own lowering of the same text for the CPU."""

import functools
import shutil
import subprocess
from pathlib import Path

import numpy as np
import suite
from checks import any_nan_or_zero, require, require_close, require_equal
from kernel import function_body
from linalg_programs import STEPS, draw_program
from tiles import launches

import tools

# Upstream decomposes a softmax only through the transform dialect.
SCRIPT = """
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !transform.any_op) {
    %all = transform.structured.match ops{["linalg.softmax"]} in %root : (!transform.any_op) -> !transform.any_op
    %parts = transform.structured.decompose_interface %all : (!transform.any_op) -> !transform.any_op
    transform.yield
  }
}
"""
WRITE = "(i32, index, index) -> index"
PASSES = (
    *("--transform-interpreter", "--test-transform-dialect-erase-schedule"),
    *("--one-shot-bufferize=allow-return-allocs-from-loops", "--convert-linalg-to-loops", "--expand-strided-metadata"),
    *("--lower-affine", "--convert-scf-to-cf", "--convert-to-llvm", "--reconcile-unrealized-casts"),
)


def host_module(programs):
    """Runs each program, and writes the bytes of its results to standard output."""
    text = f"func.func private @write{WRITE}\n"
    for number, program in enumerate(programs):
        start = end = ""
        for buffer in program.buffers:
            symbol = f"@{buffer.name}.{number}"
            text += f'memref.global {symbol} : {buffer.type} = dense<"0x{buffer.contents.tobytes().hex()}">\n'
            start += f"{buffer} = memref.get_global {symbol} : {buffer.type}\n"
            if buffer.written:
                end += f"{buffer}.at = memref.extract_aligned_pointer_as_index {buffer} : {buffer.type} -> index\n"
                end += f"func.call @write(%c1_i32, {buffer}.at, %c{buffer.contents.nbytes}) : {WRITE}\n"
        text += f"func.func @program{number}() {{\n{function_body(start + program.body + end)}return\n}}\n"
    calls = "".join(f"func.call @program{number}() : () -> ()\n" for number in range(len(programs)))
    return f"{text}func.func @main() {{\n{calls}return\n}}\n{SCRIPT}"


def run_upstream(programs):
    """For each program, its results by name."""
    lowered = tools.output("mlir-opt", *PASSES, source=host_module(programs))
    library = Path(shutil.which("mlir-runner")).resolve().parent.parent / "lib/libmlir_c_runner_utils.so"
    command = ["mlir-runner", "--entry-point-result=void", f"--shared-libs={library}"]
    done = subprocess.run(command, input=lowered.encode(), capture_output=True)
    require(done.returncode == 0, f"mlir-runner: {done.stderr[:2000]}")
    results, place = [{} for _ in programs], 0
    for program, found in zip(programs, results, strict=True):
        for buffer in (each for each in program.buffers if each.written):
            flat = np.frombuffer(done.stdout, buffer.element.dtype, buffer.contents.size, place)
            found[buffer.name], place = flat.reshape(buffer.contents.shape), place + flat.nbytes
    return results


def programs(draw):
    blocks = launches(draw, 3, grid=1)
    steps = draw.share(STEPS, 2)
    drawn = [draw_program(draw, blocks[number % 3], step) for number, step in enumerate(steps)]
    wanted = functools.cache(lambda: run_upstream(drawn))

    def check(number, got):
        for name, values in wanted()[number].items():
            if drawn[number].tolerance:
                require_equal(f"NaNs of {name}", np.isnan(got[name]), np.isnan(values))
                require_close(name, np.nan_to_num(got[name]), np.nan_to_num(values), drawn[number].tolerance)
            else:
                # `maxnumf` and `minnumf` may give either zero.
                require_equal(name, got[name], values, any_nan_or_zero)

    for number, program in enumerate(drawn):
        program.check(functools.partial(check, number))
        yield program


suite.main(programs)
