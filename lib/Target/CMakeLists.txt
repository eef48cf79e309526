add_tile_library(TileTarget
  SOURCES Atomics.cpp Chip.cpp
  LINK_LIBS TileIR)
