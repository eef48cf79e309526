//===- Upstream.h - What tile-opt offers of upstream's ----------*- C++ -*-===//
//
// Linalg's headers declare a function `mlir::tile`, so one file cannot include
// both them and ours.
//
//===----------------------------------------------------------------------===//

#ifndef TILE_TOOLS_TILEOPT_UPSTREAM_H
#define TILE_TOOLS_TILEOPT_UPSTREAM_H

#include "mlir/IR/DialectRegistry.h"

void registerUpstreamPasses();

/// The transform dialect, with the ops that tile, fuse and map loops.
void registerUpstreamTransforms(mlir::DialectRegistry &registry);

#endif // TILE_TOOLS_TILEOPT_UPSTREAM_H
