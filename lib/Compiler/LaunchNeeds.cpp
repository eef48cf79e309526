//===- LaunchNeeds.cpp - What a lowered kernel asks of a launch -----------===//

#include "LaunchNeeds.h"

#include "mlir/Dialect/GPU/IR/GPUDialect.h"
#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "mlir/Dialect/LLVMIR/NVVMDialect.h"
#include "tile/IR/Memory.h"
#include "tile/Utils/DynamicMemory.h"
#include "tile/Utils/Kernels.h"

using namespace mlir;
using namespace mlir::tile;

/// The functions and globals that `kernel` refers to, directly or not.
static SetVector<Operation *> findReachableSymbols(Operation *kernel,
                                                   const SymbolTable &symbols) {
  SetVector<Operation *> reached;
  reached.insert(kernel);
  for (size_t next = 0; next < reached.size(); ++next)
    reached[next]->walk([&](Operation *op) {
      FlatSymbolRefAttr name;
      if (auto address = dyn_cast<LLVM::AddressOfOp>(op))
        name = address.getGlobalNameAttr();
      else if (auto call = dyn_cast<LLVM::CallOp>(op))
        name = call.getCalleeAttr();
      if (Operation *symbol = name ? symbols.lookup(name.getAttr()) : nullptr)
        reached.insert(symbol);
    });
  return reached;
}

static void measureWorkgroupMemory(Operation *kernel,
                                   const SymbolTable &symbols,
                                   KernelSignature &signature) {
  DataLayout layout = DataLayout::closest(kernel);
  uint64_t &bytes = signature.staticWorkgroupBytes;
  uint64_t dynamicAlignment = 1;
  for (Operation *symbol : findReachableSymbols(kernel, symbols)) {
    auto global = dyn_cast<LLVM::GlobalOp>(symbol);
    if (!global || global.getAddrSpace() != unsigned(Space::Workgroup))
      continue;
    uint64_t size = layout.getTypeSize(global.getType());
    uint64_t alignment = global.getAlignment().value_or(
        layout.getTypeABIAlignment(global.getType()));
    // Both back ends take an external array of no elements to be the memory
    // that the launch sizes.
    if (size == 0 && global.getLinkage() == LLVM::Linkage::External) {
      signature.usesDynamicWorkgroupMemory = true;
      dynamicAlignment = std::max(dynamicAlignment, alignment);
    } else {
      bytes = llvm::alignTo(bytes, alignment) + size;
    }
  }
  if (auto onGPU = kernel->getAttrOfType<IntegerAttr>(kStaticBytesAttr))
    bytes = onGPU.getValue().getLimitedValue();
  signature.dynamicWorkgroupBytes = getReservedBytes(kernel);
  if (signature.dynamicWorkgroupBytes != 0)
    signature.usesDynamicWorkgroupMemory =
        kernel->hasAttr(kOwnDynamicMemoryAttr);
  bytes = llvm::alignTo(bytes, dynamicAlignment);
}

static void findWorkspace(Operation *kernel, KernelSignature &signature) {
  std::optional<WorkspaceSize> size = getWorkspaceSize(kernel);
  if (!size)
    return;
  if (kernel->hasAttr(kWorkspaceAddedAttr))
    signature.argumentTypes.push_back(MemRefType::get(
        ShapedType::kDynamic, IntegerType::get(kernel->getContext(), 8)));
  if (!signature.argumentTypes.empty() &&
      isa<MemRefType>(signature.argumentTypes.back()))
    signature.workspace = size;
}

void tile::findLaunchNeeds(ModuleOp lowered,
                           MutableArrayRef<KernelSignature> signatures) {
  for (auto module : lowered.getOps<gpu::GPUModuleOp>()) {
    SymbolTable symbols(module);
    for (KernelSignature &signature : signatures) {
      Operation *kernel = symbols.lookup(signature.name);
      if (!kernel || !isKernel(kernel))
        continue;
      measureWorkgroupMemory(kernel, symbols, signature);
      findWorkspace(kernel, signature);
      // `known_cluster_size` becomes this, and a host may write it directly.
      if (auto size = kernel->getAttrOfType<DenseI32ArrayAttr>(
              NVVM::NVVMDialect::getClusterDimAttrName())) {
        signature.knownClusterSize = {1, 1, 1};
        llvm::copy(size.asArrayRef(), signature.knownClusterSize->begin());
      }
    }
  }
}
