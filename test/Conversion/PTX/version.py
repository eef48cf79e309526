# RUN: %python %s
"""PTX states the oldest version that it needs. Where ptxas is installed, it must agree, and refuse an older one."""

import re
import shutil
import tempfile

import tools

FENCE = "tile.fence order(release) scope(device)"
PREFETCH = "memref.prefetch %m[], read, locality<2>, data : memref<f32>"
HOST_PTX = 'llvm.inline_asm has_side_effects "fence.acquire.sync_restrict::shared::cluster.cluster;", "" : () -> ()'


def update(kind, clauses=""):
    return f"tile.atomic_rmw {kind} %v, %p order(relaxed) align(16) {clauses} : vector<4xf32>, !llvm.ptr<1>"


def assembles(ptx, chip):
    with tempfile.NamedTemporaryFile("w", suffix=".ptx") as file:
        file.write(ptx)
        file.flush()
        return tools.call("ptxas", f"-arch={chip}", file.name, "-o", "/dev/null").returncode == 0


def check(chip, body, version, instruction, too_old=None, words=0, features=""):
    more = "".join(f", %x{n}: i32" for n in range(words))
    source = f"""gpu.module @m [#nvvm.target<chip = "{chip}", features = "{features}">] {{
      gpu.func @k(%v: vector<4xf32>, %p: !llvm.ptr<1>, %m: memref<f32>{more}) kernel {{
        {body}
        gpu.return
      }}
    }}"""
    ptx = tools.compile_source(source, chip)
    assert f".version {version}\n" in ptx and re.search(instruction, ptx), (chip, body, ptx[:2000])
    if shutil.which("ptxas"):
        assert assembles(ptx, chip), ptx
        assert not too_old or not assembles(ptx.replace(f".version {version}", f".version {too_old}"), chip), ptx


check("sm_80", FENCE, "7.4", r"fence\.acq_rel")
check("sm_90", FENCE, "7.8", r"fence\.acq_rel", too_old="7.7")
check("sm_90", FENCE, "8.6", r"fence\.release", features="+ptx86")
check("sm_75", PREFETCH, "7.4", r"prefetch\.L2")
check("sm_90", PREFETCH, "8.0", r"prefetch\.L2")
check("sm_121", FENCE, "8.8", r"fence\.release", too_old="8.7")
check("sm_90", update("add", "denormal(flush)"), "8.1", r"add\.v4\.f32", too_old="8.0")
check("sm_90", update("mul"), "8.3", r"cas\.b128", too_old="8.2")
check("sm_90", update("mul", "scope(system)"), "8.4", r"sys\.global\.cas\.b128", too_old="8.3")
check("sm_90", update("mul"), "8.2", r"cas\.b64", features="+ptx82")
check("sm_90", "", "8.1", r"k_param_1025", too_old="8.0", words=1100)
check("sm_90", HOST_PTX, "8.6", "sync_restrict", too_old="8.5")
check("sm_90", "nvvm.fence.mbarrier.init", "8.6", "mbarrier_init")
