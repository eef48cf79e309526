add_tile_library(TileTarget
  SOURCES AtomicStrategy.cpp Atomics.cpp Chip.cpp ModuleTargets.cpp
  LINK_LIBS TileIR
  MLIR_LIBS MLIRGPUDialect MLIRNVVMDialect MLIRROCDLDialect)
