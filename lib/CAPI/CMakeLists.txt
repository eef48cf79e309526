add_tile_library(TileCAPI
  SOURCES Compiler.cpp Dialect.cpp Runtime.cpp
  LINK_LIBS TileRuntime
  MLIR_LIBS MLIRBytecodeWriter MLIRParser MLIRPass)

# libTile.so is all that a C program links: this API and MLIR's core one, which
# libMLIR.so lacks. That archive is named as a file, because its target would
# bring in a second MLIR.
add_library(TileC SHARED $<TARGET_OBJECTS:TileCAPI>)
set_target_properties(TileC PROPERTIES OUTPUT_NAME Tile LINKER_LANGUAGE CXX)
target_link_libraries(TileC
  PUBLIC TileHeaders
  PRIVATE -Wl,--whole-archive $<TARGET_FILE:MLIRCAPIIR> -Wl,--no-whole-archive TileCAPI)
target_link_options(TileC PRIVATE LINKER:--no-undefined)
set_property(GLOBAL APPEND PROPERTY TILE_SHARED_LIBRARIES TileC)
