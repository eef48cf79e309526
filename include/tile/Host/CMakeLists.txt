tile_tablegen(Passes.td Passes.h.inc "-gen-pass-decls -name TileHost")
tile_tablegen(TransformOps.td TransformOps.h.inc -gen-op-decls TransformOps.cpp.inc -gen-op-defs)
