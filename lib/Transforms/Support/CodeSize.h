//===- CodeSize.h - Refusing code that LLVM would take minutes on -*- C++ -*-=//
//
// An op on a tile or vector is unrolled over the elements that a thread holds.
// Its *work* estimates LLVM's time for that, in units of one addition.
//
//===----------------------------------------------------------------------===//

#ifndef TILE_LIB_TRANSFORMS_SUPPORT_CODESIZE_H
#define TILE_LIB_TRANSFORMS_SUPPORT_CODESIZE_H

#include "mlir/Interfaces/FunctionInterfaces.h"
#include "tile/Target/Chip.h"

namespace mlir::tile {

/// The most work in one function: about a minute on one core.
constexpr double kMaxWork = 1'000'000;

/// The type that a value has when it is unrolled.
using UnrolledType = function_ref<Type(Value)>;
inline Type getOwnType(Value value) { return value.getType(); }

/// How many elements of a tile or vector each of `threads` holds. 0 for any
/// other type, and for a tile of dynamic shape.
int64_t countShare(Type type, int64_t threads);

double estimateWork(FunctionOpInterface function, const Chip &chip,
                    UnrolledType typeOf = getOwnType);

/// Reports an error if a thread's share of a tile, or the work, is above its
/// limit. `explain` may add notes about the tile or vector at fault.
LogicalResult verifyCodeSize(
    FunctionOpInterface function, const Chip &chip,
    UnrolledType typeOf = getOwnType,
    function_ref<void(InFlightDiagnostic &, Value)> explain = nullptr);

} // namespace mlir::tile

#endif // TILE_LIB_TRANSFORMS_SUPPORT_CODESIZE_H
