"""Prints what `tile-run --check-races` costs in CPU time and memory. It needs no GPU."""

import argparse
import os
import re
import subprocess
import tempfile
from pathlib import Path

import numpy as np

KERNELS = Path(__file__).with_suffix(".mlir")
BLOCK = 256


def measure(command: list[str]) -> tuple[float, float]:
    """The least CPU seconds of three runs, and that run's peak memory in MB."""

    def once() -> tuple[float, float]:
        with subprocess.Popen(command) as process:
            _, status, usage = os.wait4(process.pid, 0)
        if status:
            raise SystemExit(f"{' '.join(command)} failed")
        return usage.ru_utime + usage.ru_stime, usage.ru_maxrss * 1024 / 1e6

    return min(once() for _ in range(3))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--target", default="sm_90")
    parser.add_argument("--only", default="", metavar="REGEX", help="only the kernels whose name matches")
    options = parser.parse_args()
    print("kernel      threads  plain s  checked s  ratio  extra MB")
    for kernel in filter(re.compile(options.only).search, re.findall(r"gpu.func @(\w+)", KERNELS.read_text())):
        for blocks in (400, 4096):
            with tempfile.TemporaryDirectory() as folder:
                threads, array = blocks * BLOCK, f"{folder}/x.npy"
                np.save(array, np.random.default_rng(0).integers(threads, size=threads, dtype=np.int32))
                command = ["tile-run", str(KERNELS), "--device=cpu", f"--target={options.target}", f"--kernel={kernel}"]
                command += [
                    f"--grid={blocks}",
                    f"--block={BLOCK}",
                    f"--arg={array}",
                    f"--arg={array}",
                    f"--save={folder}",
                ]
                (plain, base), (checked, peak) = measure(command), measure([*command, "--check-races"])
            print(f"{kernel:9} {threads:9} {plain:8.2f} {checked:10.2f} {checked / plain:6.1f} {peak - base:9.0f}")


if __name__ == "__main__":
    main()
