//===- AllocateScratch.cpp - The allocator of workgroup memory ------------===//
//
// For each kernel this lists the buffers (Inventory), finds which are in use at
// the same time (Lifetimes), chooses their addresses (MemoryPlan), and rewrites
// the code to use them (ApplyPlan).
//
//===----------------------------------------------------------------------===//

#include "Support/PassDialects.h"
#include "Workgroup/ApplyPlan.h"
#include "Workgroup/Peers.h"
#include "tile/Target/ModuleTargets.h"
#include "tile/Transforms/Passes.h"
#include "tile/Utils/Inlining.h"
#include "tile/Utils/Kernels.h"

namespace mlir::tile {
#define GEN_PASS_DEF_TILEALLOCATESCRATCH
#include "tile/Transforms/Passes.h.inc"
} // namespace mlir::tile

using namespace mlir;
using namespace mlir::tile;

namespace {
class Allocator {
public:
  Allocator(Operation *module, const Chip &chip, bool separateBuffers)
      : module(module), chip(chip), separateBuffers(separateBuffers) {}

  LogicalResult run();

private:
  SmallVector<FunctionOpInterface> listFunctions(bool kernels) const;
  LogicalResult allocateInKernel(FunctionOpInterface kernel);
  SmallVector<Operation *> copyCallees(FunctionOpInterface kernel);
  void eraseUnusedOriginals();

  Operation *module;
  const Chip &chip;
  bool separateBuffers;
  /// The functions that some kernel has copied, and the globals that one moved.
  llvm::SetVector<Operation *> copiedFunctions, movedGlobals;
};
} // namespace

SmallVector<FunctionOpInterface> Allocator::listFunctions(bool kernels) const {
  SmallVector<FunctionOpInterface> functions;
  module->walk<WalkOrder::PreOrder>([&](FunctionOpInterface function) {
    if (isKernel(function) == kernels && !function.isExternal())
      functions.push_back(function);
    return WalkResult::skip();
  });
  return functions;
}

/// Gives `kernel` a copy of each function that it calls, so that their buffers
/// can move without regard to other kernels. Returns the copies.
SmallVector<Operation *> Allocator::copyCallees(FunctionOpInterface kernel) {
  SymbolTableCollection symbols;
  DenseMap<Operation *, Operation *> copies;
  SmallVector<Operation *> functions = {kernel};
  for (size_t i = 0; i < functions.size(); ++i)
    functions[i]->walk([&](CallOpInterface call) {
      FunctionOpInterface callee = getVisibleCallee(call);
      if (!callee)
        return;
      Operation *&copy = copies[callee];
      if (!copy) {
        copy = callee->clone();
        symbols.getSymbolTable(callee->getParentOp())
            .insert(copy, callee->getIterator());
        functions.push_back(copy);
        copiedFunctions.insert(callee);
      }
      call.setCalleeFromCallable(SymbolRefAttr::get(copy));
    });
  functions.erase(functions.begin());
  return functions;
}

static bool ownsEverything(const Inventory &inventory) {
  return llvm::all_of(inventory.buffers,
                      [](const Buffer &buffer) { return buffer.isOwned; }) &&
         llvm::all_of(inventory.dynamicValues,
                      [&](Value value) { return inventory.owns(value); });
}

LogicalResult Allocator::allocateInKernel(FunctionOpInterface kernel) {
  Inventory inventory(kernel);
  if (countUnsharedBytes(inventory) <= chip.workgroupBytes) {
    // Linked code may name a global, so it stays unless space is short.
    for (Buffer &buffer : inventory.buffers)
      buffer.isMovable &= buffer.kind != Buffer::Kind::Global;
  } else if (!ownsEverything(inventory)) {
    inventory = Inventory(kernel, copyCallees(kernel));
  }
  FailureOr<MemoryPlan> plan = planMemory(inventory, chip);
  if (failed(plan))
    return failure();
  for (const Buffer &buffer : inventory.buffers)
    if (buffer.global && plan->offsets.contains(&buffer))
      movedGlobals.insert(buffer.global);
  return applyPlan(inventory, *plan, separateBuffers);
}

void Allocator::eraseUnusedOriginals() {
  if (!copiedFunctions.empty()) {
    // Going by uses would keep functions that only call each other.
    DenseSet<Operation *> used;
    module->walk([&](FunctionOpInterface function) {
      if (isKernel(function) || !copiedFunctions.contains(function))
        used.insert_range(Inventory(function).reached);
    });
    for (Operation *function : copiedFunctions)
      if (!used.contains(function))
        function->erase();
  }
  for (Operation *global : movedGlobals)
    if (SymbolTable::symbolKnownUseEmpty(global, global->getParentOp()))
      global->erase();
}

LogicalResult Allocator::run() {
  preparePeerAccesses(module, chip);
  // Kernels go first, since they may take over the buffers of their callees.
  SmallVector<FunctionOpInterface> kernels = listFunctions(/*kernels=*/true);
  for (FunctionOpInterface kernel : kernels)
    if (failed(allocateInKernel(kernel)))
      return failure();
  eraseUnusedOriginals();
  for (FunctionOpInterface function : listFunctions(/*kernels=*/false)) {
    // Beside kernels, a function has been counted by them or is dead code. In a
    // library, it must fit by itself.
    Inventory inventory(function);
    FailureOr<MemoryPlan> plan =
        kernels.empty() ? planMemory(inventory, chip) : MemoryPlan();
    if (failed(plan) || failed(applyPlan(inventory, *plan, separateBuffers)))
      return failure();
  }
  updateLaunches(module);
  return success();
}

LogicalResult tile::allocateScratch(Operation *root, const Chip &chip) {
  return Allocator(root, chip, /*separateBuffers=*/false).run();
}

namespace {
struct AllocateScratch : tile::impl::TileAllocateScratchBase<AllocateScratch> {
  using Base::Base;

  bool canScheduleOn(RegisteredOperationName name) const override {
    return name.hasTrait<OpTrait::SymbolTable>();
  }

  void runOnOperation() override {
    const Chip *target = resolveChip(getOperation(), chip);
    if (!target ||
        failed(Allocator(getOperation(), *target, separateBuffers).run()))
      signalPassFailure();
  }
};
} // namespace
