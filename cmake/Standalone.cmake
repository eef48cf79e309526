# The `standalone` target: tools that run where LLVM is not installed.
#
# build/standalone/lib/libTile.so holds the objects already compiled for the
# libraries and tools, and the parts of MLIR and LLVM that they reach. Each
# program in build/standalone/bin only calls its `main` there. Because they
# share that library, tools must declare their options inside `main`. It has the
# C API too, and so stands in for build/lib/libTile.so.

set(folder ${PROJECT_BINARY_DIR}/standalone)
get_property(tools GLOBAL PROPERTY TILE_TOOLS)
get_property(libraries GLOBAL PROPERTY TILE_LIBRARIES)

file(CONFIGURE OUTPUT Standalone.c CONTENT "")
add_library(TileStandalone SHARED EXCLUDE_FROM_ALL ${PROJECT_BINARY_DIR}/Standalone.c $<TARGET_OBJECTS:TileCAPI>)
set_target_properties(TileStandalone PROPERTIES
  OUTPUT_NAME Tile LIBRARY_OUTPUT_DIRECTORY ${folder}/lib LINKER_LANGUAGE CXX SKIP_BUILD_RPATH ON)
add_custom_target(standalone)

foreach(tool IN LISTS tools)
  string(MAKE_C_IDENTIFIER ${tool}_main entry)
  set(archive ${CMAKE_ARCHIVE_OUTPUT_DIRECTORY}/${entry}.a)
  add_custom_command(OUTPUT ${archive}
    COMMAND ${CMAKE_COMMAND} -E rm -f ${archive}
    COMMAND ${CMAKE_AR} qcs ${archive} $<TARGET_OBJECTS:${tool}>
    COMMAND ${CMAKE_OBJCOPY} --redefine-sym main=${entry} ${archive}
    DEPENDS ${tool}
    COMMAND_EXPAND_LISTS)
  target_sources(TileStandalone PRIVATE ${archive})
  target_link_options(TileStandalone PRIVATE LINKER:--undefined=${entry})
  list(APPEND archives ${archive})

  add_executable(${tool}-launcher EXCLUDE_FROM_ALL ${CMAKE_CURRENT_LIST_DIR}/Launcher.c)
  target_compile_definitions(${tool}-launcher PRIVATE TILE_MAIN=${entry})
  target_link_libraries(${tool}-launcher PRIVATE TileStandalone)
  set_target_properties(${tool}-launcher PROPERTIES
    OUTPUT_NAME ${tool} RUNTIME_OUTPUT_DIRECTORY ${folder}/bin
    BUILD_WITH_INSTALL_RPATH ON INSTALL_RPATH $ORIGIN/../lib)
  add_dependencies(standalone ${tool}-launcher)
endforeach()

# Archives are named as files, because their targets would bring in libLLVM.so.
# The linker takes only the members that it needs. Debian lists Polly
# without installing it.
list(APPEND libraries ${MLIR_EXPORTED_TARGETS} ${LLVM_AVAILABLE_LIBS})
list(FILTER libraries EXCLUDE REGEX Polly)
foreach(library IN LISTS libraries)
  if(TARGET ${library})
    get_target_property(type ${library} TYPE)
    if(type STREQUAL STATIC_LIBRARY)
      list(APPEND archives $<TARGET_FILE:${library}>)
    endif()
  endif()
endforeach()
find_library(TILE_BOOST_CONTEXT_ARCHIVE libboost_context.a)

set(exports ${CMAKE_CURRENT_LIST_DIR}/Standalone.exports)
set_property(TARGET TileStandalone PROPERTY LINK_DEPENDS ${exports})
target_link_options(TileStandalone PRIVATE
  LINKER:--version-script=${exports},--no-undefined,--gc-sections,--as-needed,-Bsymbolic,--strip-all)
target_link_libraries(TileStandalone PRIVATE
  -Wl,--whole-archive $<TARGET_FILE:MLIRCAPIIR> -Wl,--no-whole-archive
  -Wl,--start-group ${archives} $<$<BOOL:${TILE_BOOST_CONTEXT_ARCHIVE}>:${TILE_BOOST_CONTEXT_ARCHIVE}> -Wl,--end-group
  z zstd)
