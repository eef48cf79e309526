add_tile_library(TileAnalysis
  SOURCES Aliasing.cpp ControlFlow.cpp Footprint.cpp Integers.cpp MemoryEffects.cpp Provenance.cpp Uniformity.cpp UniformityRules.cpp
  LINK_LIBS TileIR TileUtils
  MLIR_LIBS MLIRAffineDialect MLIRAnalysis MLIRMathDialect MLIRSCFDialect)
