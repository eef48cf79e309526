//===- Legalize.cpp - The legalisation pass, and what it refuses ----------===//

#include "Legalize/Legalize.h"

#include "Support/PassDialects.h"
#include "mlir/Transforms/WalkPatternRewriteDriver.h"
#include "tile/Analysis/Provenance.h"
#include "tile/IR/AccessInfo.h"
#include "tile/Target/ModuleTargets.h"
#include "tile/Transforms/Passes.h"
#include "tile/Utils/Threads.h"
#include "llvm/ADT/TypeSwitch.h"

namespace mlir::tile {
#define GEN_PASS_DEF_TILELEGALIZE
#include "tile/Transforms/Passes.h.inc"
} // namespace mlir::tile

using namespace mlir;
using namespace mlir::tile;

/// Why an op makes no sense on a chip; empty if it does.
using Objection = std::string;

static Objection objectToScope(Scope scope, const Chip &chip) {
  if (scope != Scope::Cluster || chip.has(Clusters))
    return {};
  return ("has scope(cluster), but " + chip.name + " has no clusters").str();
}

static Objection objectToLanes(StringRef what, uint64_t lanes,
                               const Chip &chip) {
  if (lanes <= chip.warpSize)
    return {};
  return ("has a " + what + " of " + Twine(lanes) + " lanes, but a warp of " +
          chip.name + " has " + Twine(chip.warpSize))
      .str();
}

static Objection objectToAccess(const AccessInfo &access, const Chip &chip,
                                const CallSites *calls) {
  if (mayBeUnshared(access.base, calls))
    return "needs global or workgroup memory, not a thread's private memory";
  auto memref = dyn_cast<MemRefType>(access.base.getType());
  if (memref && !memref.isStrided())
    return "needs a memref whose layout has strides, as MLIR's calling "
           "convention does";
  return objectToScope(access.scope, chip);
}

template <typename GroupOp>
static Objection objectToGroup(GroupOp op, const Chip &chip) {
  if (op.getOver() == Level::Warp)
    return objectToLanes("size times stride",
                         op.getSize().value_or(1) * op.getStride().value_or(1),
                         chip);
  if (!op.getScratch())
    return {};
  MemRefType scratch = op.getScratch().getType();
  int64_t given =
      scratch.getNumElements() * Emitter(op).bytesOf(scratch.getElementType());
  int64_t needed = countScratchBytes(op, chip);
  if (given >= needed)
    return {};
  return ("needs " + Twine(needed) + " bytes of scratch on " + chip.name +
          ", but has " + Twine(given))
      .str();
}

static Objection objectToBlockSize(Operation *op) {
  std::optional<int64_t> threads = getKnownThreadCount(op);
  if (!threads || (*threads >= 1 && *threads <= kMaxBlockThreads))
    return {};
  return "needs a known_block_size of 1 to 1024 threads in all";
}

static Objection findObjection(Operation *op, const Chip &chip,
                               const CallSites *calls = nullptr) {
  if (isa<FunctionOpInterface>(op))
    return objectToBlockSize(op);
  if (!isa_and_nonnull<TileDialect>(op->getDialect()))
    return {};
  if (isTileLevel(op) || isa<PrivatizeOp>(op))
    return "is not a thread-level op, so it must be lowered before "
           "legalisation";
  if (!op->getParentOfType<FunctionOpInterface>())
    return "must be in a function";
  if (Objection objection = objectToBlockSize(op); !objection.empty())
    return objection;
  return llvm::TypeSwitch<Operation *, Objection>(op)
      .Case<AtomicOpInterface, MultiAccessOp>([&](Operation *access) {
        return objectToAccess(AccessInfo(access), chip, calls);
      })
      .Case([&](FenceOp op) { return objectToScope(op.getScope(), chip); })
      .Case([&](ShuffleOp op) {
        return objectToLanes("width", op.getWidth().value_or(1), chip);
      })
      .Case<GroupReduceOp, GroupScanOp>(
          [&](auto op) { return objectToGroup(op, chip); })
      .Default(Objection());
}

LogicalResult tile::verifyForChip(Operation *root, const Chip &chip) {
  bool isRefused = false;
  CallSites calls(root);
  root->walk<WalkOrder::PreOrder>([&](Operation *op) {
    Objection objection = findObjection(op, chip, &calls);
    if (objection.empty())
      return WalkResult::advance();
    op->emitOpError() << objection;
    isRefused = true;
    return WalkResult::skip();
  });
  return failure(isRefused);
}

namespace {
template <typename Op, typename Pattern = OpRewritePattern<Op>>
struct Expand : Pattern {
  Expand(MLIRContext *context, const Chip &chip)
      : Pattern(context), chip(chip) {}

  LogicalResult matchAndRewrite(Op op,
                                PatternRewriter &rewriter) const override {
    if (Objection objection = findObjection(op, chip); !objection.empty())
      return rewriter.notifyMatchFailure(op, objection);
    Emitter b(op, rewriter.getListener());
    Expansion results = expand(b, op, chip);
    if (failed(results))
      return failure();
    if (op->use_empty())
      rewriter.eraseOp(op);
    else
      rewriter.replaceOp(op, *results);
    return success();
  }

  const Chip &chip;
};
} // namespace

void tile::populateTileLegalizePatterns(RewritePatternSet &patterns,
                                        const Chip &chip) {
  patterns.add<
      Expand<AtomicOpInterface, OpInterfaceRewritePattern<AtomicOpInterface>>,
      Expand<MultiAccessOp>, Expand<GroupReduceOp>, Expand<GroupScanOp>,
      Expand<VoteOp>, Expand<BallotOp>, Expand<MatchOp>, Expand<ElectOp>,
      Expand<ShuffleOp>, Expand<SyncCountOp>, Expand<SyncVoteOp>,
      Expand<SyncWarpOp>, Expand<ToFixedOp>, Expand<FromFixedOp>>(
      patterns.getContext(), chip);
}

namespace {
struct Legalize : tile::impl::TileLegalizeBase<Legalize> {
  using Base::Base;

  bool canScheduleOn(RegisteredOperationName name) const override {
    return name.hasTrait<OpTrait::SymbolTable>();
  }

  void runOnOperation() override {
    Operation *root = getOperation();
    const Chip *target = resolveChip(root, chip);
    if (!target || failed(verifyForChip(root, *target)))
      return signalPassFailure();
    root->walk([&](FunctionOpInterface function) {
      pairNarrowAdds(function, *target, barePointers);
      reduceInRings(function, *target);
    });
    RewritePatternSet patterns(&getContext());
    populateTileLegalizePatterns(patterns, *target);
    walkAndApplyPatterns(root, std::move(patterns));
  }
};
} // namespace
