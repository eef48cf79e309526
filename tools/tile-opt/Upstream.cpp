//===- Upstream.cpp - What tile-opt offers of upstream's ------------------===//

#include "Upstream.h"

#include "mlir/Conversion/Passes.h"
#include "mlir/Dialect/Bufferization/Transforms/FuncBufferizableOpInterfaceImpl.h"
#include "mlir/Dialect/Bufferization/Transforms/Passes.h"
#include "mlir/Dialect/GPU/TransformOps/GPUTransformOps.h"
#include "mlir/Dialect/GPU/Transforms/Passes.h"
#include "mlir/Dialect/Linalg/Passes.h"
#include "mlir/Dialect/Linalg/TransformOps/DialectExtension.h"
#include "mlir/Dialect/Linalg/Transforms/TilingInterfaceImpl.h"
#include "mlir/Dialect/MemRef/TransformOps/MemRefTransformOps.h"
#include "mlir/Dialect/MemRef/Transforms/Passes.h"
#include "mlir/Dialect/SCF/TransformOps/SCFTransformOps.h"
#include "mlir/Dialect/Tensor/IR/TensorInferTypeOpInterfaceImpl.h"
#include "mlir/Dialect/Tensor/IR/TensorTilingInterfaceImpl.h"
#include "mlir/Dialect/Tensor/TransformOps/TensorTransformOps.h"
#include "mlir/Dialect/Transform/IR/TransformDialect.h"
#include "mlir/Dialect/Transform/Transforms/Passes.h"
#include "mlir/Pass/PassManager.h"
#include "mlir/Transforms/Passes.h"

using namespace mlir;

namespace {
/// Upstream's pass takes every tensor for a buffer, and has no option that
/// keeps it out of a `gpu.module`. So it runs while their bodies are set aside.
struct BufferizeHost : PassWrapper<BufferizeHost, OperationPass<ModuleOp>> {
  MLIR_DEFINE_EXPLICIT_INTERNAL_INLINE_TYPE_ID(BufferizeHost)

  explicit BufferizeHost(std::unique_ptr<Pass> pass) {
    upstream.addPass(std::move(pass));
  }

  void getDependentDialects(DialectRegistry &registry) const override {
    upstream.getDependentDialects(registry);
  }

  void runOnOperation() override {
    SmallVector<std::pair<gpu::GPUModuleOp, Block *>> bodies;
    getOperation().walk([&](gpu::GPUModuleOp module) {
      bodies.emplace_back(module, module.getBody());
      module.getBodyRegion().getBlocks().remove(module.getBody());
    });
    PassManager manager(&getContext());
    static_cast<OpPassManager &>(manager) = upstream;
    // The launches have no kernels for now.
    manager.enableVerifier(false);
    if (failed(manager.run(getOperation())))
      signalPassFailure();
    for (auto &[module, body] : bodies)
      module.getBodyRegion().push_back(body);
  }

  OpPassManager upstream{ModuleOp::getOperationName()};
};
} // namespace

static void registerOneShotBufferize() {
  registerPassPipeline(
      "one-shot-bufferize",
      "Upstream's pass and options, outside each gpu.module",
      [](OpPassManager &manager, StringRef options,
         function_ref<LogicalResult(const Twine &)> fail) {
        std::unique_ptr<Pass> pass =
            bufferization::createOneShotBufferizePass();
        if (failed(pass->initializeOptions(options, fail)))
          return failure();
        manager.addPass(std::make_unique<BufferizeHost>(std::move(pass)));
        return success();
      },
      [](function_ref<void(const detail::PassOptions &)>) {});
}

void registerUpstreamPasses() {
  registerTransformsPasses();
  registerGPUPasses();
  memref::registerMemRefPasses();
  transform::registerTransformPasses();
  bufferization::registerEmptyTensorEliminationPass();
  registerOneShotBufferize();
  registerConvertElementwiseToLinalgPass();
  registerConvertLinalgToLoopsPass();
  registerLinalgElementwiseOpFusionPass();
  registerLinalgFoldUnitExtentDimsPass();
  registerLowerAffinePass();
  registerReconcileUnrealizedCastsPass();
  registerSCFToControlFlowPass();
}

void registerUpstreamTransforms(DialectRegistry &registry) {
  registry.insert<transform::TransformDialect>();
  gpu::registerTransformDialectExtension(registry);
  linalg::registerTransformDialectExtension(registry);
  memref::registerTransformDialectExtension(registry);
  scf::registerTransformDialectExtension(registry);
  tensor::registerTransformDialectExtension(registry);

  bufferization::func_ext::registerBufferizableOpInterfaceExternalModels(
      registry);
  linalg::registerTilingInterfaceExternalModels(registry);
  tensor::registerFindPayloadReplacementOpInterfaceExternalModels(registry);
  tensor::registerInferTypeOpInterfaceExternalModels(registry);
  tensor::registerTilingInterfaceExternalModels(registry);
}
