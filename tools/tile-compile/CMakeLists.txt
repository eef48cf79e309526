add_tile_tool(tile-compile SOURCES tile-compile.cpp LINK_LIBS TileCompiler)
