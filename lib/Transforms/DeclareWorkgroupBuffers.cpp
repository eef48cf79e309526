//===- DeclareWorkgroupBuffers.cpp - One buffer for each allocation -------===//

#include "Support/PassDialects.h"
#include "Support/WorkgroupMemory.h"
#include "tile/Analysis/Provenance.h"
#include "tile/Analysis/Uniformity.h"
#include "tile/Transforms/Passes.h"
#include "tile/Utils/Inlining.h"
#include "tile/Utils/Kernels.h"

#include <set>

namespace mlir::tile {
#define GEN_PASS_DEF_TILEDECLAREWORKGROUPBUFFERS
#include "tile/Transforms/Passes.h.inc"
} // namespace mlir::tile

using namespace mlir;
using namespace mlir::tile;

static bool isInWorkgroup(Value memref) {
  return getStatedSpace(memref.getType()) == Space::Workgroup;
}

static bool isWorkgroupAllocation(Operation *op) {
  return isa_and_nonnull<memref::AllocOp, memref::AllocaOp>(op) &&
         isInWorkgroup(op->getResult(0));
}

/// Calls `visit` for each allocation in `function` that `value` may come from.
static void forEachAllocation(Value value, Operation *function,
                              function_ref<void(Operation *)> visit) {
  if (!isMemory(value))
    return;
  for (Value root : Provenance(value).roots)
    if (Operation *op = root.getDefiningOp();
        isWorkgroupAllocation(op) && function->isAncestor(op))
      visit(op);
}

static Operation *findReturnedAllocation(FunctionOpInterface function) {
  Operation *found = nullptr;
  for (Block &block : function.getFunctionBody())
    if (!block.getTerminator()->hasSuccessors())
      for (Value returned : block.getTerminator()->getOperands())
        forEachAllocation(returned, function,
                          [&](Operation *op) { found = op; });
  return found;
}

namespace {
/// All executions of an allocation share one buffer. This finds those that can
/// run again, and refuses the ones for which the sharing would show.
class Reuse {
public:
  explicit Reuse(Operation *module);

  LogicalResult verify();

  llvm::SetVector<Operation *> repeated;

private:
  void refuse(Operation *allocation, Location cause, StringRef why);
  void verifyLifetimes(FunctionOpInterface function);
  /// `divergence` is a branch in a caller that only some threads take, or null.
  void verifyUniform(Operation *function, const UniformityAnalysis &uniformity,
                     Operation *divergence);

  CallSites calls;
  /// The functions that hold such an allocation, or call one that does.
  llvm::SetVector<Operation *> functions;
  std::set<std::tuple<Operation *, std::vector<Uniformity>, bool>> contexts;
  DenseSet<Operation *> refused;
};
} // namespace

Reuse::Reuse(Operation *module) : calls(module) {
  module->walk([&](Operation *op) {
    if (isWorkgroupAllocation(op) && getEnclosingBody(op) &&
        canRunAgain(op, &calls)) {
      repeated.insert(op);
      functions.insert(getEnclosingBody(op));
    }
  });
  for (size_t i = 0; i < functions.size(); ++i)
    for (CallOpInterface call : calls.of(functions[i]))
      if (Operation *caller = getEnclosingBody(call))
        functions.insert(caller);
}

void Reuse::refuse(Operation *allocation, Location cause, StringRef why) {
  if (repeated.contains(allocation) && refused.insert(allocation).second)
    allocation
            ->emitOpError("in workgroup memory can run again, but cannot give "
                          "a new buffer each time; allocate it once, outside")
            .attachNote(cause)
        << why;
}

void Reuse::verifyLifetimes(FunctionOpInterface function) {
  if (Operation *returned = findReturnedAllocation(function))
    refuse(returned, function.getLoc(),
           "this function returns it, and is not inlined");
  bool isRecursive = calls.isRecursive(function);
  DominanceInfo dominance;
  function.walk([&](Block *block) {
    // A value that comes from an allocation and also dominates it belongs to an
    // earlier execution.
    for (BlockArgument carried : block->getArguments())
      forEachAllocation(carried, function, [&](Operation *op) {
        if (dominance.properlyDominates(carried, op))
          refuse(op, block->getParentOp()->getLoc(),
                 "this carries the buffer into the next iteration");
      });
    for (Operation &op : *block) {
      if (isRecursive)
        refuse(&op, function.getLoc(), "this function is recursive");
      for (OpOperand &use : op.getOpOperands())
        if (storesAddress(use))
          forEachAllocation(use.get(), function, [&](Operation *stored) {
            refuse(stored, op.getLoc(), "this stores the buffer's address");
          });
    }
  });
}

void Reuse::verifyUniform(Operation *function,
                          const UniformityAnalysis &uniformity,
                          Operation *divergence) {
  function->walk([&](Operation *op) {
    FunctionOpInterface callee = getVisibleCallee(op);
    if (!repeated.contains(op) && !functions.contains(callee))
      return;
    auto [level, cause] = uniformity.getControl(op);
    Operation *branch = variesInBlock(level) ? cause : divergence;
    if (branch)
      refuse(
          op, branch->getLoc(),
          "reusing the buffer takes a barrier, but the threads diverge here");
    auto call = dyn_cast<CallOpInterface>(op);
    if (call &&
        contexts.emplace(callee, uniformity.getArguments(call), branch).second)
      verifyUniform(callee, uniformity.analyzeCallee(call), branch);
  });
}

LogicalResult Reuse::verify() {
  for (Operation *function : functions) {
    if (auto callable = dyn_cast<FunctionOpInterface>(function))
      verifyLifetimes(callable);
    if (calls.of(function).empty())
      verifyUniform(function, UniformityAnalysis(function, std::nullopt),
                    /*divergence=*/nullptr);
  }
  return success(refused.empty());
}

static LogicalResult declare(Operation *allocation, bool isRepeated,
                             bool defer) {
  auto type = cast<MemRefType>(allocation->getResult(0).getType());
  auto function = allocation->getParentOfType<FunctionOpInterface>();
  if (!function || !type.hasStaticShape() || !type.getLayout().isIdentity())
    return allocation->emitOpError(
        "in workgroup memory must be in a function, and "
        "have a static shape and the default layout");
  auto stated = allocation->getAttrOfType<IntegerAttr>("alignment");
  if (stated && !llvm::isPowerOf2_64(stated.getInt()))
    return allocation->emitOpError("needs an alignment that is a power of 2");
  int64_t alignment = std::max(stated ? stated.getInt() : 1, kScratchAlignment);
  Emitter b(allocation);
  // Slower threads may still be using the buffer of the previous execution.
  if (isRepeated)
    gpu::BarrierOp::create(b);
  // A later pass may inline a function that is not a kernel.
  Attribute id;
  if (isRepeated && !isKernel(function))
    id = DistinctAttr::create(b.getUnitAttr());
  Value buffer = defer ? allocateWorkgroupBuffer(b, type, alignment, id)
                       : declareGlobal(b, function, "buffer", type,
                                       /*contents=*/{}, alignment);
  allocation->getResult(0).replaceAllUsesWith(buffer);
  allocation->erase();
  return success();
}

/// `gpu.func` accepts buffers whose type names no space, but cannot lower them.
/// Nor, for NVIDIA, can it lower private ones that name theirs by its number.
static void stateSpace(ArrayRef<BlockArgument> buffers,
                       gpu::AddressSpace space) {
  for (BlockArgument buffer : buffers) {
    auto type = cast<MemRefType>(buffer.getType());
    bool isNumbered = isa_and_nonnull<IntegerAttr>(type.getMemorySpace());
    if (type.getMemorySpace() && !(isNumbered && statesPrivateSpace(type)))
      continue;
    buffer.setType(MemRefType(MemRefType::Builder(type).setMemorySpace(
        gpu::AddressSpaceAttr::get(type.getContext(), space))));
    OpBuilder b = OpBuilder::atBlockBegin(buffer.getOwner());
    auto asWritten =
        memref::MemorySpaceCastOp::create(b, buffer.getLoc(), type, buffer);
    buffer.replaceAllUsesExcept(asWritten, asWritten);
  }
}

namespace {
struct DeclareWorkgroupBuffers
    : tile::impl::TileDeclareWorkgroupBuffersBase<DeclareWorkgroupBuffers> {
  using Base::Base;

  bool canScheduleOn(RegisteredOperationName name) const override {
    return name.hasTrait<OpTrait::SymbolTable>();
  }

  void runOnOperation() override {
    if (failed(inlineCalls(getOperation(), findReturnedAllocation,
                           "a workgroup allocation as its result")))
      return signalPassFailure();
    Reuse reuse(getOperation());
    if (failed(reuse.verify()))
      return signalPassFailure();
    getOperation()->walk([&](Operation *op) {
      if (auto function = dyn_cast<gpu::GPUFuncOp>(op)) {
        stateSpace(function.getWorkgroupAttributions(),
                   gpu::AddressSpace::Workgroup);
        stateSpace(function.getPrivateAttributions(),
                   gpu::AddressSpace::Private);
      }
      if (isa<memref::DeallocOp>(op) && isInWorkgroup(op->getOperand(0)))
        op->erase();
      else if (isWorkgroupAllocation(op) &&
               failed(declare(op, reuse.repeated.contains(op), defer)))
        signalPassFailure();
    });
  }
};
} // namespace
