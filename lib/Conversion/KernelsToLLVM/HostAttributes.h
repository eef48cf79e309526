//===- HostAttributes.h - Attributes that upstream drops --------*- C++ -*-===//

#ifndef TILE_LIB_CONVERSION_KERNELSTOLLVM_HOSTATTRIBUTES_H
#define TILE_LIB_CONVERSION_KERNELSTOLLVM_HOSTATTRIBUTES_H

#include "mlir/Conversion/LLVMCommon/TypeConverter.h"
#include "mlir/Dialect/GPU/IR/GPUDialect.h"
#include "mlir/IR/PatternMatch.h"

namespace mlir::tile {

/// Carries the attributes of functions and their arguments across the
/// conversion to the LLVM dialect.
class FunctionAttributes {
public:
  FunctionAttributes(gpu::GPUModuleOp module,
                     const LLVMTypeConverter &converter);
  void restore(gpu::GPUModuleOp module) const;

private:
  struct Saved {
    bool isNeverInlined = false;
    /// By the position of the lowered argument.
    SmallVector<std::pair<unsigned, DictionaryAttr>> arguments;
  };
  DenseMap<StringAttr, Saved> functions;
};

/// Gives the loops that a pattern creates the `#llvm.loop_annotation` of the
/// loop that it rewrites.
struct LoopAnnotationKeeper : RewriterBase::Listener {
  void setRewrittenOp(Operation *op);
  void notifyPatternBegin(const Pattern &, Operation *op) override {
    setRewrittenOp(op);
  }
  void notifyOperationInserted(Operation *op,
                               OpBuilder::InsertPoint previous) override;

private:
  Attribute annotation;
};

/// Moves each annotation to the name under which it is translated to LLVM IR.
void renameLoopAnnotations(gpu::GPUModuleOp module);

} // namespace mlir::tile

#endif // TILE_LIB_CONVERSION_KERNELSTOLLVM_HOSTATTRIBUTES_H
