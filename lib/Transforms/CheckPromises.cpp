//===- CheckPromises.cpp - Assertions for thread-level promises -----------===//

#include "Support/AccessRuns.h"
#include "Support/Disjointness.h"
#include "Support/PassDialects.h"
#include "tile/Target/ModuleTargets.h"
#include "tile/Transforms/Passes.h"
#include "tile/Utils/Threads.h"
#include "llvm/ADT/TypeSwitch.h"
#include "llvm/Support/FormatVariadic.h"

namespace mlir::tile {
#define GEN_PASS_DEF_TILECHECKPROMISES
#include "tile/Transforms/Passes.h.inc"
} // namespace mlir::tile

using namespace mlir;
using namespace mlir::tile;

static void checkAccess(Operation *op) {
  if (AccessInfo info(op); !info.inBounds && !info.align)
    return;
  Emitter b(op);
  AccessRuns(b, op).checkPromises();
}

/// The CPU device knows only the whole span of an argument, in which a column
/// past the end of one row lies in the next.
template <typename Op>
static void checkAxes(Op op, Value memref, Type accessed) {
  auto type = cast<MemRefType>(memref.getType());
  ArrayRef<int64_t> lengths;
  if (accessed != type.getElementType())
    lengths = cast<VectorType>(accessed).getShape();
  Emitter b(op);
  for (auto [axis, index] : llvm::enumerate(op.getIndices())) {
    size_t fromEnd = type.getRank() - axis;
    int64_t length =
        fromEnd <= lengths.size() ? lengths[lengths.size() - fromEnd] : 1;
    b.check(emitRangeCheck(b, index, length, emitExtent(b, memref, axis)),
            llvm::formatv("out of bounds: the index of axis {0} is outside {1}",
                          axis, type));
  }
}

static void checkLanes(Operation *op, Value lanes, const Chip &chip) {
  Emitter b(op);
  Threads threads(b, op, chip);
  // Bits past the warp size name no lane, so one mask can serve every chip.
  Type bits = b.getIntegerType(chip.warpSize);
  Value named = b.zext(lanes, bits);
  Value live = b.zext(threads.liveMask(b), bits);
  b.check(b.eq(b.bitAnd(named, b.bitNot(live)), 0),
          "the mask names an absent lane");
  b.check(b.zext(b.shr(named, b.zext(threads.lane, bits)), b.getI1Type()),
          "the mask does not name the calling lane");
}

namespace {
struct CheckPromises : tile::impl::TileCheckPromisesBase<CheckPromises> {
  using Base::Base;

  bool canScheduleOn(RegisteredOperationName name) const override {
    return name.hasTrait<OpTrait::SymbolTable>();
  }

  void runOnOperation() override {
    const Chip *target = resolveChip(getOperation(), chip);
    if (!target || failed(verifyForChip(getOperation(), *target)))
      return signalPassFailure();
    DisjointnessChecks disjointness(*target);
    getOperation()->walk([&](Operation *op) {
      llvm::TypeSwitch<Operation *>(op)
          .Case<AccessOpInterface, MultiAccessOp>(checkAccess)
          .Case([](memref::LoadOp load) {
            checkAxes(load, load.getMemRef(), load.getType());
          })
          .Case([](memref::StoreOp store) {
            checkAxes(store, store.getMemRef(), store.getValue().getType());
          })
          .Case([](vector::LoadOp load) {
            checkAxes(load, load.getBase(), load.getType());
          })
          .Case([](vector::StoreOp store) {
            checkAxes(store, store.getBase(), store.getVectorType());
          })
          .Case([&](memref::DistinctObjectsOp promise) {
            Emitter b(promise);
            disjointness.check(
                b, promise.getOperands(),
                "these arrays are promised to be distinct, but they overlap");
          })
          .Case<VoteOp, BallotOp, MatchOp, ElectOp, ShuffleOp, SyncWarpOp>(
              [&](auto masked) {
                if (masked.getLanes())
                  checkLanes(op, masked.getLanes(), *target);
              });
    });
  }
};
} // namespace
