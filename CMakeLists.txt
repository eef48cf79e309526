cmake_minimum_required(VERSION 3.21)
project(Tile VERSION 0.1.0 LANGUAGES C CXX)

option(TILE_ENABLE_PCH "Precompile the MLIR headers" ON)
option(TILE_ENABLE_RUNTIME "Build what runs kernels, which needs Boost.Context" ${PROJECT_IS_TOP_LEVEL})
option(TILE_ENABLE_WERROR "Treat compiler warnings as errors" OFF)

set(CMAKE_CXX_STANDARD 17)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
# LLVM's shared libraries stay where they are, or are installed beside tile's.
set(CMAKE_INSTALL_RPATH_USE_LINK_PATH ON)
list(APPEND CMAKE_INSTALL_RPATH $ORIGIN/../lib)
# With hidden symbols, g++ gives op traits other TypeIDs than libMLIR has.
unset(CMAKE_CXX_VISIBILITY_PRESET)

if(LLVM_EXTERNAL_TILE_SOURCE_DIR)
  # LLVM_EXTERNAL_PROJECTS: MLIR is being built beside tile, and has no package yet.
  set(MLIR_INCLUDE_DIRS ${LLVM_MAIN_SRC_DIR}/../mlir/include ${LLVM_BINARY_DIR}/tools/mlir/include)
  set(MLIR_CMAKE_DIR ${LLVM_MAIN_SRC_DIR}/../mlir/cmake/modules)
  set(output ${LLVM_BINARY_DIR})
else()
  find_package(MLIR REQUIRED CONFIG)
  # MLIR does not export this choice, and mixing its archives with libMLIR breaks TypeIDs.
  # A project that includes tile has made it, or has MLIR's default.
  if(PROJECT_IS_TOP_LEVEL AND NOT DEFINED MLIR_LINK_MLIR_DYLIB AND TARGET MLIR)
    set(MLIR_LINK_MLIR_DYLIB ON)
  endif()
  set(output ${PROJECT_BINARY_DIR})
endif()
if(NOT LLVM_VERSION_MAJOR EQUAL 22)
  message(FATAL_ERROR "tile needs MLIR 22, not ${LLVM_VERSION_MAJOR}")
endif()

set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${output}/bin)
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY ${output}/lib)
set(CMAKE_ARCHIVE_OUTPUT_DIRECTORY ${output}/lib)

# As the installed package sets them.
set(TILE_INCLUDE_DIRS ${PROJECT_SOURCE_DIR}/include ${PROJECT_BINARY_DIR}/include CACHE INTERNAL "")
set(TILE_TOOLS_BINARY_DIR ${CMAKE_RUNTIME_OUTPUT_DIRECTORY} CACHE INTERNAL "")

list(PREPEND CMAKE_MODULE_PATH ${PROJECT_SOURCE_DIR}/cmake ${MLIR_CMAKE_DIR} ${LLVM_CMAKE_DIR})
include(TableGen)
include(AddLLVM)
include(AddMLIR)
include(AddTile)

add_subdirectory(include/tile)
add_subdirectory(lib)
add_subdirectory(tools)
include(Install)

if(PROJECT_IS_TOP_LEVEL AND TILE_ENABLE_RUNTIME)
  add_subdirectory(python)
  add_subdirectory(test)
  include(Reference)
  include(Standalone)

  # A test builds the example against the installed package. Here it only gets what clang-tidy needs.
  add_subdirectory(examples/downstream EXCLUDE_FROM_ALL)
  tile_configure_target(stats-opt)
  add_custom_target(TileExampleHeaders ALL DEPENDS StatsIncGen)
endif()
