add_tile_library(TileConversionCommon
  SOURCES TileCommon/Common.cpp TileCommon/OnChip.cpp
  LINK_LIBS TileIR TileTarget
  MLIR_LIBS MLIRAMDGPUToROCDL MLIRGPUToGPURuntimeTransforms MLIRLLVMCommonConversion MLIRPass)
target_include_directories(TileConversionCommon PUBLIC $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}>)

add_tile_library(TileToNVVM
  SOURCES TileToNVVM/Atomics.cpp TileToNVVM/Clusters.cpp TileToNVVM/Lanes.cpp TileToNVVM/Matrices.cpp
    TileToNVVM/TileToNVVM.cpp
  LINK_LIBS TileConversionCommon
  MLIR_LIBS MLIRNVVMDialect)

add_tile_library(TileToROCDL
  SOURCES TileToROCDL/Atomics.cpp TileToROCDL/Lanes.cpp TileToROCDL/Matrices.cpp TileToROCDL/TileToROCDL.cpp
  LINK_LIBS TileConversionCommon
  MLIR_LIBS MLIRROCDLDialect)

add_tile_library(TileToLLVM
  SOURCES TileToLLVM/TileToLLVM.cpp
  LINK_LIBS TileToNVVM TileToROCDL
  MLIR_LIBS MLIRConvertToLLVMInterface)

add_tile_library(TileFromGPU
  SOURCES
    GPUToTile/Atomics.cpp
    GPUToTile/Collectives.cpp
    GPUToTile/GPUToTile.cpp
    GPUToTile/LLVMAtomics.cpp
    GPUToTile/Predication.cpp
    GPUToTile/Structure.cpp
  LINK_LIBS TileAnalysis TileTarget TileUtils
  MLIR_LIBS MLIRAMDGPUDialect MLIRAffineToStandard MLIRAffineTransforms MLIRControlFlowToSCF MLIRMathDialect MLIRPass MLIRUBDialect)
target_include_directories(TileFromGPU PRIVATE .)

add_tile_library(TileFromTensor
  SOURCES
    TensorToTile/Arrays.cpp
    TensorToTile/Buffers.cpp
    TensorToTile/Contraction.cpp
    TensorToTile/Linalg.cpp
    TensorToTile/Models.cpp
    TensorToTile/PaddedTile.cpp
    TensorToTile/ScalarCode.cpp
    TensorToTile/ShapeOps.cpp
    TensorToTile/StructuredOps.cpp
    TensorToTile/TensorToTile.cpp
  LINK_LIBS TileIR TileUtils
  MLIR_LIBS
    MLIRAffineUtils
    MLIRArithUtils
    MLIRArithValueBoundsOpInterfaceImpl
    MLIRBufferizationTransforms
    MLIRControlFlowTransforms
    MLIRLinalgTransforms
    MLIRPass
    MLIRSCFTransforms
    MLIRTensorTransforms
    MLIRTransforms
    MLIRUBDialect
    MLIRVectorTransforms)

add_tile_library(TileExpandMath
  SOURCES
    ExpandMath/ExpandMath.cpp
    ExpandMath/Exponentials.cpp
    ExpandMath/Float8Instructions.cpp
    ExpandMath/Logarithms.cpp
    ExpandMath/Powers.cpp
    ExpandMath/Scalar.cpp
    ExpandMath/SmallFloats.cpp
    ExpandMath/Trigonometry.cpp
  LINK_LIBS TileIR TileTarget
  MLIR_LIBS MLIRFuncDialect MLIRGPUDialect MLIRLLVMDialect MLIRMathDialect MLIRPass MLIRSCFDialect MLIRVectorDialect)

add_tile_library(TileKernelsToLLVM
  SOURCES
    KernelsToLLVM/CheckInput.cpp
    KernelsToLLVM/ExpandUpstreamOps.cpp
    KernelsToLLVM/FlattenControlFlow.cpp
    KernelsToLLVM/HostAttributes.cpp
    KernelsToLLVM/KernelsToLLVM.cpp
    KernelsToLLVM/LaunchBounds.cpp
    KernelsToLLVM/LineTables.cpp
    KernelsToLLVM/MappedLoops.cpp
    KernelsToLLVM/MemoryPatterns.cpp
    KernelsToLLVM/NVPTXPeepholes.cpp
    KernelsToLLVM/PTXVersion.cpp
    KernelsToLLVM/Printf.cpp
    KernelsToLLVM/PromisedArguments.cpp
    KernelsToLLVM/Refusals.cpp
    KernelsToLLVM/Targets.cpp
    KernelsToLLVM/VendorPatterns.cpp
  LINK_LIBS TileAnalysis TileConversionCommon TileUtils
  MLIR_LIBS
    MLIRAMDGPUToROCDL
    MLIRAffineToStandard
    MLIRAffineTransforms
    MLIRArithToLLVM
    MLIRArithTransforms
    MLIRControlFlowToLLVM
    MLIRFuncToLLVM
    MLIRGPUToNVVMTransforms
    MLIRGPUToROCDLTransforms
    MLIRGPUTransforms
    MLIRIndexToLLVM
    MLIRMathToLLVM
    MLIRMemRefToLLVM
    MLIRMemRefTransforms
    MLIRNVGPUToNVVM
    MLIRNVVMToLLVM
    MLIRSCFToControlFlow
    MLIRUBToLLVM
    MLIRVectorToLLVM
    MLIRVectorToSCF
    MLIRVectorTransforms)
