//===- Provenance.cpp - Which buffer a memref or pointer comes from -------===//

#include "tile/Analysis/Provenance.h"

#include "mlir/Dialect/GPU/IR/GPUDialect.h"
#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Interfaces/ViewLikeInterface.h"
#include "tile/IR/Clusters.h"
#include "tile/IR/TileOps.h"
#include "tile/Utils/Inlining.h"
#include "tile/Utils/Kernels.h"

using namespace mlir;
using namespace mlir::tile;

bool tile::isMemory(Value value) {
  return isa<BaseMemRefType>(value.getType()) ||
         isPointer(getElementTypeOrSelf(value));
}

/// The operands that `memory` is a view, a cast or a choice of.
static SmallVector<Value> getViewed(Value memory) {
  Operation *op = memory.getDefiningOp();
  if (auto view = dyn_cast_or_null<ViewLikeOpInterface>(op))
    return {view.getViewSource()};
  if (auto select = dyn_cast_or_null<SelectLikeOpInterface>(op))
    return {select.getTrueValue(), select.getFalseValue()};
  if (isa_and_nonnull<memref::DistinctObjectsOp>(op))
    return {op->getOperand(cast<OpResult>(memory).getResultNumber())};
  if (isa_and_nonnull<memref::TransposeOp, LLVM::AddrSpaceCastOp, LLVM::GEPOp,
                      HwAddressOp>(op))
    return {op->getOperand(0)};
  return {};
}

/// The function that takes `value` from its caller, or null. The buffers that a
/// `gpu.func` declares are block arguments too, but come from no caller.
static FunctionOpInterface getFunctionOfArgument(Value value) {
  auto argument = dyn_cast<BlockArgument>(value);
  if (!argument || !argument.getOwner()->isEntryBlock())
    return nullptr;
  auto function =
      dyn_cast<FunctionOpInterface>(argument.getOwner()->getParentOp());
  return function && argument.getArgNumber() < function.getNumArguments()
             ? function
             : nullptr;
}

static SmallVector<Value> getReturned(FunctionOpInterface function,
                                      unsigned position) {
  SmallVector<Value> returned;
  for (Block &block : function.getFunctionBody())
    if (Operation *exit = block.getTerminator();
        !exit->hasSuccessors() && position < exit->getNumOperands())
      returned.push_back(exit->getOperand(position));
  return returned;
}

Provenance::Provenance(Value memory, const CallSites *calls, Operation *stop) {
  // The calls through whose results the walk entered each function.
  llvm::SmallDenseMap<Operation *, SmallVector<CallOpInterface>> entered;
  auto getSent = [&](Value value) -> SmallVector<Value> {
    if (FunctionOpInterface callee = getVisibleCallee(value.getDefiningOp())) {
      auto call = value.getDefiningOp<CallOpInterface>();
      entered[callee].push_back(call);
      SmallVector<Value> sent =
          getReturned(callee, cast<OpResult>(value).getResultNumber());
      for (auto [argument, passed] :
           llvm::zip(callee.getArguments(), call.getArgOperands()))
        if (ancestors.contains(argument))
          sent.push_back(passed);
      return sent;
    }
    FunctionOpInterface function = getFunctionOfArgument(value);
    if (!function)
      return getSenders(value);
    if (!calls && function->isAncestor(memory.getParentBlock()->getParentOp()))
      return {};
    return llvm::map_to_vector(
        calls ? calls->of(function) : ArrayRef(entered[function]),
        [&](CallOpInterface call) -> Value {
          return call
              .getArgOperands()[cast<BlockArgument>(value).getArgNumber()];
        });
  };

  ancestors.insert(memory);
  for (size_t i = 0; i < ancestors.size(); ++i) {
    Value value = ancestors[i];
    SmallVector<Value> sources;
    if (!stop || value.getDefiningOp() != stop) {
      sources = getViewed(value);
      if (sources.empty()) {
        sources = getSent(value);
        crossesControlFlow |= !sources.empty();
      }
    }
    if (sources.empty())
      roots.push_back(value);
    ancestors.insert_range(sources);
  }
}

RootKind tile::classifyRoot(Value root) {
  if (getFunctionOfArgument(root))
    return RootKind::Argument;
  if (auto argument = dyn_cast<BlockArgument>(root))
    return argument.getOwner()->isEntryBlock() &&
                   isa<gpu::GPUFuncOp, gpu::LaunchOp>(
                       argument.getOwner()->getParentOp())
               ? RootKind::Local
               : RootKind::Opaque;
  Operation *op = root.getDefiningOp();
  if (isa<memref::GetGlobalOp, LLVM::AddressOfOp, gpu::DynamicSharedMemoryOp>(
          op))
    return RootKind::Global;
  return isa<memref::AllocOp, memref::AllocaOp, LLVM::AllocaOp, HwAllocOp>(op)
             ? RootKind::Local
             : RootKind::Opaque;
}

/// Null for the dynamic workgroup memory, at which every workgroup global
/// without a definition also starts.
static Attribute getGlobalName(Value root) {
  Operation *op = root.getDefiningOp();
  FlatSymbolRefAttr name;
  if (auto global = dyn_cast<memref::GetGlobalOp>(op))
    name = global.getNameAttr();
  else if (auto address = dyn_cast<LLVM::AddressOfOp>(op))
    name = address.getGlobalNameAttr();
  if (!name || getStatedSpace(root.getType()) != Space::Workgroup)
    return name;
  Operation *symbol = SymbolTable::lookupNearestSymbolFrom(op, name);
  if (auto global = dyn_cast_if_present<memref::GlobalOp>(symbol))
    return global.isExternal() ? nullptr : name;
  auto global = dyn_cast_if_present<LLVM::GlobalOp>(symbol);
  return global && global.getLinkage() == LLVM::Linkage::External ? nullptr
                                                                  : name;
}

bool tile::isSameRoot(Value a, Value b) {
  return a == b || (classifyRoot(a) == RootKind::Global &&
                    classifyRoot(b) == RootKind::Global &&
                    getGlobalName(a) == getGlobalName(b));
}

bool tile::shareRoot(Value a, Value b) {
  Provenance second(b);
  return llvm::any_of(Provenance(a).roots, [&](Value one) {
    return llvm::any_of(second.roots,
                        [&](Value other) { return isSameRoot(one, other); });
  });
}

bool tile::mayBeViewOf(Value view, Value source) {
  // These keep all elements, so a part of their operand is a part of them.
  while (isa_and_nonnull<memref::AssumeAlignmentOp, memref::CastOp,
                         memref::CollapseShapeOp, memref::DistinctObjectsOp,
                         memref::ExpandShapeOp, memref::MemorySpaceCastOp,
                         memref::TransposeOp>(source.getDefiningOp()))
    source = getViewed(source).front();
  auto isSource = [&](Value ancestor) { return isSameRoot(ancestor, source); };
  if (!isInLoop(&source.getParentBlock()->front()))
    return llvm::any_of(Provenance(view).ancestors, isSource);
  // Control flow may bring what `source` was in an earlier iteration, which is
  // another buffer if the loop swaps two. So only views are followed here.
  llvm::SmallSetVector<Value, 8> viewed;
  viewed.insert(view);
  for (size_t i = 0; i < viewed.size(); ++i)
    viewed.insert_range(getViewed(viewed[i]));
  return llvm::any_of(viewed, isSource);
}

static Space getRootSpace(Value root) {
  Space stated = getStatedSpace(root.getType()).value_or(Space::Generic);
  // Only the host can have made a kernel's memref.
  auto function = dyn_cast_if_present<gpu::GPUFuncOp>(
      getFunctionOfArgument(root).getOperation());
  return stated == Space::Generic && function && isKernel(function) &&
                 isa<BaseMemRefType>(root.getType())
             ? Space::Global
             : stated;
}

Space tile::getProvedSpace(Value memory) {
  Space stated = getStatedSpace(memory.getType()).value_or(Space::Generic);
  if (stated != Space::Generic)
    return stated;
  auto spaces = llvm::map_to_vector(Provenance(memory).roots, getRootSpace);
  return !spaces.empty() && llvm::all_equal(spaces) ? spaces[0]
                                                    : Space::Generic;
}

bool tile::isThreadPrivate(Value root) {
  if (statesPrivateSpace(root.getType()))
    return true;
  if (auto function =
          dyn_cast<gpu::GPUFuncOp>(root.getParentBlock()->getParentOp()))
    if (llvm::is_contained(function.getPrivateAttributions(), root))
      return true;
  return isa_and_nonnull<memref::AllocaOp, LLVM::AllocaOp>(
             root.getDefiningOp()) &&
         getStatedSpace(root.getType()) != Space::Workgroup;
}

bool tile::mayBeUnshared(Value memory, const CallSites *calls) {
  return llvm::any_of(Provenance(memory, calls).roots, [&](Value root) {
    // A peer's memory is shared once it has been cast to the generic space.
    Type type = (statesClusterSpace(root.getType()) ? memory : root).getType();
    return !getStatedSpace(type) || isThreadPrivate(root);
  });
}

bool tile::storesAddress(OpOperand &use) {
  if (auto access = dyn_cast<AccessOpInterface>(use.getOwner()))
    return use.getOperandNumber() < access.getValueOperands().size();
  if (auto access = dyn_cast<MultiAccessOp>(use.getOwner()))
    return use.getOperandNumber() < access.getValues().size();
  return isa<memref::StoreOp, LLVM::StoreOp>(use.getOwner()) &&
         use.getOperandNumber() == 0;
}

bool tile::exposesAddress(OpOperand &use) {
  Operation *user = use.getOwner();
  if (storesAddress(use))
    return true;
  return isMemoryEffectFree(user) && user->getNumRegions() == 0 &&
         user->getNumResults() != 0 &&
         !isa<memref::DimOp, memref::RankOp>(user) &&
         getViewed(user->getResult(0)).empty();
}
