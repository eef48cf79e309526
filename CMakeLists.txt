cmake_minimum_required(VERSION 3.20)
project(Tile VERSION 0.1.0 LANGUAGES C CXX)

set(CMAKE_CXX_STANDARD 17)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib)
set(CMAKE_ARCHIVE_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib)

option(TILE_ENABLE_PCH "Precompile the MLIR headers" ON)
option(TILE_ENABLE_WERROR "Treat compiler warnings as errors" OFF)

find_package(MLIR REQUIRED CONFIG)
if(NOT LLVM_VERSION_MAJOR EQUAL 22)
  message(FATAL_ERROR "tile needs MLIR 22, but MLIR_DIR holds ${LLVM_PACKAGE_VERSION}")
endif()

# MLIR does not export this choice, and mixing its archives with libMLIR breaks TypeIDs.
if(NOT DEFINED MLIR_LINK_MLIR_DYLIB AND TARGET MLIR)
  set(MLIR_LINK_MLIR_DYLIB ON)
endif()

list(APPEND CMAKE_MODULE_PATH ${MLIR_CMAKE_DIR} ${LLVM_CMAKE_DIR} ${PROJECT_SOURCE_DIR}/cmake)
include(TableGen)
include(AddLLVM)
include(AddMLIR)
include(AddTile)

add_subdirectory(include/tile)
add_subdirectory(lib)
add_subdirectory(tools)
add_subdirectory(test)

include(Reference)
include(Standalone)
