//===- Memory.cpp - The memory spaces of types ----------------------------===//

#include "tile/IR/Memory.h"

#include "mlir/Dialect/GPU/IR/GPUDialect.h"
#include "mlir/Dialect/LLVMIR/LLVMDialect.h"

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
  if (auto vector = dyn_cast<VectorType>(type))
    return getStatedSpace(vector.getElementType());
  auto memref = dyn_cast<BaseMemRefType>(type);
  Attribute space = memref ? memref.getMemorySpace() : nullptr;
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

bool tile::statesPrivateSpace(Type type) {
  if (auto pointer = dyn_cast<LLVM::LLVMPointerType>(type))
    return pointer.getAddressSpace() == kPrivateAddressSpace;
  auto memref = dyn_cast<BaseMemRefType>(type);
  Attribute space = memref ? memref.getMemorySpace() : nullptr;
  if (auto number = dyn_cast_if_present<IntegerAttr>(space))
    return number.getValue() == kPrivateAddressSpace;
  auto named = dyn_cast_if_present<gpu::AddressSpaceAttr>(space);
  return named && named.getValue() == gpu::AddressSpace::Private;
}
