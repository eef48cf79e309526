"""What must stand in PTX and AMDGCN for an atomic to have its order and scope.

The rules are those of the PTX ISA's memory consistency model and of LLVM's AMDGPUUsage.
"""

from dataclasses import dataclass

from assembly import Instruction
from checks import require

from tools import NVIDIA_CHIPS, TWINS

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


@dataclass(frozen=True)
class Family:
    """An AMD family's instructions. By scope: the write-back that starts a release, and the invalidations that end
    an acquire, outermost cache first."""

    write_backs: dict
    invalidations: dict
    wait_for_loads: str = r"vmcnt\(0\)"
    wait_for_stores: str = r"vmcnt\(0\)"
    wait_for_lds: str = r"lgkmcnt\(0\)"
    # If not, a block's waves see each other's global accesses only through the next cache.
    block_shares_a_cache: bool = True


CDNA3 = Family(
    {"device": "buffer_wbl2 sc1", "system": "buffer_wbl2 sc0 sc1"},
    {"device": ["buffer_inv sc1"], "system": ["buffer_inv sc0 sc1"]},
)
RDNA2_AND_3 = Family(
    {},
    {"block": ["buffer_gl0_inv"]} | dict.fromkeys(("device", "system"), ("buffer_gl1_inv", "buffer_gl0_inv")),
    wait_for_stores=r"s_waitcnt_vscnt null, 0x0",
    block_shares_a_cache=False,
)
AMD_FAMILIES = {
    "gfx90a": Family(
        {"system": "buffer_wbl2"},
        {"device": ["buffer_wbinvl1_vol"], "system": ["buffer_invl2", "buffer_wbinvl1_vol"]},
    ),
    "gfx942": CDNA3,
    "gfx950": CDNA3,
    "gfx1030": RDNA2_AND_3,
    "gfx1100": RDNA2_AND_3,
    "gfx1201": Family(
        {"system": "global_wb scope:SCOPE_SYS"},
        {
            "block": ["global_inv scope:SCOPE_(SE|DEV|SYS)"],
            "device": ["global_inv scope:SCOPE_DEV"],
            "system": ["global_inv scope:SCOPE_SYS"],
        },
        wait_for_loads=r"s_wait_loadcnt(_dscnt)? 0x0",
        wait_for_stores=r"s_wait_storecnt(_dscnt)? 0x0",
        wait_for_lds=r"s_wait_\w*dscnt 0x0",
        block_shares_a_cache=False,
    ),
}
AMD_WRITE_BACK = r"buffer_wbl2|global_wb"
AMD_INVALIDATE = r"buffer_(wb)?inv|buffer_gl\d_inv|global_inv"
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
    return {"glc"} if probe.op == "load" and (probe.scope != "block" or chip in ("gfx1030", "gfx1100")) else set()


def _amd_accesses(probe, chip, code):
    if probe.space.startswith("workgroup"):
        pattern = {"load": r"^ds_(read|load)", "store": r"^ds_(write|store)"}.get(probe.op, AMD_LDS_UPDATE)
        return [each for each in code if each.matches(pattern)]
    bits = _amd_scope_bits(probe, chip)
    if probe.op in ("rmw", "cas"):
        updates = [each for each in code if each.matches(AMD_UPDATE)]
        _require_each(updates, lambda each: bits <= each.parts, f"lacks {bits}")
        return updates
    moves = [each for each in code if each.matches(rf"^(global|flat)_{probe.op}") and bits <= each.parts]
    # With no modifier to tell it from the plain accesses, which come first, the atomic one is the last.
    return moves if bits else moves[-1:]


def _amd_waits(access, family):
    """The waits that together show that `access` has been performed."""
    if access.opcode.startswith("ds_"):
        return [family.wait_for_lds]
    returns = "load" in access.opcode or access.parts & {"glc", "th:TH_ATOMIC_RETURN"}
    wait = family.wait_for_loads if returns else family.wait_for_stores
    return [wait, family.wait_for_lds] if access.opcode.startswith("flat_") else [wait]


def _check_amd_write_back(family, scope, code, ends):
    write_back = family.write_backs[scope]
    starts = [each for each in code if each.matches(write_back)]
    _require_each(ends, lambda each: any(each in start.followers() for start in starts), f"follows no {write_back}")
    unwaited = [follower for each in starts for follower in each.followers(stopping_at=family.wait_for_stores)]
    _require_each(
        unwaited,
        lambda each: each not in ends and not each.matches(AMD_INVALIDATE),
        "does not wait for the write-back",
    )


def _check_amd_acquire(family, scope, starts):
    for invalidation in family.invalidations.get(scope, ()):
        for start in starts:
            ends = [each for each in start.followers(stopping_at=invalidation) if each.opcode == "s_endpgm"]
            require(not ends, f"`{start}` precedes no {invalidation}")
        starts = {each for start in starts for each in start.followers() if each.matches(invalidation)}


def _check_amdgcn(probe, chip, code):
    family = AMD_FAMILIES[chip]
    if probe.order == "relaxed":
        _require_each(code, lambda each: not each.matches(f"{AMD_WRITE_BACK}|{AMD_INVALIDATE}"), "is not relaxed")
    if probe.op == "fence":
        scope, accesses, first, last = probe.scope, [], [Instruction("the kernel's start", code[:1])], code[-1:]
    else:
        # Only its block sees workgroup memory, so any wider scope means the same as the block's.
        scope = "block" if probe.space.startswith("workgroup") else probe.scope
        accesses = first = last = _amd_accesses(probe, chip, code)
        require(accesses, f"no atomic instruction at {scope} scope")

    if releases(probe) and scope in family.write_backs:
        _check_amd_write_back(family, scope, code, accesses or last)
    follows_stores = releases(probe) or probe.order == "seq_cst"
    if follows_stores and probe.after_store and (scope != "block" or not family.block_shares_a_cache):
        store = next(each for each in code if each.matches(r"^global_store"))
        unwaited = store.followers(stopping_at=family.wait_for_stores)
        _require_each(last, lambda each: each not in unwaited, "does not wait for the earlier store")
    if acquires(probe):
        _check_amd_acquire(family, scope, first)
        for access in accesses:
            for wait in _amd_waits(access, family):
                early = [each for each in access.followers(stopping_at=wait) if each.matches(AMD_INVALIDATE)]
                require(not early, f"the caches are invalidated before `{access}` is performed")


def check_order(probe, chip, code):
    chip = TWINS.get(chip, chip)
    if chip in NVIDIA_CHIPS:
        _check_ptx(probe, code)
    else:
        _check_amdgcn(probe, chip, code)
