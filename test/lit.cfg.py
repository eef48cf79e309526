"""The test suite's configuration. A site file, from a build folder or a bundle, says where the tools are."""

import ctypes
import importlib.util
import os
import shutil
import sys
from pathlib import Path

import lit.formats

if not hasattr(config, "tool_dirs"):
    lit_config.fatal("run the tests with scripts/test, or give lit a path under build/test")

source = Path(__file__).resolve().parent
config.name = "tile"
config.test_format = lit.formats.ShTest()
config.test_source_root = str(source)
config.suffixes = [".mlir", ".py", ".test"]
config.excludes = ["Inputs", "support", "lit.cfg.py", "lit.site.cfg.py"]

config.substitutions.append(("%python", f'"{sys.executable}"'))
config.substitutions.append(("%{root}", str(source.parent)))
config.substitutions.append(("%{package}", config.python_dir))

environment = config.environment
passed_through = ("ASAN_", "UBSAN_", "CUDA_", "HIP_", "ROCM_", "ROCR_", "TILE_", "HOME")
environment.update({name: value for name, value in os.environ.items() if name.startswith(passed_through)})
environment["PATH"] = os.pathsep.join([*config.tool_dirs, environment["PATH"]])
environment["PYTHONPATH"] = os.pathsep.join([str(source / "support"), config.python_dir])
environment["PYTHONDONTWRITEBYTECODE"] = "1"
# A test must compile its kernels, and leave the user's cache alone.
environment["TILE_CACHE_BYTES"] = "0"
# lit already keeps every core busy.
environment["OPENBLAS_NUM_THREADS"] = "1"


def has_nvidia_gpu():
    try:
        driver = ctypes.CDLL("libcuda.so.1")
    except OSError:
        return False
    count = ctypes.c_int()
    return driver.cuInit(0) == 0 and driver.cuDeviceGetCount(ctypes.byref(count)) == 0 and count.value > 0


toolkits = [Path(environment[name]) for name in ("CUDA_ROOT", "CUDA_HOME", "CUDA_PATH") if name in environment]
environment["PATH"] += "".join(f"{os.pathsep}{toolkit / 'bin'}" for toolkit in toolkits)
ptxas = shutil.which("ptxas", path=environment["PATH"])
if ptxas:
    toolkits.append(Path(ptxas).resolve().parent.parent)

features = {
    "gpu": has_nvidia_gpu(),
    "ptxas": ptxas,
    "compute-sanitizer": shutil.which("compute-sanitizer", path=environment["PATH"]),
    "unit-tests": shutil.which("tile-unit-tests", path=environment["PATH"]),
    "torch": importlib.util.find_spec("torch"),
    "python-package": (Path(config.python_dir) / "tile_mlir").exists(),
    "libdevice": any((toolkit / "nvvm/libdevice/libdevice.10.bc").exists() for toolkit in toolkits),
    # An older lld elsewhere on PATH cannot link this LLVM's code objects.
    "lld": shutil.which("ld.lld", path=os.pathsep.join(config.tool_dirs)),
}
device = lit_config.params.get("device", "gpu" if features["gpu"] else "cpu")
if device not in ("cpu", "gpu"):
    lit_config.fatal(f"the parameter 'device' must be cpu or gpu, not '{device}'")
features["on-gpu"] = device == "gpu"
config.substitutions.append(("%{device}", f"--device={device}"))
config.available_features.update(name for name, present in features.items() if present)
