add_tile_tool(tile-opt
  SOURCES tile-opt.cpp Upstream.cpp
  LINK_LIBS TileHost
  MLIR_LIBS
    MLIRGPUTransformOps
    MLIRLinalgTransformOps
    MLIRMemRefTransformOps
    MLIROptLib
    MLIRSCFTransformOps
    MLIRTensorInferTypeOpInterfaceImpl
    MLIRTensorTilingInterfaceImpl
    MLIRTensorTransformOps
    MLIRTransformDialectTransforms)
