"""What must stand in PTX and AMDGCN for an atomic to have its order and scope.

The rules are those of the PTX ISA's memory consistency model and of LLVM's AMDGPUUsage.
"""

from assembly import Instruction
from checks import require

from tools import NVIDIA_CHIPS

RELEASING = ("release", "acq_rel", "seq_cst")
ACQUIRING = ("acquire", "acq_rel", "seq_cst")
PTX_SCOPES = {"block": "cta", "cluster": "cluster", "device": "gpu", "system": "sys"}


def releases(probe):
    return probe.order in RELEASING and probe.op != "load"


def acquires(probe):
    return probe.order in ACQUIRING and probe.op != "store"


def _require_each(instructions, condition, complaint):
    for instruction in instructions:
        require(condition(instruction), f"`{instruction}` {complaint}")


def _check_ptx(probe, code):
    scope = PTX_SCOPES[probe.scope]
    semantics = {"relaxed", "acquire", "release", "acq_rel", "sc"}
    ordered = [each for each in code if each.parts & (semantics | {"atom", "red", "fence", "membar"})]
    fences = [each for each in ordered if each.parts & {"fence", "membar"}]
    # A load that is part of an update only guesses the value for a compare-and-swap.
    accesses = [each for each in ordered if each not in fences and (probe.op == "load" or "ld" not in each.parts)]

    _require_each(fences + accesses, lambda each: scope in each.parts, f"is not at .{scope} scope")
    if probe.order == "relaxed":
        _require_each(ordered, lambda each: "relaxed" in each.parts, "is not relaxed")
    if probe.op == "fence":
        enough = {"sc"} if probe.order == "seq_cst" else {"sc", "acq_rel", probe.order}
        require(any(each.parts & enough for each in fences), f"no fence is {probe.order}")
        return
    require(accesses, "no atomic instruction")

    def before(access, kinds):
        return any(fence.parts & kinds and access in fence.followers() for fence in fences)

    def after(access, kinds):
        return any(fence.parts & kinds for fence in access.followers().intersection(fences))

    if releases(probe):
        kinds = {"release", "acq_rel", "sc"}
        _require_each(accesses, lambda each: each.parts & kinds or before(each, kinds), "does not release")
    if acquires(probe):
        kinds = {"acquire", "acq_rel", "sc"}
        _require_each(accesses, lambda each: "red" not in each.parts, "reads nothing, so cannot acquire")
        _require_each(accesses, lambda each: each.parts & kinds or after(each, kinds), "does not acquire")
    if probe.order == "seq_cst":
        _require_each(accesses, lambda each: before(each, {"sc"}), "follows no fence.sc")


# By scope: the instruction that a release starts with, and the one that an acquire ends with.
CDNA3_CACHES = {
    "device": (r"buffer_wbl2 sc1", r"buffer_inv sc1"),
    "system": (r"buffer_wbl2 sc0 sc1", r"buffer_inv sc0 sc1"),
}
AMD_CACHES = {
    "gfx90a": {"device": (None, r"buffer_wbinvl1_vol"), "system": (r"buffer_wbl2", r"buffer_invl2")},
    "gfx942": CDNA3_CACHES,
    "gfx950": CDNA3_CACHES,
    "gfx1100": {
        "block": (None, r"buffer_gl0_inv"),
        "device": (None, r"buffer_gl1_inv"),
        "system": (None, r"buffer_gl1_inv"),
    },
    "gfx1201": {
        "block": (None, r"global_inv scope:SCOPE_SE"),
        "device": (None, r"global_inv scope:SCOPE_DEV"),
        "system": (r"global_wb scope:SCOPE_SYS", r"global_inv scope:SCOPE_SYS"),
    },
}
AMD_WRITE_BACK = r"buffer_wbl2|global_wb"
AMD_INVALIDATE = r"buffer_(wb)?inv|buffer_gl\d_inv|global_inv"
AMD_STORE_WAITS = {"gfx1100": r"s_waitcnt_vscnt null, 0x0", "gfx1201": r"s_wait_storecnt(_dscnt)? 0x0"}
AMD_UPDATE = r"^(global|flat|buffer)_atomic"
AMD_LDS_UPDATE = r"^ds_(pk_)?(add|sub|min|max|and|or|xor|inc|dec|wrxchg|storexchg|cmpst|cmpstore|mskor)"


def _amd_scope_bits(probe, chip):
    """The modifiers that give an access its scope."""
    if chip == "gfx1201":
        return {{"block": "scope:SCOPE_SE", "device": "scope:SCOPE_DEV", "system": "scope:SCOPE_SYS"}[probe.scope]}
    if chip in ("gfx942", "gfx950") and probe.op in ("load", "store"):
        return {"block": {"sc0"}, "device": {"sc1"}, "system": {"sc0", "sc1"}}[probe.scope]
    if chip in ("gfx942", "gfx950"):
        return {"sc1"} if probe.scope == "system" else set()
    return {"glc"} if probe.op == "load" and probe.scope != "block" else set()


def _amd_accesses(probe, chip, code):
    if probe.op in ("rmw", "cas"):
        return [each for each in code if each.matches(AMD_UPDATE)]
    bits = _amd_scope_bits(probe, chip)
    moves = [each for each in code if each.matches(rf"^(global|flat)_{probe.op}") and bits <= each.parts]
    # With no modifier to tell it from the plain accesses, which come first, the atomic one is the last.
    return moves if bits else moves[-1:]


def _check_amdgcn(probe, chip, code):
    if probe.order == "relaxed":
        _require_each(code, lambda each: not each.matches(f"{AMD_WRITE_BACK}|{AMD_INVALIDATE}"), "is not relaxed")
    if probe.space.startswith("workgroup") and probe.op != "fence":
        # Only its block sees this memory, so any wider scope means the same as the block's.
        pattern = {"load": r"^ds_(read|load)", "store": r"^ds_(write|store)"}.get(probe.op, AMD_LDS_UPDATE)
        require(any(each.matches(pattern) for each in code), "no atomic instruction")
        return
    if probe.op == "fence":
        accesses, first, last = [], [Instruction("the kernel's start", code[:1])], code[-1:]
    else:
        accesses = first = last = _amd_accesses(probe, chip, code)
        require(accesses, f"no atomic instruction at {probe.scope} scope")
    bits = _amd_scope_bits(probe, chip)
    _require_each(accesses, lambda each: bits <= each.parts, f"lacks {bits}")

    write_back, invalidate = AMD_CACHES[chip].get(probe.scope, (None, None))
    wait = AMD_STORE_WAITS.get(chip, r"vmcnt\(0\)")
    if releases(probe) and write_back:
        starts = [each for each in code if each.matches(write_back)]
        _require_each(last, lambda each: any(each in start.followers() for start in starts), f"follows no {write_back}")
        _require_each(starts, lambda each: each.followers(stopping_at=wait).isdisjoint(accesses), "is not waited for")
        unwaited = [follower for each in starts for follower in each.followers(stopping_at=wait)]
        _require_each(unwaited, lambda each: not each.matches(invalidate), "does not wait for the write-back")
    if releases(probe) and probe.after_store and (probe.scope != "block" or chip in AMD_STORE_WAITS):
        store = next(each for each in code if each.matches(r"^global_store"))
        waits = [each for each in store.followers() if each.matches(wait)]
        _require_each(
            last, lambda each: any(each in w.followers() for w in waits), "does not wait for the earlier store"
        )
    if acquires(probe) and invalidate:
        _require_each(
            first, lambda each: any(f.matches(invalidate) for f in each.followers()), f"precedes no {invalidate}"
        )


def check_order(probe, chip, code):
    if chip in NVIDIA_CHIPS:
        _check_ptx(probe, code)
    else:
        _check_amdgcn(probe, chip, code)
