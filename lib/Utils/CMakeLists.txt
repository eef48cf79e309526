add_tile_library(TileUtils
  SOURCES Combine.cpp Emitter.cpp Inlining.cpp Kernels.cpp Threads.cpp
  LINK_LIBS TileIR TileTarget
  MLIR_LIBS MLIRControlFlowDialect MLIRMathDialect MLIRSCFDialect MLIRVectorDialect)
