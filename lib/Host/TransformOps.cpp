//===- TransformOps.cpp - tile in the transform dialect -------------------===//

#include "mlir/Conversion/LLVMCommon/TypeConverter.h"
#include "mlir/Dialect/ControlFlow/IR/ControlFlow.h"
#include "mlir/Dialect/LLVMIR/NVVMDialect.h"
#include "mlir/Dialect/LLVMIR/ROCDLDialect.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/Dialect/Transform/IR/TransformDialect.h"
#include "mlir/Dialect/Transform/Interfaces/TransformInterfaces.h"
#include "mlir/Dialect/UB/IR/UBOps.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"
#include "tile/Conversion/Passes.h"
#include "tile/Conversion/Tensors.h"
#include "tile/Host/Passes.h"
#include "tile/IR/TileDialect.h"
#include "tile/Target/Chip.h"
#include "tile/Transforms/Passes.h"
#include "tile/Utils/Mapping.h"

#define GET_OP_CLASSES
#include "tile/Host/TransformOps.h.inc"

using namespace mlir;
using namespace mlir::tile;
using namespace mlir::transform;

/// Rewriting an op rewrites or erases those in it.
static SmallVector<Operation *> getOutermost(TransformState &state,
                                             Value handle) {
  SetVector<Operation *> all(llvm::from_range, state.getPayloadOps(handle));
  return llvm::filter_to_vector(all, [&](Operation *op) {
    return llvm::none_of(
        all, [&](Operation *other) { return other->isProperAncestor(op); });
  });
}

DiagnosedSilenceableFailure
TileForallToLaunchOp::apply(TransformRewriter &, TransformResults &results,
                            TransformState &state) {
  SmallVector<Operation *> ops = getOutermost(state, getTarget());
  for (Operation *op : ops)
    if (getMapping(op) != MappedTo::Blocks) {
      DiagnosedSilenceableFailure error =
          emitSilenceableError()
          << "needs an scf.forall that is mapped to blocks";
      error.attachNote(op->getLoc()) << "this is the target";
      return error;
    }
  for (Operation *&op : ops) {
    FailureOr<gpu::LaunchOp> launch =
        convertForallToLaunch(cast<scf::ForallOp>(op), getThreads());
    if (failed(launch))
      return DiagnosedSilenceableFailure::definiteFailure();
    op = *launch;
  }
  results.set(getOperation()->getResult(0), ops);
  return DiagnosedSilenceableFailure::success();
}

DiagnosedSilenceableFailure
TileConvertToTilesOp::apply(TransformRewriter &, TransformResults &results,
                            TransformState &state) {
  SmallVector<Operation *> ops = getOutermost(state, getTarget());
  for (Operation *op : ops)
    if (failed(convertTensorsToTiles(op, getMaxExtent().value_or(0))))
      return DiagnosedSilenceableFailure::definiteFailure();
  results.set(getOperation()->getResult(0), ops);
  return DiagnosedSilenceableFailure::success();
}

LogicalResult TileApplyLegalizePatternsOp::verify() {
  return success(findChip(getChip(), getLoc()));
}

void TileApplyLegalizePatternsOp::populatePatterns(
    RewritePatternSet &patterns) {
  populateTileLegalizePatterns(patterns, *findChip(getChip()));
}

LogicalResult TileApplyToLLVMPatternsOp::verify() {
  return success(findChip(getChip(), getLoc()));
}

LogicalResult TileApplyToLLVMPatternsOp::verifyTypeConverter(
    TypeConverterBuilderOpInterface builder) {
  if (builder.getTypeConverterType() != "LLVMTypeConverter")
    return emitOpError("needs an LLVMTypeConverter");
  return success();
}

void TileApplyToLLVMPatternsOp::populatePatterns(TypeConverter &converter,
                                                 RewritePatternSet &patterns) {
  const Chip &chip = *findChip(getChip());
  auto populate = chip.vendor == Vendor::NVIDIA ? populateTileToNVVMPatterns
                                                : populateTileToROCDLPatterns;
  populate(static_cast<LLVMTypeConverter &>(converter), patterns, chip);
}

#define GET_OP_CLASSES
#include "tile/Host/TransformOps.cpp.inc"

namespace {
struct TileTransformExtension
    : TransformDialectExtension<TileTransformExtension> {
  MLIR_DEFINE_EXPLICIT_INTERNAL_INLINE_TYPE_ID(TileTransformExtension)

  TileTransformExtension() {
    declareGenerated<
        TileDialect, LLVM::LLVMDialect, NVVM::NVVMDialect, ROCDL::ROCDLDialect,
        arith::ArithDialect, cf::ControlFlowDialect, gpu::GPUDialect,
        math::MathDialect, memref::MemRefDialect, scf::SCFDialect,
        tensor::TensorDialect, ub::UBDialect, vector::VectorDialect>();
    registerTransformOps<
#define GET_OP_LIST
#include "tile/Host/TransformOps.cpp.inc"
        >();
  }

  template <typename... Dialects>
  void declareGenerated() {
    (declareGeneratedDialect<Dialects>(), ...);
  }
};
} // namespace

void tile::registerTransformDialectExtension(DialectRegistry &registry) {
  registry.addExtensions<TileTransformExtension>();
  registerTensorModels(registry);
}
