//===- TileRules.cpp - Which ops on tiles can be distributed --------------===//

#include "Support/TileRules.h"

#include "Privatize/Aliases.h"
#include "Support/CodeSize.h"
#include "Support/PassDialects.h"
#include "mlir/Analysis/TopologicalSortUtils.h"
#include "mlir/Dialect/UB/IR/UBOps.h"
#include "mlir/IR/PatternMatch.h"
#include "mlir/Transforms/RegionUtils.h"
#include "tile/Analysis/ControlFlow.h"
#include "tile/Analysis/Provenance.h"
#include "tile/Analysis/Uniformity.h"
#include "tile/Target/ModuleTargets.h"
#include "tile/Utils/Threads.h"

using namespace mlir;
using namespace mlir::tile;

bool tile::isTile(Value value) { return isa<TensorType>(value.getType()); }

bool tile::isElementwise(Operation *op) {
  return op->hasTrait<OpTrait::Elementwise>() &&
         op->hasTrait<OpTrait::Scalarizable>();
}

SetVector<Value> tile::traceElementwise(Value value) {
  SetVector<Value> sources;
  sources.insert(value);
  for (size_t i = 0; i < sources.size(); ++i)
    if (Operation *op = sources[i].getDefiningOp();
        op && op->hasTrait<OpTrait::Elementwise>())
      sources.insert_range(op->getOperands());
  return sources;
}

bool tile::isTileSource(Operation *op) {
  if (auto constant = dyn_cast<arith::ConstantOp>(op))
    return isa<DenseIntOrFPElementsAttr>(constant.getValue());
  return isa<IotaOp, tensor::SplatOp, tensor::FromElementsOp, tensor::EmptyOp,
             ub::PoisonOp>(op);
}

bool tile::forwardsTiles(Operation *op) {
  return isa<scf::ForOp, scf::WhileOp, scf::IfOp, scf::IndexSwitchOp,
             scf::ExecuteRegionOp, scf::YieldOp, scf::ConditionOp, cf::BranchOp,
             cf::CondBranchOp, cf::SwitchOp>(op);
}

// A seq_cst load needs the leading fence too, so it starts as a release does.
bool tile::isBlockRelease(AtomicOpInterface op) {
  return releases(op.getMemoryOrder());
}

bool tile::isBlockAcquire(AtomicOpInterface op) {
  return acquires(op.getMemoryOrder()) && !isa<AtomicStoreOp>(op);
}

static void appendInOrder(Operation *root, SmallVector<Operation *> &ops) {
  for (Region &region : root->getRegions())
    for (Block *block : getBlocksSortedByDominance(region))
      for (Operation &op : *block) {
        ops.push_back(&op);
        appendInOrder(&op, ops);
      }
}

SmallVector<Operation *> tile::getOpsInOrder(Operation *root) {
  SmallVector<Operation *> ops;
  appendInOrder(root, ops);
  return ops;
}

static LogicalResult verifyType(Operation *op, Type type, int64_t threads) {
  if (failed(verifyTileShape(op, type)))
    return failure();
  Type element = getElementTypeOrSelf(type);
  if (!element.isIndex() && !isPointer(element) &&
      !(element.isIntOrFloat() && element.getIntOrFloatBitWidth() <= 64))
    return op->emitOpError("needs tiles of numbers of up to 64 bits, not ")
           << type;
  const Layout *layout = hasLayout(type) ? &getLayout(type) : nullptr;
  if (layout && threads % layout->getNumThreads() != 0)
    return op->emitOpError("has a layout for ")
           << layout->getNumThreads() << " threads in a block of " << threads;
  return success();
}

static LogicalResult verifyMemory(AccessOpInterface op, const Chip &chip) {
  auto memref = dyn_cast<MemRefType>(op.getBase().getType());
  if (memref && !memref.isStrided())
    return op.emitOpError("needs a memref with a strided layout; run "
                          "--normalize-memrefs first");
  if (mayBeUnshared(op.getBase()))
    return op.emitOpError("needs memory that the block shares, not a thread's "
                          "private memory");
  auto atomic = dyn_cast<AtomicOpInterface>(*op);
  if (atomic && atomic.getScope() == Scope::Cluster && !chip.has(Clusters))
    return op.emitOpError("has scope(cluster), but ")
           << chip.name << " has no clusters";
  return success();
}

static LogicalResult verifyDistributable(Operation *op, const Chip &chip) {
  std::optional<int64_t> threads = getKnownThreadCount(op);
  if (!threads || *threads < 1 || *threads > kMaxBlockThreads)
    return op->emitOpError("works on tiles, so its function needs a "
                           "known_block_size of 1 to 1024 threads");
  for (Type type :
       llvm::concat<Type>(op->getOperandTypes(), op->getResultTypes()))
    if (isa<TensorType>(type) && failed(verifyType(op, type, *threads)))
      return failure();
  if (auto access = dyn_cast<AccessOpInterface>(op))
    return verifyMemory(access, chip);
  if (auto extract = dyn_cast<tensor::ExtractOp>(op)) {
    if (extract.getTensor().getType().getNumElements() != 1)
      return op->emitOpError("can only read a tile of one element; run "
                             "--convert-tensor-to-tile first");
    return success();
  }
  if (!isElementwise(op) && !isTileSource(op) && !forwardsTiles(op) &&
      !isa_and_nonnull<TileDialect>(op->getDialect()))
    return op->emitOpError(
        "cannot be distributed over threads; tiles go only "
        "through tile ops, elementwise ops and control flow");
  return success();
}

static LogicalResult verifyUniformOperand(Operation *op, Value operand,
                                          Uniformity level) {
  if (!variesInBlock(level))
    return success();
  InFlightDiagnostic error =
      op->emitOpError("needs scalar operands that are the same in all threads");
  error.attachNote(operand.getLoc())
      << "this one depends on the " << describeDependence(level);
  return error;
}

/// Whether `branch` chooses between tiles for one block argument, as a select
/// does.
static bool selectsTile(Operation *branch) {
  llvm::SmallDenseMap<Value, Value> sent;
  for (OpOperand &use : branch->getOpOperands())
    if (isTile(use.get()))
      for (Value argument : getReceivers(use))
        if (sent.try_emplace(argument, use.get()).first->second != use.get())
          return true;
  return false;
}

static LogicalResult verifyUniform(Operation *op,
                                   const UniformityAnalysis &uniformity) {
  // Each thread can compute these alone, and passes sink them into branches.
  bool isLocal = !forwardsTiles(op) && isMemoryEffectFree(op);
  auto [level, cause] = uniformity.getControl(op);
  if (variesInBlock(level) && !isLocal) {
    InFlightDiagnostic error =
        op->emitOpError("needs the whole block, but is under control flow that "
                        "depends on the ");
    error << describeDependence(level);
    error.attachNote(cause->getLoc()) << "the threads diverge here";
    return error;
  }
  if (isa<cf::CondBranchOp, cf::SwitchOp>(op) && selectsTile(op)) {
    Value choice = op->getOperand(0);
    return verifyUniformOperand(op, choice, uniformity.get(choice));
  }
  if (forwardsTiles(op) || isa<FromFragmentOp>(op))
    return success();
  SmallVector<Value> operands(op->getOperands());
  // A combiner can use values from outside, and any thread may run it.
  for (Region &combiner : op->getRegions())
    if (!combiner.empty())
      llvm::append_range(operands, combiner.front().back().getOperands());
  return success(llvm::all_of(operands, [&](Value operand) {
    return succeeded(
        verifyUniformOperand(op, operand, uniformity.get(operand)));
  }));
}

/// Reports the first op in `function` that cannot be distributed, or that not
/// all threads reach although they must.
static LogicalResult verifyTiles(FunctionOpInterface function,
                                 const Chip &chip) {
  if (llvm::any_of(function.getArguments(), isTile))
    return function.emitOpError("takes a tile, so it must be inlined into a "
                                "kernel; a kernel takes memrefs");
  DenseMap<Operation *, UniformityAnalysis> analyses;
  WalkResult result = function.walk([&](Operation *op) -> WalkResult {
    auto region = dyn_cast<PrivatizeOp>(op);
    if (!region && !isTileLevel(op))
      return success();
    if (failed(region ? verifyPrivatizedAccesses(region)
                      : verifyDistributable(op, chip)))
      return failure();
    Operation *body = getEnclosingBody(op);
    return verifyUniform(
        op, analyses.try_emplace(body, body, chip.warpSize).first->second);
  });
  return failure(result.wasInterrupted());
}

LogicalResult tile::transformTileFunctions(
    Operation *root, StringRef chipName,
    function_ref<LogicalResult(FunctionOpInterface, const Chip &)> transform,
    bool checksSize) {
  const Chip *chip = resolveChip(root, chipName);
  if (!chip)
    return failure();
  llvm::SetVector<FunctionOpInterface> functions;
  root->walk([&](Operation *op) {
    if (!isTileLevel(op) && !isa<PrivatizeOp>(op))
      return;
    if (auto function = op->getParentOfType<FunctionOpInterface>())
      functions.insert(function);
  });
  IRRewriter rewriter(root->getContext());
  for (FunctionOpInterface function : functions) {
    (void)eraseUnreachableBlocks(rewriter, function->getRegions());
    if (failed(verifyTiles(function, *chip)) ||
        (checksSize && failed(verifyCodeSize(function, *chip))))
      return failure();
  }
  return success(llvm::all_of(functions, [&](FunctionOpInterface function) {
    return succeeded(transform(function, *chip));
  }));
}
