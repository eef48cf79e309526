# Declares tile's libraries and tools with one set of flags and one precompiled header.

add_library(TileHeaders INTERFACE)
target_include_directories(TileHeaders INTERFACE
  $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>
  $<BUILD_INTERFACE:${PROJECT_BINARY_DIR}/include>
  $<INSTALL_INTERFACE:include>)
foreach(folder IN LISTS LLVM_INCLUDE_DIRS MLIR_INCLUDE_DIRS)
  target_include_directories(TileHeaders SYSTEM INTERFACE $<BUILD_INTERFACE:${folder}>)
endforeach()

# These are real targets when LLVM is built beside tile.
add_custom_target(TileUpstreamHeaders)
add_dependencies(TileUpstreamHeaders mlir-headers intrinsics_gen)
add_custom_target(TileGeneratedHeaders)
add_dependencies(TileGeneratedHeaders TileUpstreamHeaders)

function(tile_set_flags target)
  target_link_libraries(${target} PUBLIC TileHeaders)
  target_compile_options(${target} PRIVATE -fPIC -Wall -Wextra -Wno-unused-parameter
    $<$<BOOL:${TILE_ENABLE_WERROR}>:-Werror>
    $<$<NOT:$<BOOL:${LLVM_ENABLE_RTTI}>>:-fno-rtti>)
  # Executables would get -fPIE, which the precompiled header does not match.
  set_target_properties(${target} PROPERTIES POSITION_INDEPENDENT_CODE OFF)
endfunction()

if(TILE_ENABLE_PCH)
  file(CONFIGURE OUTPUT ${PROJECT_BINARY_DIR}/Precompiled.cpp CONTENT "")
  add_library(TilePrecompiled OBJECT ${PROJECT_BINARY_DIR}/Precompiled.cpp)
  tile_set_flags(TilePrecompiled)
  add_dependencies(TilePrecompiled TileUpstreamHeaders)
  target_precompile_headers(TilePrecompiled PRIVATE ${PROJECT_SOURCE_DIR}/cmake/Precompiled.h)
endif()

function(tile_configure_target target)
  cmake_parse_arguments(ARG "" "" "LINK_LIBS;MLIR_LIBS;LLVM_COMPONENTS" ${ARGN})
  tile_set_flags(${target})
  add_dependencies(${target} TileGeneratedHeaders)
  if(TILE_ENABLE_PCH)
    target_precompile_headers(${target} REUSE_FROM TilePrecompiled)
  endif()
  target_link_libraries(${target} PUBLIC ${ARG_LINK_LIBS})
  # TileConfig.cmake links the installed libraries to whichever form of MLIR their user has chosen.
  set_target_properties(${target} PROPERTIES TILE_MLIR_LIBS "${ARG_MLIR_LIBS}" EXPORT_PROPERTIES TILE_MLIR_LIBS)
  if(MLIR_LINK_MLIR_DYLIB)
    set(ARG_MLIR_LIBS MLIR)
  endif()
  list(TRANSFORM ARG_MLIR_LIBS REPLACE ".+" "$<BUILD_INTERFACE:\\0>")
  target_link_libraries(${target} PUBLIC ${ARG_MLIR_LIBS})
  if(LLVM_LINK_LLVM_DYLIB)
    target_link_libraries(${target} PUBLIC LLVM)
  else()
    llvm_map_components_to_libnames(components Support ${ARG_LLVM_COMPONENTS})
    target_link_libraries(${target} PUBLIC ${components})
  endif()
endfunction()

# add_tile_library(Name SOURCES ... [LINK_LIBS ...] [MLIR_LIBS ...] [LLVM_COMPONENTS ...])
function(add_tile_library name)
  cmake_parse_arguments(ARG "" "" "SOURCES;LINK_LIBS;MLIR_LIBS;LLVM_COMPONENTS" ${ARGN})
  add_library(${name} STATIC ${ARG_SOURCES})
  tile_configure_target(${name} ${ARGN})
  target_compile_features(${name} INTERFACE cxx_std_17)
  set_property(GLOBAL APPEND PROPERTY TILE_LIBRARIES ${name})
endfunction()

# add_tile_tool takes the same arguments.
function(add_tile_tool name)
  cmake_parse_arguments(ARG "" "" "SOURCES;LINK_LIBS;MLIR_LIBS;LLVM_COMPONENTS" ${ARGN})
  add_executable(${name} ${ARG_SOURCES})
  tile_configure_target(${name} ${ARGN})
  set_property(GLOBAL APPEND PROPERTY TILE_TOOLS ${name})
endfunction()

# tile_tablegen(File.td Output.inc "-gen-x -flag" [Output.inc "-gen-y"]...)
function(tile_tablegen source)
  set(LLVM_TARGET_DEFINITIONS ${source})
  set(outputs ${ARGN})
  while(outputs)
    list(POP_FRONT outputs output flags)
    separate_arguments(flags)
    mlir_tablegen(${output} ${flags} EXTRA_INCLUDES ${PROJECT_SOURCE_DIR}/include ${MLIR_INCLUDE_DIRS})
  endwhile()
  file(RELATIVE_PATH path ${PROJECT_SOURCE_DIR}/include/tile ${CMAKE_CURRENT_SOURCE_DIR}/${source})
  string(REGEX REPLACE "/|\\.td$" "" name ${path})
  add_public_tablegen_target(Tile${name}IncGen)
  add_dependencies(TileGeneratedHeaders Tile${name}IncGen)
endfunction()
