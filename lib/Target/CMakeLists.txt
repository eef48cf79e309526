add_tile_library(TileTarget
  SOURCES Atomics.cpp Chip.cpp ModuleTargets.cpp
  LINK_LIBS TileIR
  MLIR_LIBS MLIRGPUDialect MLIRNVVMDialect MLIRROCDLDialect)
