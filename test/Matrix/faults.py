# RUN: %python %s
"""Faults of other compilers that only the final code shows, and proof that the matrix's rules catch a lost order."""

import itertools
import re

import assembly
import probes
from checks import Mismatch
from elements import BF16, F16, F32, I8, I32
from memory_model import AMD_UPDATE, check_order
from operations import Operation
from probes import Atomic

import tools

ADD = Operation("add")
UPDATE = rf"\b(atom|red)\.|{AMD_UPDATE}"
BARRIER = r"\bbar(rier)?\.|s_barrier"


def compiled(source, chip):
    return assembly.functions(tools.compile_source(source, chip), chip)


def ordered_updates_always_write():
    """Not even a losing maximum or an added zero may be skipped: no path leads past the atomic."""
    kinds = [
        (Operation("max"), I32),
        (Operation("max"), I8),
        (Operation("max", "propagate"), F32),
        (ADD, F32),
        (ADD, F16),
    ]
    rows = [
        Atomic("rmw", element, operation, order="acq_rel", used=False, promises="in_bounds")
        for operation, element in kinds
    ]
    for chip in ("sm_80", "sm_90"):
        functions = compiled(probes.module(rows), chip)
        for number, probe in enumerate(rows):
            code = functions[f"k{number}"]
            assert not any(each.matches(r"\bret\b") for each in code[0].followers(stopping_at=UPDATE)), (
                str(probe),
                chip,
            )


def constant_operands_keep_their_release():
    """LLVM would turn these into loads, which release nothing."""
    for (kind, operand), chip in itertools.product((("add", 0), ("or", 0), ("and", -1)), ("sm_90", "gfx942")):
        probe = Atomic("rmw", I32, Operation(kind), order="release", promises="in_bounds")
        source = re.sub(r"%v = .*", f"%v = arith.constant {operand} : i32", probes.module([probe]))
        check_order(probe, chip, compiled(source, chip)["k0"])


def only_the_target_counts():
    source = probes.module([Atomic("rmw", F16, ADD, width=2)])
    for chip in ("sm_90", "gfx942"):
        text = tools.compile_source(source, chip)
        assert (".target sm_90" in text, "amdgcn-amd-amdhsa--gfx942" in text) == (chip == "sm_90", chip == "gfx942")


def missing_instructions_are_not_used():
    def uses(probe, chip, pattern):
        return any(each.matches(pattern) for each in compiled(probes.module([probe]), chip)["k0"])

    vector = {"width": 4, "promises": "align(16) in_bounds denormal(flush)"}
    float_max = probes.Collective("tile.group_reduce max %v over(warp) nan(propagate) : f32", F32)
    for pattern, has, lacks in (
        (r"(atom|red)\S*bf16", (Atomic("rmw", BF16, ADD), "sm_90"), (Atomic("rmw", BF16, ADD), "sm_80")),
        (
            r"(atom|red)\S*\.v4",
            (Atomic("rmw", F32, ADD, **vector), "sm_90"),
            (Atomic("rmw", F32, ADD, space="workgroup", **vector), "sm_90"),
        ),
        (r"redux\S*f32", (float_max, "sm_100a"), (float_max, "sm_120")),
    ):
        assert uses(*has, pattern) and not uses(*lacks, pattern), pattern


def tile_atomics_order_the_whole_block():
    source = """
        gpu.module @m {
          gpu.func @k0(%data: memref<256xi32>, %flag: memref<1xi32>) kernel
              attributes {known_block_size = array<i32: 256, 1, 1>} {
            %c0 = arith.constant 0 : index
            %tid = gpu.thread_id x
            %x = arith.constant 7 : i32
            %apart:2 = memref.distinct_objects %data, %flag : memref<256xi32>, memref<1xi32>
            memref.store %x, %apart#0[%tid] : memref<256xi32>
            %one = arith.constant dense<1> : tensor<i32>
            tile.atomic_rmw add %one, %apart#1[%c0] order(ORDER) : tensor<i32>, memref<1xi32>
            gpu.return
          }
        }"""
    for order, chip in itertools.product(("relaxed", "release", "acquire", "seq_cst"), ("sm_90", "gfx942")):
        code = compiled(source.replace("ORDER", order), chip)["k0"]
        check_order(Atomic("rmw", I32, ADD, order=order), chip, code)
        (atomic,) = (each for each in code if each.matches(UPDATE))
        waits_before = atomic not in code[0].followers(stopping_at=BARRIER)
        waits_after = any(each.matches(BARRIER) for each in atomic.followers())
        assert (waits_before, waits_after) == (order in ("release", "seq_cst"), order in ("acquire", "seq_cst")), (
            order,
            chip,
        )


def the_rules_catch_damage():
    loop = Atomic("rmw", F16, ADD, order="seq_cst", scope="system", promises="in_bounds")
    load = Atomic("load", I32, order="seq_cst", promises="in_bounds", after_store=True)
    shared = Atomic("rmw", I32, ADD, order="acq_rel", space="workgroup", promises="in_bounds", after_store=True)
    damage = {
        (loop, "sm_90"): [
            (r"\.sys", ".gpu"),
            (r"fence\.sc", "fence.acq_rel"),
            (r"\.(acquire|acq_rel)", ".relaxed"),
            (r"\batom\.", "red."),
        ],
        (loop, "gfx90a"): [(r"buffer_invl2", ""), (r"buffer_wbinvl1_vol", "")],
        (loop, "gfx942"): [(r"buffer_wbl2.*", ""), (r"buffer_inv.*", ""), (r" sc1", ""), (r"vmcnt\(0\)", "lgkmcnt(0)")],
        (loop, "gfx1201"): [(r"SCOPE_SYS", "SCOPE_DEV"), (r"global_wb.*", ""), (r"s_wait_storecnt.*", "")],
        (load, "gfx1100"): [
            (r"s_waitcnt_vscnt.*", ""),
            (r"vmcnt\(0\)", "lgkmcnt(0)"),
            (r"(buffer_gl1_inv)(\s+)(buffer_gl0_inv)", r"\3\2\1"),
        ],
        (shared, "gfx1201"): [(r"global_inv.*", ""), (r"s_wait_storecnt.*", ""), (r"s_wait_dscnt.*", "")],
    }
    for (probe, chip), edits in damage.items():
        text = tools.compile_source(probes.module([probe]), chip)
        check_order(probe, chip, assembly.functions(text, chip)["k0"])
        for edit in edits:
            try:
                check_order(probe, chip, assembly.functions(re.sub(*edit, text), chip)["k0"])
            except Mismatch:
                continue
            raise AssertionError(f"the edit {edit} went unnoticed for {chip}")


ordered_updates_always_write()
constant_operands_keep_their_release()
only_the_target_counts()
missing_instructions_are_not_used()
the_rules_catch_damage()
tile_atomics_order_the_whole_block()
