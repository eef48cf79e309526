//===- Memory.cpp - Where a memref or pointer points ----------------------===//

#include "tile/IR/Memory.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/GPU/IR/GPUDialect.h"
#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Interfaces/ViewLikeInterface.h"
#include "llvm/ADT/SetVector.h"

using namespace mlir;
using namespace mlir::tile;

static std::optional<Space> getNumberedSpace(int64_t number) {
  for (Space space : {Space::Generic, Space::Global, Space::Workgroup})
    if (number == static_cast<int64_t>(space))
      return space;
  return std::nullopt;
}

std::optional<Space> tile::getStatedSpace(Type type) {
  if (auto pointer = dyn_cast<LLVM::LLVMPointerType>(type))
    return getNumberedSpace(pointer.getAddressSpace());
  Attribute space = cast<BaseMemRefType>(type).getMemorySpace();
  if (!space)
    return Space::Generic;
  if (auto number = dyn_cast<IntegerAttr>(space))
    return getNumberedSpace(number.getValue().getSExtValue());
  if (auto named = dyn_cast<gpu::AddressSpaceAttr>(space)) {
    if (named.getValue() == gpu::AddressSpace::Global)
      return Space::Global;
    if (named.getValue() == gpu::AddressSpace::Workgroup)
      return Space::Workgroup;
  }
  return std::nullopt;
}

/// The values that `memory` is made from in one step; none if it is a root.
static SmallVector<Value> getSources(Value memory) {
  Operation *op = memory.getDefiningOp();
  if (auto view = dyn_cast_or_null<ViewLikeOpInterface>(op))
    return {view.getViewSource()};
  if (auto select = dyn_cast_or_null<arith::SelectOp>(op))
    return {select.getTrueValue(), select.getFalseValue()};
  if (isa_and_nonnull<memref::DistinctObjectsOp>(op))
    return {op->getOperand(cast<OpResult>(memory).getResultNumber())};
  if (isa_and_nonnull<memref::TransposeOp, LLVM::AddrSpaceCastOp, LLVM::GEPOp>(
          op))
    return {op->getOperand(0)};

  SmallVector<Value> sources;
  auto argument = dyn_cast<BlockArgument>(memory);
  if (argument && !argument.getOwner()->isEntryBlock()) {
    Block *block = argument.getOwner();
    for (auto it = block->pred_begin(); it != block->pred_end(); ++it) {
      auto branch = dyn_cast<BranchOpInterface>((*it)->getTerminator());
      Value source = branch
                         ? branch.getSuccessorOperands(
                               it.getSuccessorIndex())[argument.getArgNumber()]
                         : Value();
      if (!source)
        return {};
      sources.push_back(source);
    }
    return sources;
  }
  Operation *owner = argument ? argument.getOwner()->getParentOp() : op;
  if (auto branch = dyn_cast<RegionBranchOpInterface>(owner)) {
    RegionBranchSuccessorMapping forwarded;
    branch.getSuccessorOperandInputMapping(forwarded);
    for (auto &[operand, inputs] : forwarded)
      if (llvm::is_contained(inputs, memory))
        sources.push_back(operand->get());
  }
  return sources;
}

SmallVector<Value> tile::getMemoryRoots(Value memory) {
  SmallVector<Value> roots;
  llvm::SmallSetVector<Value, 8> seen;
  seen.insert(memory);
  for (size_t i = 0; i < seen.size(); ++i) {
    SmallVector<Value> sources = getSources(seen[i]);
    if (sources.empty())
      roots.push_back(seen[i]);
    seen.insert_range(sources);
  }
  return roots;
}

static Space getRootSpace(Value root) {
  Space stated = getStatedSpace(root.getType()).value_or(Space::Generic);
  auto argument = dyn_cast<BlockArgument>(root);
  if (stated != Space::Generic || !argument ||
      !isa<BaseMemRefType>(root.getType()))
    return stated;
  auto function = dyn_cast<gpu::GPUFuncOp>(argument.getOwner()->getParentOp());
  // Its workgroup and private buffers follow its arguments.
  bool isKernelArgument = function && function.isKernel() &&
                          argument.getOwner()->isEntryBlock() &&
                          argument.getArgNumber() < function.getNumArguments();
  return isKernelArgument ? Space::Global : Space::Generic;
}

Space tile::getProvedSpace(Value memory) {
  Space stated = getStatedSpace(memory.getType()).value_or(Space::Generic);
  if (stated != Space::Generic)
    return stated;
  auto spaces = llvm::map_to_vector(getMemoryRoots(memory), getRootSpace);
  return !spaces.empty() && llvm::all_equal(spaces) ? spaces[0]
                                                    : Space::Generic;
}

bool tile::mayBeThreadPrivate(Value memory) {
  return llvm::any_of(getMemoryRoots(memory), [](Value root) {
    std::optional<Space> space = getStatedSpace(root.getType());
    return !space || (space != Space::Workgroup &&
                      isa_and_nonnull<memref::AllocaOp, LLVM::AllocaOp>(
                          root.getDefiningOp()));
  });
}
