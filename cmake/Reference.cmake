# The target that regenerates docs/reference from the .td files.

find_program(TILE_TABLEGEN mlir-tblgen HINTS ${LLVM_TOOLS_BINARY_DIR} REQUIRED)
configure_file(${CMAKE_CURRENT_LIST_DIR}/WriteReference.cmake.in WriteReference.cmake @ONLY)

add_custom_target(update-reference
  COMMAND ${CMAKE_COMMAND} -DOUT=${PROJECT_SOURCE_DIR}/docs/reference -P WriteReference.cmake)
