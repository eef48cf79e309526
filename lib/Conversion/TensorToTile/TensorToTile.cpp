//===- TensorToTile.cpp - Upstream's ops on tensors as tile ops -----------===//
//
// Ops are converted in program order, so each finds its operands as tiles.
//
//===----------------------------------------------------------------------===//

#include "TensorToTile.h"

#include "mlir/Analysis/TopologicalSortUtils.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/ControlFlow/IR/ControlFlow.h"
#include "mlir/Dialect/GPU/IR/GPUDialect.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/Dialect/UB/IR/UBOps.h"
#include "mlir/IR/Iterators.h"
#include "mlir/Transforms/RegionUtils.h"
#include "tile/Conversion/Passes.h"
#include "tile/Conversion/Tensors.h"
#include "tile/IR/TileOps.h"
#include "tile/IR/Walks.h"
#include "llvm/ADT/StringSwitch.h"

namespace mlir::tile {
#define GEN_PASS_DEF_CONVERTTENSORTOTILE
#include "tile/Conversion/Passes.h.inc"
} // namespace mlir::tile

using namespace mlir;
using namespace mlir::tile;

static bool isDynamicTensor(Value value) {
  auto type = dyn_cast<TensorType>(value.getType());
  return type && !type.hasStaticShape();
}

static bool hasDynamicTensor(Operation *op) {
  return llvm::any_of(op->getOperands(), isDynamicTensor) ||
         llvm::any_of(op->getResults(), isDynamicTensor);
}

static StringRef findRemedy(Operation *op) {
  if (op->hasTrait<OpTrait::Elementwise>())
    return "run --convert-elementwise-to-linalg first";
  return llvm::StringSwitch<StringRef>(op->getName().getStringRef())
      .Case("linalg.pack", "apply transform.structured.lower_pack first")
      .Case("linalg.unpack", "apply transform.structured.lower_unpack first")
      .StartsWith("linalg.winograd",
                  "apply transform.structured.decompose_winograd_op first")
      .Case("tensor.gather", "no upstream pass removes it, so write "
                             "tile.gather, or a linalg.generic that extracts")
      .Case("tensor.scatter",
            "no upstream pass removes it, so write tile.store with a tile of "
            "indices")
      .Case("bufferization.to_buffer",
            "if --one-shot-bufferize left it, give that pass "
            "bufferize-function-boundaries, which skips a gpu.module, or run "
            "--tile-bufferize instead")
      .StartsWith("bufferization.",
                  "run --convert-bufferization-to-memref first")
      .Case("scf.forall", "give it a mapping to blocks, or tile with "
                          "transform.structured.tile_using_for")
      .StartsWith("vector.", "run mlir-opt --one-shot-bufferize first")
      .Case("func.call", "run --inline first")
      .Default("make its shapes static with transform.structured.pad");
}

LogicalResult tile::refuseTensorOp(Operation *op) {
  return op->emitOpError("is not supported on ")
         << (hasDynamicTensor(op) ? "dynamic tensors" : "tiles") << "; "
         << findRemedy(op);
}

static LogicalResult convertRegions(Operation *op, int64_t maxExtent) {
  for (Region &region : op->getRegions())
    for (Block *block : getBlocksSortedByDominance(region))
      if (failed(convertTensorOps(block->begin(), block->end(), maxExtent)))
        return failure();
  return success();
}

/// The loop carries the tile alone, so the sizes must not change.
static LogicalResult convertLoop(scf::ForOp loop, int64_t maxExtent) {
  ImplicitLocOpBuilder b(loop.getLoc(), loop);
  SmallVector<std::pair<unsigned, PaddedTile>> carried;
  for (auto [position, init] : llvm::enumerate(loop.getInitArgsMutable())) {
    if (!isDynamicTensor(init.get()))
      continue;
    Type type = init.get().getType();
    PaddedTile first = PaddedTile::of(init.get());
    init.set(first.tile);
    for (Value value : {Value(loop.getRegionIterArg(position)),
                        Value(loop.getResult(position))}) {
      value.setType(first.tile.getType());
      b.setInsertionPointAfterValue(value);
      Value tensor = PaddedTile{value, first.sizes}.toTensor(b, type);
      value.replaceAllUsesExcept(tensor, tensor.getDefiningOp());
    }
    carried.emplace_back(position, first);
  }
  Block *body = loop.getBody();
  Operation *yield = body->getTerminator();
  if (failed(convertTensorOps(body->begin(), yield->getIterator(), maxExtent)))
    return failure();
  b.setInsertionPoint(yield);
  for (auto &[position, first] : carried) {
    Value yielded = yield->getOperand(position);
    if (!PaddedTile::holds(yielded))
      return verifyTileShape(yield, yielded.getType());
    PaddedTile next = PaddedTile::of(yielded);
    if (!llvm::equal(first.sizes, next.sizes, areSameSize))
      return loop.emitOpError("carries a tensor whose size may change; make "
                              "its shape static with transform.structured.pad");
    Value tile = resizeTile(b, next.tile, getTileShape(first.tile));
    yield->setOperand(position, castTile(b, tile, first.tile.getType()));
  }
  return success();
}

static bool needsConversion(Operation *op) {
  // Every thread can hold a tile of one element, so distribution reads that.
  if (auto extract = dyn_cast<tensor::ExtractOp>(op))
    return isDynamicTensor(extract.getTensor()) ||
           extract.getTensor().getType().getNumElements() != 1;
  if (hasDynamicTensor(op))
    return true;
  StringRef dialect = op->getName().getDialectNamespace();
  if (dialect == "vector" || isa<scf::ForallOp>(op))
    return isTileLevel(op);
  return llvm::is_contained({"tensor", "bufferization", "linalg"}, dialect) &&
         !isa<tensor::EmptyOp, tensor::FromElementsOp, tensor::SplatOp>(op);
}

static LogicalResult convertTensorOp(Operation *op, int64_t maxExtent) {
  if (!needsConversion(op))
    return convertRegions(op, maxExtent);
  // It has become a load, and its operand may have no tile.
  if (isa<tensor::PadOp>(op) && op->use_empty())
    return success();

  for (Value operand : op->getOperands())
    if (isDynamicTensor(operand) && !PaddedTile::holds(operand))
      return verifyTileShape(op, operand.getType());
  for (Value value : llvm::concat<Value>(op->getOperands(), op->getResults()))
    if (isa<TensorType>(value.getType()) &&
        (!isDynamicTensor(value) || isa<UnrankedTensorType>(value.getType())) &&
        failed(verifyTileShape(op, value.getType())))
      return failure();

  StringRef dialect = op->getName().getDialectNamespace();
  if (dialect == "tensor")
    return convertShapeOp(op, maxExtent);
  if (dialect == "bufferization")
    return convertBufferOp(op, maxExtent);
  if (dialect == "linalg")
    return convertLinalgOp(op, maxExtent);
  if (auto loop = dyn_cast<scf::ForOp>(op))
    return convertLoop(loop, maxExtent);
  return refuseTensorOp(op);
}

LogicalResult tile::convertTensorOps(Block::iterator begin, Block::iterator end,
                                     int64_t maxExtent) {
  for (Operation &op : llvm::make_early_inc_range(llvm::make_range(begin, end)))
    if (failed(convertTensorOp(&op, maxExtent)))
      return failure();
  return success();
}

/// Drops the corners of padded tiles, the loads of inits that were unread, and
/// the poison of loads.
static void dropLeftovers(Operation *kernel) {
  kernel->walk<WalkOrder::PostOrder, ReverseIterator>([&](Operation *op) {
    if (auto load = dyn_cast<tile::LoadOp>(op);
        load && load.getPad() && load.getPad().getDefiningOp<ub::PoisonOp>())
      load.getPadMutable().clear();
    bool isLeftover =
        isa<ub::PoisonOp>(op) ||
        llvm::any_of(op->getResultTypes(), llvm::IsaPred<TensorType>);
    if (op != kernel && isLeftover && isOpTriviallyDead(op))
      op->erase();
  });
}

static LogicalResult convertKernel(Operation *kernel, int64_t maxExtent) {
  SetVector<Value> captured;
  if (isa<gpu::LaunchOp>(kernel))
    getUsedValuesDefinedAbove(kernel->getRegions(), captured);
  for (Value value : captured)
    if (isa<TensorType>(value.getType()))
      return kernel->emitOpError("uses a tensor of the host's; run "
                                 "--tile-bufferize first");
  if (!anyOpOf(kernel, needsConversion))
    return success();
  if (failed(bufferizeKernelArrays(kernel)) ||
      failed(convertRegions(kernel, maxExtent)))
    return failure();
  dropLeftovers(kernel);
  return success();
}

LogicalResult tile::convertTensorsToTiles(Operation *root, int64_t maxExtent) {
  SmallVector<Operation *> kernels;
  root->walk<WalkOrder::PreOrder>([&](Operation *op) {
    if (!isa<gpu::GPUModuleOp, gpu::LaunchOp>(op))
      return WalkResult::advance();
    kernels.push_back(op);
    return WalkResult::skip();
  });
  if (kernels.empty())
    kernels.push_back(root);
  return success(llvm::all_of(kernels, [&](Operation *kernel) {
    return succeeded(convertKernel(kernel, maxExtent));
  }));
}

namespace {
struct ConvertTensorToTile
    : tile::impl::ConvertTensorToTileBase<ConvertTensorToTile> {
  using Base::Base;

  void getDependentDialects(DialectRegistry &registry) const override {
    Base::getDependentDialects(registry);
    registerTensorModels(registry);
  }

  void runOnOperation() override {
    if (failed(convertTensorsToTiles(getOperation(), maxExtent)))
      signalPassFailure();
  }
};
} // namespace
