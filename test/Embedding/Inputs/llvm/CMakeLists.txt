# Stands in for LLVM's build, with an installed LLVM's targets and its own add_llvm_external_project.
cmake_minimum_required(VERSION 3.21)
project(LLVM LANGUAGES C CXX)

find_package(MLIR REQUIRED CONFIG)
list(APPEND CMAKE_MODULE_PATH ${LLVM_CMAKE_DIR})
include(AddLLVM)

# There, MLIR's files lie beside LLVM's, and neither has a package or its variables.
set(LLVM_BINARY_DIR ${PROJECT_BINARY_DIR})
set(LLVM_MAIN_SRC_DIR ${PROJECT_BINARY_DIR}/llvm-project/llvm)
file(MAKE_DIRECTORY ${LLVM_MAIN_SRC_DIR} ${LLVM_MAIN_SRC_DIR}/../mlir/cmake ${LLVM_BINARY_DIR}/tools/mlir/include)
list(GET MLIR_INCLUDE_DIRS 0 headers)
file(CREATE_LINK ${headers} ${LLVM_MAIN_SRC_DIR}/../mlir/include SYMBOLIC)
file(CREATE_LINK ${MLIR_CMAKE_DIR} ${LLVM_MAIN_SRC_DIR}/../mlir/cmake/modules SYMBOLIC)
unset(LLVM_INCLUDE_DIRS)
unset(MLIR_INCLUDE_DIRS)
unset(MLIR_CMAKE_DIR)
set(CMAKE_DISABLE_FIND_PACKAGE_MLIR ON)

add_llvm_external_project(tile)

file(GENERATE OUTPUT tool.txt CONTENT "$<TARGET_FILE:tile-opt>\n")
