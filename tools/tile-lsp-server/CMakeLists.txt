add_tile_tool(tile-lsp-server SOURCES tile-lsp-server.cpp LINK_LIBS TileCompiler MLIR_LIBS MLIRLspServerLib)
