//===- Plugin.cpp - tile as a dialect and pass plugin of mlir-opt ---------===//

#include "mlir/Tools/Plugins/DialectPlugin.h"
#include "mlir/Tools/Plugins/PassPlugin.h"
#include "tile/Conversion/Passes.h"
#include "tile/Host/Passes.h"
#include "tile/IR/TileDialect.h"

using namespace mlir;

extern "C" DialectPluginLibraryInfo mlirGetDialectPluginInfo() {
  return {MLIR_PLUGIN_API_VERSION, "tile", TILE_VERSION,
          [](DialectRegistry *registry) {
            registry->insert<tile::TileDialect>();
            tile::registerConvertTileToLLVMInterface(*registry);
            tile::registerTransformDialectExtension(*registry);
          }};
}

extern "C" PassPluginLibraryInfo mlirGetPassPluginInfo() {
  return {MLIR_PLUGIN_API_VERSION, "tile", TILE_VERSION,
          tile::registerProgramPasses};
}
