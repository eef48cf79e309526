add_tile_library(TileCompiler
  SOURCES
    Backend.cpp
    EarlyStart.cpp
    LaunchNeeds.cpp
    Libraries.cpp
    ParserHazards.cpp
    Pipelines.cpp
    Program.cpp
    ProgramParts.cpp
    ProgramTarget.cpp
    Recovery.cpp
    Registers.cpp
    Source.cpp
    Toolchain.cpp
  LINK_LIBS TileExpandMath TileFromGPU TileFromTensor TileKernelsToLLVM TileToLLVM TileTransforms
  MLIR_LIBS
    MLIRAMDGPUUtils
    MLIRBuiltinToLLVMIRTranslation
    MLIRBytecodeReader
    MLIRBytecodeWriter
    MLIRFuncInlinerExtension
    MLIRGPUToLLVMIRTranslation
    MLIRLLVMIRTransforms
    MLIRLLVMToLLVMIRTranslation
    MLIRNVVMTarget
    MLIRNVVMToLLVMIRTranslation
    MLIRParser
    MLIRROCDLTarget
    MLIRROCDLToLLVMIRTranslation
    MLIRTargetLLVMIRExport
    MLIRTransforms
  LLVM_COMPONENTS AMDGPU BinaryFormat IRReader Linker NVPTX Passes)
target_compile_definitions(TileCompiler PRIVATE TILE_LLVM_TOOLS_DIR="${LLVM_TOOLS_BINARY_DIR}")
