//===- TileOps.td - Every op of the tile dialect -----------*- tablegen -*-===//

#ifndef TILE_IR_TILEOPS_TD
#define TILE_IR_TILEOPS_TD

include "tile/IR/ArithOps.td"
include "tile/IR/AtomicOps.td"
include "tile/IR/ClusterOps.td"
include "tile/IR/FixedPointOps.td"
include "tile/IR/GridOps.td"
include "tile/IR/GroupOps.td"
include "tile/IR/HardwareOps.td"
include "tile/IR/MatrixOps.td"
include "tile/IR/MemoryOps.td"
include "tile/IR/MultiAccessOps.td"
include "tile/IR/PrivatizeOps.td"
include "tile/IR/ReduceOps.td"
include "tile/IR/SelectionOps.td"
include "tile/IR/ShapeOps.td"
include "tile/IR/TensorOps.td"
include "tile/IR/VoteOps.td"

#endif // TILE_IR_TILEOPS_TD
