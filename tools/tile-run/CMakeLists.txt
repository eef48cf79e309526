add_tile_tool(tile-run SOURCES tile-run.cpp LINK_LIBS TileRuntime)
