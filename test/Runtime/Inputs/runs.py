"""Runs hand-written kernels through tile-run. A test takes `--device=gpu` to run on the hardware instead."""

import subprocess
import sys
import tempfile
from pathlib import Path

import ml_dtypes
import numpy as np

ON_GPU = "--device=gpu" in sys.argv
ELEMENTS = {
    "bool": "i1",
    "int8": "i8",
    "int16": "i16",
    "int32": "i32",
    "uint32": "i32",
    "int64": "i64",
    "uint64": "i64",
    "float16": "f16",
    "bfloat16": "bf16",
    "float32": "f32",
    "float64": "f64",
}
BF16 = np.dtype(ml_dtypes.bfloat16)


def kernel(parameters, body, attributions="", functions=""):
    """%t is the thread's x index, %tid the same as an index, and %cN the i32 N."""
    constants = "\n".join(f"%c{n} = arith.constant {n} : i32" for n in (-1, 0, 1, 2, 3, 4, 5, 16, 31, 32))
    return f"""gpu.module @m {{
      {functions}
      gpu.func @k({parameters}) {attributions} kernel {{
        %tid = gpu.thread_id x
        %bid = gpu.block_id x
        %t = arith.index_cast %tid : index to i32
        %zero = arith.constant 0 : index
        {constants}
        {body}
        gpu.return
      }}
    }}"""


def call(source, *flags, chip="sm_90"):
    target = ["--device=gpu"] if ON_GPU else ["--device=cpu", f"--target={chip}"]
    return subprocess.run(["tile-run", "-", *target, *flags], input=source, capture_output=True, text=True)


def _launch(folder, source, *arguments, chip="sm_90", block=1, grid=1, seed=0, flags=()):
    flags = [f"--block={block}", f"--grid={grid}", f"--seed={seed}", f"--save={folder}", *flags]
    for n, argument in enumerate(arguments):
        path = Path(folder, f"in{n}.npy")
        if isinstance(argument, np.ndarray):
            np.save(path, argument)
        flags.append(f"--arg={path if path.exists() else argument}")
    return call(source, *flags, chip=chip)


def run(source, *arguments, **options):
    """Returns the array arguments as the kernel left them."""
    with tempfile.TemporaryDirectory() as folder:
        done = _launch(folder, source, *arguments, **options)
        assert done.returncode == 0, done.stderr
        arrays = {n: array for n, array in enumerate(arguments) if isinstance(array, np.ndarray)}
        results = [np.load(Path(folder, f"arg{n}.npy")) for n in arrays]
        return [r.view(BF16) if a.dtype == BF16 else r for r, a in zip(results, arrays.values(), strict=True)]


def failure(source, *arguments, **options):
    """Returns the diagnostics of a launch that must fail."""
    with tempfile.TemporaryDirectory() as folder:
        done = _launch(folder, source, *arguments, **options)
        assert done.returncode == 1, f"exit status {done.returncode} with {options} for\n{source}\n{done.stderr}"
        return done.stderr


def per_thread(snippets, *inputs, result=np.int32, functions="", **options):
    """Each thread holds its elements of `inputs` as %a, %b and %c. Returns the %r of each snippet, by name."""
    count, result = len(inputs[0]), np.dtype(result)
    block = min(count, 1024)
    types = [f"memref<{count}x{ELEMENTS[array.dtype.name]}>" for array in inputs]
    element = ELEMENTS[result.name]
    out = f"memref<{len(snippets)}x{count}x{element}>"
    body = f"%size = arith.constant {block} : index\n%first = arith.muli %bid, %size : index\n"
    body += "%at = arith.addi %first, %tid : index\n"
    body += "".join(f"%{'abc'[n]} = memref.load %in{n}[%at] : {type}\n" for n, type in enumerate(types))
    for row, snippet in enumerate(snippets.values()):
        body += f"""%row{row} = arith.constant {row} : index
        %result{row} = scf.execute_region -> {element} {{
          {snippet}
          scf.yield %r : {element}
        }}
        memref.store %result{row}, %out[%row{row}, %at] : {out}
        """
    parameters = ", ".join([f"%out: {out}", *(f"%in{n}: {type}" for n, type in enumerate(types))])
    source = kernel(parameters, body, functions=functions)
    rows = run(source, np.zeros((len(snippets), count), result), *inputs, block=block, grid=count // block, **options)
    return dict(zip(snippets, rows[0], strict=True))


def check(cases, *inputs, **options):
    """`cases` maps a snippet to each thread's result. None stands for junk: not zero, and none of the inputs."""
    results = per_thread({snippet: snippet for snippet in cases}, *inputs, **options)
    for snippet, wanted in cases.items():
        for thread, (got, expected) in enumerate(zip(results[snippet].tolist(), wanted, strict=True)):
            if expected is None:
                right = ON_GPU or (got != 0 and not any(got in array for array in inputs))
            else:
                right = got == expected
            assert right, f"{snippet}\n{options}: thread {thread} got {got}, not {expected}"


def same_bits(got, wanted, what=""):
    """Any NaN equals any other."""
    wanted = np.asarray(wanted).astype(got.dtype)
    unsigned = f"u{got.itemsize}"
    wrong = (got.view(unsigned) != wanted.view(unsigned)) & ~((got != got) & (wanted != wanted))
    assert not wrong.any(), f"{what}: at {np.flatnonzero(wrong)[:4]}, {got[wrong][:4]} is not {wanted[wrong][:4]}"


def main(namespace):
    """Runs the module's test functions."""
    np.seterr(all="ignore")
    tests = [value for name, value in namespace.items() if name.startswith("test_")]
    assert tests
    for test in tests:
        print(test.__name__, flush=True)
        test()
