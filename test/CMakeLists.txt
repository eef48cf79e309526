configure_file(lit.site.cfg.py.in lit.site.cfg.py @ONLY)

find_package(Python3 COMPONENTS Interpreter)
find_program(LLVM_EXTERNAL_LIT NAMES lit llvm-lit HINTS ${LLVM_TOOLS_BINARY_DIR})

get_property(tools GLOBAL PROPERTY TILE_TOOLS)
get_property(shared GLOBAL PROPERTY TILE_SHARED_LIBRARIES)
add_custom_target(check-tile
  COMMAND ${Python3_EXECUTABLE} ${LLVM_EXTERNAL_LIT} -sv ${CMAKE_CURRENT_BINARY_DIR}
  DEPENDS ${tools} ${shared}
  USES_TERMINAL)

add_custom_target(update-stored
  COMMAND tile-opt version-2.mlir --strip-debuginfo --emit-bytecode -o version-2.mlirbc
  WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR}/Stored/Inputs)

# For Embedding/layering.py: each library, and then those that it links.
get_property(libraries GLOBAL PROPERTY TILE_LIBRARIES)
list(TRANSFORM libraries REPLACE ".+" "\\0 $<JOIN:$<TARGET_PROPERTY:\\0,LINK_LIBRARIES>, >")
list(JOIN libraries "\n" link_lists)
file(GENERATE OUTPUT link-lists.txt CONTENT "${link_lists}\n")

add_subdirectory(CAPI)
add_subdirectory(Python)
add_subdirectory(Runtime)
add_subdirectory(Unit)
