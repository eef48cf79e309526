# The package tile_mlir, in build/python, if the chosen Python has nanobind.

if(NOT SKBUILD)
  find_package(Python3 COMPONENTS Interpreter)
  set(Python_EXECUTABLE ${Python3_EXECUTABLE})
endif()
execute_process(COMMAND "${Python_EXECUTABLE}" -m nanobind --cmake_dir
  OUTPUT_VARIABLE nanobind_ROOT OUTPUT_STRIP_TRAILING_WHITESPACE ERROR_QUIET)
if(NOT nanobind_ROOT AND NOT SKBUILD)
  message(STATUS "Not building tile_mlir: Python has no nanobind")
  return()
endif()
find_package(Python 3.11 REQUIRED COMPONENTS Interpreter Development.Module)
find_package(nanobind CONFIG REQUIRED)

# In split mode one binary serves every Python from 3.11. The package
# nanobind-backend brings the part that differs.
nanobind_add_module(TilePython NOMINSIZE NB_SUPPRESS_WARNINGS NB_DOMAIN tile_mlir
  BACKEND_MODULE nanobind_backend STABLE_ABI_VERSION 3.11
  native/Arguments.cpp native/Array.cpp native/Context.cpp native/Module.cpp native/Process.cpp
  native/Variants.cpp)
target_link_libraries(TilePython PRIVATE TileC ${CMAKE_DL_LIBS})
target_compile_options(TilePython PRIVATE -Wall -Wextra $<$<BOOL:${TILE_ENABLE_WERROR}>:-Werror>)

# The wheel keeps libTile.so in the package. The build folder and the bundle keep it in lib, beside python.
set(package ${CMAKE_CURRENT_BINARY_DIR}/tile_mlir)
set_target_properties(TilePython PROPERTIES
  OUTPUT_NAME _native LIBRARY_OUTPUT_DIRECTORY ${package}
  BUILD_RPATH_USE_ORIGIN ON INSTALL_RPATH $ORIGIN/lib)

file(GLOB sources CONFIGURE_DEPENDS tile_mlir/*.py tile_mlir/*.pyi tile_mlir/py.typed tile_mlir/ops)
file(GLOB links ${package}/*.py*)
file(REMOVE ${package}/py.typed ${links})
file(MAKE_DIRECTORY ${package})
foreach(source IN LISTS sources)
  get_filename_component(name ${source} NAME)
  file(CREATE_LINK ${source} ${package}/${name} SYMBOLIC)
endforeach()

include(${PROJECT_SOURCE_DIR}/cmake/Notices.cmake)
tile_write_notices(${package}/notices)

if(SKBUILD)
  install(DIRECTORY ${package}/notices DESTINATION tile_mlir COMPONENT Wheel)
  install(TARGETS TilePython DESTINATION tile_mlir COMPONENT Wheel)
  install(DIRECTORY ${PROJECT_BINARY_DIR}/standalone/ DESTINATION tile_mlir
    USE_SOURCE_PERMISSIONS COMPONENT Wheel)
endif()
