//===- Arrays.cpp - Bufferizing the tensors that are not tiles ------------===//
//
// A kernel that came from tiling has two sorts of tensor. An *array* stands for
// memory: the kernel only takes slices of it, and inserts slices into it. The
// others are tiles. One-Shot Bufferize gets the ops on arrays alone, and so
// decides whether each insertion can happen in place:
//
//   %s = tensor.extract_slice %x[%i] [8] [1]       %v = memref.subview %m[%i]
//   %e = linalg.exp ins(%s) ...               ->   %s = to_tensor %v
//   tensor.insert_slice %e into %y[%i] [8] [1]     %e = linalg.exp ins(%s) ...
//                                                  %w = memref.subview %n[%i]
//                                                  materialize %e in %w
//
//===----------------------------------------------------------------------===//

#include "TensorToTile.h"
#include "mlir/Dialect/Bufferization/IR/Bufferization.h"
#include "mlir/Dialect/Bufferization/Transforms/OneShotAnalysis.h"
#include "mlir/Dialect/Bufferization/Transforms/OneShotModuleBufferize.h"
#include "mlir/Dialect/GPU/IR/GPUDialect.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/Dialect/Tensor/Transforms/Transforms.h"
#include "mlir/IR/Dominance.h"
#include "mlir/Transforms/CSE.h"
#include "mlir/Transforms/GreedyPatternRewriteDriver.h"
#include "mlir/Transforms/LoopInvariantCodeMotionUtils.h"
#include "mlir/Transforms/RegionUtils.h"
#include "tile/Conversion/Tensors.h"
#include "tile/IR/TileOps.h"
#include "tile/IR/Walks.h"
#include "tile/Utils/Kernels.h"
#include "tile/Utils/Mapping.h"

using namespace mlir;
using namespace mlir::tile;
using bufferization::MaterializeInDestinationOp;
using bufferization::OneShotBufferizationOptions;
using bufferization::ToBufferOp;
using bufferization::ToTensorOp;

/// Applies `patterns` to the ops in `kernel`, and merges no blocks.
static void applyInside(Operation *kernel, RewritePatternSet &&patterns) {
  SmallVector<Operation *> ops;
  kernel->getRegion(0).walk([&](Operation *op) { ops.push_back(op); });
  (void)applyOpPatternsGreedily(
      ops, std::move(patterns),
      GreedyRewriteConfig()
          .setScope(&kernel->getRegion(0))
          .setStrictness(GreedyRewriteStrictness::ExistingAndNewOps));
}

/// Constants and empty tensors need no memory, though canonicalization and
/// tiling leave them outside the kernel.
static void sinkSources(Operation *kernel) {
  Region &region = kernel->getRegion(0);
  SetVector<Value> captured;
  getUsedValuesDefinedAbove(region, captured);
  OpBuilder b(region);
  for (Value value : captured) {
    Operation *source = value.getDefiningOp();
    if (!source || !isTileLevel(source) ||
        !(isa<tensor::EmptyOp>(source) ||
          source->hasTrait<OpTrait::ConstantLike>()))
      continue;
    replaceAllUsesInRegionWith(value, b.clone(*source)->getResult(0), region);
    if (source->use_empty())
      source->erase();
  }
}

static void prepareSlices(Operation *kernel) {
  sinkSources(kernel);
  // A loop that updates one slice over and over then carries it as a tile.
  IRRewriter rewriter(kernel->getContext());
  kernel->walk([&](scf::ForOp loop) {
    if (loop.getNumResults() == 1)
      hoistLoopInvariantSubsets(rewriter, loop);
  });
  RewritePatternSet patterns(kernel->getContext());
  scf::ForOp::getCanonicalizationPatterns(patterns, kernel->getContext());
  tensor::populateFoldTensorEmptyPatterns(patterns);
  // So that a slice and its insertion name their place alike.
  tensor::populateMergeConsecutiveInsertExtractSlicePatterns(patterns);
  applyInside(kernel, std::move(patterns));
}

/// Whether the loop gives back its argument, after insertions into it.
static bool updatesInPlace(scf::ForOp loop, OpOperand &init) {
  BlockArgument argument = loop.getTiedLoopRegionIterArg(&init);
  Value value = loop.getTiedLoopYieldedValue(argument)->get();
  while (auto result = dyn_cast<OpResult>(value)) {
    if (auto insert = dyn_cast<tensor::InsertSliceOp>(result.getOwner()))
      value = insert.getDest();
    else if (auto inner = dyn_cast<scf::ForOp>(result.getOwner()))
      value = inner.getTiedLoopInit(result)->get();
    else
      return false;
  }
  return value == argument;
}

/// A strided view cannot always be reshaped, and a tile can.
static bool isReshapedForSlicing(Operation *op) {
  return isa<tensor::CollapseShapeOp, tensor::ExpandShapeOp>(op) &&
         llvm::any_of(op->getUsers(), [](Operation *user) {
           return isa<tensor::ExtractSliceOp>(user) ||
                  isReshapedForSlicing(user);
         });
}

namespace {
/// Sorts the tensors of kernels into arrays and tiles.
class Arrays {
public:
  LogicalResult classify(Operation *kernel);
  LogicalResult bufferize(Operation *root, OneShotBufferizationOptions options);

private:
  bool addIfArrayOp(Operation *op);
  Operation *findKernel(Operation *op) const;
  void readAsTile(Value array, const OneShotBufferizationOptions &options);
  void copyInKernel(OpBuilder &b, Location loc, Value from, Value to);

  DenseSet<Operation *> kernels;
  /// Has every array.
  llvm::MapVector<Value, bool> isWritable;
  DenseSet<Operation *> tileOps;
};
} // namespace

bool Arrays::addIfArrayOp(Operation *op) {
  auto isArray = [&](Value value) { return isWritable.contains(value); };
  if (auto read = dyn_cast<ToTensorOp>(op)) {
    // Without `restrict`, the tensor is a snapshot of memory that may change.
    if (read.getRestrict())
      isWritable[read] = read.getWritable();
    return isArray(read);
  }
  if (isa<tensor::ExtractSliceOp, tensor::CastOp>(op) ||
      isReshapedForSlicing(op)) {
    if (Value source = op->getOperand(0); isArray(source))
      isWritable.insert({op->getResult(0), isWritable.lookup(source)});
    return isArray(op->getResult(0));
  }
  if (isa<tensor::DimOp, tensor::ExtractOp>(op))
    return isArray(op->getOperand(0));
  // An updated array may be in its destination already. Any other is a tile
  // here.
  if (auto write = dyn_cast<MaterializeInDestinationOp>(op))
    return !write.getResult() && isArray(write.getSource()) &&
           isa_and_nonnull<tensor::InsertSliceOp, scf::ForOp, scf::ForallOp>(
               write.getSource().getDefiningOp());
  if (auto insert = dyn_cast<tensor::InsertSliceOp>(op)) {
    if (isWritable.lookup(insert.getDest()))
      isWritable[insert] = true;
    return isArray(insert);
  }
  if (auto insert = dyn_cast<tensor::ParallelInsertSliceOp>(op))
    return isArray(insert.getDest());
  if (isa<scf::YieldOp>(op))
    return !tileOps.contains(op->getParentOp());
  if (!isa<scf::ForOp, scf::ForallOp>(op))
    return false;

  auto loop = cast<LoopLikeOpInterface>(op);
  for (auto [init, argument, result] : llvm::zip_equal(
           loop.getInitsMutable(), loop.getRegionIterArgs(), op->getResults()))
    if (isa<scf::ForallOp>(op)
            ? isArray(init.get())
            : isWritable.lookup(init.get()) &&
                  updatesInPlace(cast<scf::ForOp>(op), init)) {
      isWritable[argument] = true;
      isWritable[result] = true;
    }
  return llvm::any_of(op->getResults(), isArray);
}

LogicalResult Arrays::classify(Operation *kernel) {
  kernels.insert(kernel);
  Region &region = kernel->getRegion(0);
  visitUsedValuesDefinedAbove(region, [&](OpOperand *use) {
    if (isa<TensorType>(use->get().getType()))
      isWritable[use->get()] = false;
  });
  if (auto loop = dyn_cast<scf::ForallOp>(kernel))
    for (Value shared : loop.getRegionOutArgs())
      isWritable[shared] = true;

  auto isTile = [&](Value value) {
    return isa<TensorType>(value.getType()) && !isWritable.contains(value);
  };
  WalkResult result =
      region.walk<WalkOrder::PreOrder>([&](Operation *op) -> WalkResult {
        if (!isTileLevel(op))
          return WalkResult::advance();
        if (!addIfArrayOp(op))
          tileOps.insert(op);
        else if (llvm::any_of(op->getResults(), isTile))
          return op->emitOpError("cannot carry both a tile and a tensor that "
                                 "stands for memory; write each slice with "
                                 "bufferization.materialize_in_destination");
        return WalkResult::advance();
      });
  return failure(result.wasInterrupted());
}

/// The kernel that is `op` or holds it, or null.
Operation *Arrays::findKernel(Operation *op) const {
  while (op && !kernels.contains(op))
    op = op->getParentOp();
  return op;
}

/// Whether `use` inserts a slice just as it was taken. That is a copy, which
/// passes through a tile, so the two places may be in one array.
static bool movesSlice(OpOperand &use) {
  return isa<tensor::InsertSliceOp, tensor::ParallelInsertSliceOp>(
             use.getOwner()) &&
         use.getOperandNumber() == 0 &&
         use.get().getDefiningOp<tensor::ExtractSliceOp>();
}

/// Gives the ops on tiles that use `array` a tile. It is read where the array
/// is defined, or else where their kernel starts.
void Arrays::readAsTile(Value array,
                        const OneShotBufferizationOptions &options) {
  auto type = cast<TensorType>(array.getType());
  DenseMap<Operation *, Value> tiles;
  for (OpOperand &use : llvm::make_early_inc_range(array.getUses())) {
    Operation *kernel = findKernel(use.getOwner());
    if (!kernel || !(tileOps.contains(use.getOwner()) || movesSlice(use)))
      continue;
    Value &tile = tiles[kernel];
    if (!tile) {
      ImplicitLocOpBuilder b(array.getLoc(), &kernel->getRegion(0));
      if (kernel->getRegion(0).isAncestor(array.getParentRegion()))
        b.setInsertionPointAfterValue(array);
      auto buffer = bufferization::getBufferType(array, options, {});
      Type anyLayout = bufferization::getMemRefTypeWithFullyDynamicLayout(
          type, succeeded(buffer)
                    ? cast<BaseMemRefType>(*buffer).getMemorySpace()
                    : nullptr);
      tile = ToTensorOp::create(
          b, type, ToBufferOp::create(b, anyLayout, array, /*read_only=*/true));
      tileOps.insert(tile.getDefiningOp());
    }
    use.set(tile);
  }
}

/// The block copies as one, through a tile.
void Arrays::copyInKernel(OpBuilder &b, Location loc, Value from, Value to) {
  Value tile;
  if (auto buffer = from.getDefiningOp<ToBufferOp>();
      buffer && !isWritable.contains(buffer.getTensor())) {
    tile = buffer.getTensor();
  } else {
    tile = ToTensorOp::create(
        b, loc, memref::getTensorTypeFromMemRefType(from.getType()), from);
    tileOps.insert(tile.getDefiningOp());
  }
  tileOps.insert(MaterializeInDestinationOp::create(
      b, loc, Type(), tile, to, /*restrict=*/false, /*writable=*/true));
}

/// Bufferization leaves loops that carry their buffers, and for each insertion
/// that happened in place, a copy of a view to itself.
static void tidyUp(Operation *kernel) {
  MLIRContext *context = kernel->getContext();
  RewritePatternSet patterns(context);
  scf::ForOp::getCanonicalizationPatterns(patterns, context);
  memref::SubViewOp::getCanonicalizationPatterns(patterns, context);
  applyInside(kernel, std::move(patterns));
  IRRewriter rewriter(context);
  DominanceInfo dominance;
  eliminateCommonSubExpressions(rewriter, dominance, kernel);
  kernel->walk([](MaterializeInDestinationOp write) {
    auto read = write.getSource().getDefiningOp<ToTensorOp>();
    if (read && read == write->getPrevNode() &&
        read.getBuffer() == write.getDest())
      write.erase();
  });
  RewritePatternSet copies(context);
  memref::CopyOp::getCanonicalizationPatterns(copies, context);
  applyInside(kernel, std::move(copies));
}

LogicalResult Arrays::bufferize(Operation *root,
                                OneShotBufferizationOptions options) {
  for (Value array : isWritable.keys())
    readAsTile(array, options);
  // Bufferization would look through a `to_tensor`, and read its memory later.
  root->walk([&](Operation *insert) {
    if (!isa<tensor::InsertSliceOp, tensor::ParallelInsertSliceOp>(insert))
      return;
    OpOperand &source = insert->getOpOperand(0);
    auto read = source.get().getDefiningOp<ToTensorOp>();
    if (!tileOps.contains(read) || tileOps.contains(insert))
      return;
    OpBuilder b(read.getContext());
    b.setInsertionPointAfter(read);
    source.set(
        tensor::CastOp::create(b, read.getLoc(), source.get().getType(), read));
    tileOps.insert(source.get().getDefiningOp());
  });

  const bufferization::BufferizationOptions host = options;
  options.opFilter.denyOperation(
      [&](Operation *op) { return tileOps.contains(op); });
  options.allocationFn = [&](OpBuilder &b, Location loc, MemRefType type,
                             ValueRange sizes, unsigned) -> FailureOr<Value> {
    if (!findKernel(b.getBlock()->getParentOp()))
      return host.createAlloc(b, loc, type, sizes);
    return emitError(loc, "this needs a copy of a tensor that stands for "
                          "memory, and a kernel has no heap; read its old "
                          "elements before any is replaced");
  };
  options.memCpyFn = [&](OpBuilder &b, Location loc, Value from, Value to) {
    if (!findKernel(b.getBlock()->getParentOp()))
      return host.createMemCpy(b, loc, from, to);
    copyInKernel(b, loc, from, to);
    return success();
  };
  bufferization::BufferizationState state;
  return options.bufferizeFunctionBoundaries
             ? bufferization::runOneShotModuleBufferize(root, options, state)
             : bufferization::runOneShotBufferize(root, options, state);
}

/// The host's launches and outermost loops over blocks.
static SmallVector<Operation *> findHostKernels(Operation *root) {
  SmallVector<Operation *> kernels;
  root->walk<WalkOrder::PreOrder>([&](Operation *op) {
    bool isKernel =
        isa<gpu::LaunchOp>(op) || getMapping(op) == MappedTo::Blocks;
    if (isKernel)
      kernels.push_back(op);
    return isKernel || isa<gpu::GPUModuleOp>(op) ? WalkResult::skip()
                                                 : WalkResult::advance();
  });
  return kernels;
}

/// Such a kernel has no tiles.
static bool dividesTensorsAmongThreads(Operation *kernel) {
  return anyOpOf(kernel, [](Operation *op) {
    MappedTo target = getMapping(op);
    return (target == MappedTo::Threads || target == MappedTo::Other) &&
           isTileLevel(op);
  });
}

LogicalResult tile::bufferizeAroundTiles(Operation *root,
                                         OneShotBufferizationOptions options) {
  Arrays arrays;
  for (Operation *kernel : findHostKernels(root)) {
    if (dividesTensorsAmongThreads(kernel))
      continue;
    prepareSlices(kernel);
    if (failed(arrays.classify(kernel)))
      return failure();
  }
  options.opFilter.denyOperation([](Operation *op) {
    return op->getParentOfType<gpu::GPUModuleOp>() != nullptr;
  });
  if (failed(arrays.bufferize(root, options)))
    return failure();
  for (Operation *kernel : findHostKernels(root))
    tidyUp(kernel);
  return success();
}

LogicalResult tile::bufferizeKernelArrays(Operation *root) {
  SetVector<Operation *> kernels;
  root->walk([&](ToTensorOp read) {
    if (Operation *kernel = getEnclosingBody(read);
        kernel && read.getRestrict())
      kernels.insert(kernel);
  });
  for (Operation *kernel : kernels) {
    prepareSlices(kernel);
    Arrays arrays;
    if (failed(arrays.classify(kernel)) || failed(arrays.bufferize(kernel, {})))
      return failure();
    tidyUp(kernel);
  }
  return success();
}
