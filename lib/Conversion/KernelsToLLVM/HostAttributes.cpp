//===- HostAttributes.cpp - Attributes that upstream drops ----------------===//

#include "KernelsToLLVM/HostAttributes.h"

#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "mlir/Dialect/SCF/IR/SCF.h"

using namespace mlir;
using namespace mlir::tile;

FunctionAttributes::FunctionAttributes(gpu::GPUModuleOp module,
                                       const LLVMTypeConverter &converter) {
  for (auto function : module.getOps<FunctionOpInterface>()) {
    if (isa<LLVM::LLVMFuncOp>(*function))
      continue;
    Saved &saved = functions[SymbolTable::getSymbolName(function)];
    if (auto plain = dyn_cast<func::FuncOp>(*function))
      saved.isNeverInlined = plain.getNoInline();
    if (!function.getAllArgAttrs())
      continue;

    unsigned position = 0;
    for (auto [index, type] : llvm::enumerate(function.getArgumentTypes())) {
      SmallVector<Type> parts = {type};
      if (isa<BaseMemRefType>(type) &&
          !converter.getOptions().useBarePtrCallConv) {
        parts.clear();
        if (failed(structFuncArgTypeConverter(converter, type, parts)))
          break;
      }
      // Accesses go through the aligned pointer, a descriptor's second part.
      if (!isa<UnrankedMemRefType>(type))
        saved.arguments.emplace_back(position + (parts.size() > 1),
                                     function.getArgAttrDict(index));
      position += parts.size();
      // Upstream would copy them to both pointers, and warn of `noalias`.
      if (parts.size() > 1)
        function.setArgAttrs(index, DictionaryAttr::get(module.getContext()));
    }
  }
}

void FunctionAttributes::restore(gpu::GPUModuleOp module) const {
  for (auto function : module.getOps<LLVM::LLVMFuncOp>()) {
    auto saved = functions.find(function.getSymNameAttr());
    if (saved == functions.end())
      continue;
    if (saved->second.isNeverInlined)
      function.setNoInline(true);
    for (auto [position, attributes] : saved->second.arguments)
      for (NamedAttribute attribute : attributes)
        if (!function.getArgAttr(position, attribute.getName()))
          function.setArgAttr(position, attribute.getName(),
                              attribute.getValue());
  }
}

static std::optional<NamedAttribute> findLoopAnnotation(Operation *op) {
  for (NamedAttribute attribute : op->getDiscardableAttrs())
    if (isa<LLVM::LoopAnnotationAttr>(attribute.getValue()))
      return attribute;
  return std::nullopt;
}

void LoopAnnotationKeeper::setRewrittenOp(Operation *op) {
  std::optional<NamedAttribute> found = findLoopAnnotation(op);
  annotation = found ? found->getValue() : Attribute();
}

void LoopAnnotationKeeper::notifyOperationInserted(
    Operation *op, OpBuilder::InsertPoint previous) {
  // An op with a previous place was moved, not created.
  if (annotation && !previous.isSet() && isa<scf::ForOp, scf::ParallelOp>(op))
    op->setDiscardableAttr("llvm.loop_annotation", annotation);
}

void tile::renameLoopAnnotations(gpu::GPUModuleOp module) {
  module.walk([](Block *block) {
    if (block->empty() || !isa<LLVM::BrOp, LLVM::CondBrOp>(block->back()))
      return;
    Operation *branch = &block->back();
    if (std::optional<NamedAttribute> found = findLoopAnnotation(branch)) {
      branch->removeDiscardableAttr(found->getName());
      branch->setAttr("loop_annotation", found->getValue());
    }
  });
}
