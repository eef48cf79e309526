cmake_minimum_required(VERSION 3.21)
project(Host LANGUAGES C CXX)

find_package(MLIR REQUIRED CONFIG)
add_subdirectory(${TILE_SOURCE_DIR} tile EXCLUDE_FROM_ALL)
add_subdirectory(${TILE_SOURCE_DIR}/examples/downstream stats)
