add_tile_tool(tile-opt
  SOURCES tile-opt.cpp
  LINK_LIBS TileCompiler
  MLIR_LIBS MLIROptLib MLIRReconcileUnrealizedCasts)
