//===- TypeRules.h - Checks that several verifiers share --------*- C++ -*-===//

#ifndef TILE_LIB_IR_TYPERULES_H
#define TILE_LIB_IR_TYPERULES_H

#include "tile/IR/TileOps.h"

namespace mlir::tile {

/// A scalar, or a 1-D vector within the limit.
LogicalResult verifyThreadShape(Operation *op, Type type);

/// `verifyTileShape` for each tile that `op` takes or gives.
LogicalResult verifyTileShapes(Operation *op);

/// `axis` is given, and is an axis of `type`.
LogicalResult verifyAxis(Operation *op, std::optional<uint64_t> axis,
                         Type type);

/// `line` has the shape of `tile` without `axis`.
LogicalResult verifyDropsAxis(Operation *op, Type tile, uint64_t axis,
                              Type line);

/// `other` has the shape of `tile` on every axis but `axis`.
LogicalResult verifyResizesAxis(Operation *op, RankedTensorType tile,
                                uint64_t axis, RankedTensorType other);

/// The elements of `positions` can hold every coordinate below `extent`.
LogicalResult verifyPositionType(Operation *op, Type positions, int64_t extent);

/// The first result has the first operand's element type.
LogicalResult verifySameElement(Operation *op);

bool isArithmeticInteger(Type type);
bool isArithmeticFloat(Type type);

/// Whether `kind` takes i1.
bool combinesFlags(Kind kind);

/// An element type whose bits an op can move.
LogicalResult verifyMovable(Operation *op, Type element);

/// An element type that `kind` can combine, with a NaN policy if one is needed.
LogicalResult verifyKind(Operation *op, Kind kind, Type element,
                         std::optional<NanPolicy> nan);

/// Null, i1, or i1 in the shape of `valueType`.
LogicalResult verifyMask(Operation *op, Value mask, Type valueType);

/// A reduction or scan has a kind and one value, or else a combiner.
LogicalResult verifyKindOrCombiner(Operation *op, std::optional<Kind> kind,
                                   std::optional<NanPolicy> nan,
                                   TypeRange valueTypes, Region &combiner);

/// The results have `valueTypes`, that many times over.
LogicalResult verifyResultsRepeat(Operation *op, TypeRange valueTypes,
                                  unsigned times);

/// A scan has an identity for each value if it `needsOne`, and else none.
LogicalResult verifyScanIdentity(Operation *op, bool needsOne,
                                 TypeRange valueTypes, TypeRange identityTypes);

LogicalResult verifyCombinerBody(Operation *op, TypeRange valueTypes,
                                 Region &combiner);

/// Only a combiner takes the promise.
LogicalResult verifyCommutative(Operation *op, std::optional<Kind> kind,
                                bool commutative);

/// The element type and `align` of any op that `AccessInfo` describes.
LogicalResult verifyAccessedElement(Operation *op);

/// The memory space, scope, kind and float policies of such an op that is
/// atomic.
LogicalResult verifyAtomicClauses(Operation *op);

/// The value's shape, the destination, indices, mask and promises.
LogicalResult verifyAccess(AccessOpInterface op);

} // namespace mlir::tile

#endif // TILE_LIB_IR_TYPERULES_H
