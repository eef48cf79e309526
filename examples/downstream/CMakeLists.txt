# A compiler that embeds tile. docs/embedding.md walks through it.
cmake_minimum_required(VERSION 3.21)
project(Stats LANGUAGES C CXX)

if(NOT TARGET TileIR) # Unless a parent project has added tile's sources.
  find_package(Tile 0.1 REQUIRED CONFIG)
endif()

list(APPEND CMAKE_MODULE_PATH ${MLIR_CMAKE_DIR} ${LLVM_CMAKE_DIR})
include(TableGen)
include(AddLLVM)
include(AddMLIR)
if(NOT LLVM_ENABLE_RTTI)
  add_compile_options(-fno-rtti)
endif()

set(LLVM_TARGET_DEFINITIONS Stats.td)
foreach(part dialect-decls dialect-defs typedef-decls typedef-defs op-decls op-defs)
  mlir_tablegen(stats-${part}.inc -gen-${part} -dialect=stats
    EXTRA_INCLUDES ${TILE_INCLUDE_DIRS} ${MLIR_INCLUDE_DIRS})
endforeach()
add_public_tablegen_target(StatsIncGen)

add_executable(stats-opt stats-opt.cpp)
add_dependencies(stats-opt StatsIncGen)
target_include_directories(stats-opt PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
target_link_libraries(stats-opt PRIVATE TileTransforms TileToNVVM)
mlir_target_link_libraries(stats-opt PRIVATE
  MLIRArithToLLVM MLIRControlFlowToLLVM MLIRFuncToLLVM MLIRGPUToNVVMTransforms MLIRMathToLLVM MLIRMemRefToLLVM
  MLIROptLib MLIRReconcileUnrealizedCasts MLIRSCFToControlFlow MLIRVectorToLLVM)

add_executable(print-assembly print-assembly.cpp)
target_link_libraries(print-assembly PRIVATE TileCompiler)

configure_file(test/lit.cfg.py.in test/lit.site.cfg.py @ONLY)
find_program(LLVM_EXTERNAL_LIT NAMES lit llvm-lit HINTS ${LLVM_TOOLS_BINARY_DIR})
add_custom_target(check-stats
  COMMAND ${LLVM_EXTERNAL_LIT} -v ${CMAKE_CURRENT_BINARY_DIR}/test
  DEPENDS stats-opt print-assembly)
