add_tile_library(TileHost
  SOURCES Bufferize.cpp EmbedKernels.cpp ForallToLaunch.cpp ProgramPipeline.cpp TransformOps.cpp UseStreams.cpp
  LINK_LIBS TileCompiler
  MLIR_LIBS
    MLIRBufferizationTransforms
    MLIRBytecodeWriter
    MLIRGPUToGPURuntimeTransforms
    MLIRLinalgTransforms
    MLIRReconcileUnrealizedCasts
    MLIRTransformDialect)
# With assertions, registering a transform op calls a check that only such an MLIR defines.
if(NOT LLVM_ENABLE_ASSERTIONS)
  set_source_files_properties(TransformOps.cpp PROPERTIES COMPILE_DEFINITIONS NDEBUG)
endif()
