//===- Inlining.h - Inlining calls that must not stay calls -----*- C++ -*-===//
//
// MLIR's inliner refuses a callee of several blocks inside a loop, and any op
// whose dialect has not opted in. Our passes need the inlining for correctness,
// so they cannot take no for an answer.
//
//===----------------------------------------------------------------------===//

#ifndef TILE_UTILS_INLINING_H
#define TILE_UTILS_INLINING_H

#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Interfaces/FunctionInterfaces.h"

namespace mlir::tile {

/// The most ops that one pass may copy by inlining. Each level of nested calls
/// can double a program.
constexpr int64_t kMaxInlinedOps = 100'000;

/// The function that `op` calls, if it is a call and the body is visible.
FunctionOpInterface getVisibleCallee(Operation *op);

/// Replaces `call` with a region that holds a copy of the body of `callee`.
scf::ExecuteRegionOp inlineAsRegion(CallOpInterface call,
                                    FunctionOpInterface callee);

/// Inlines each call in `module` whose callee satisfies `mustInline` once its
/// own calls are inlined, and erases the callees that become unused. Errors
/// describe such a callee as "a function with `feature`".
LogicalResult inlineCalls(Operation *module,
                          function_ref<bool(FunctionOpInterface)> mustInline,
                          StringRef feature);

} // namespace mlir::tile

#endif // TILE_UTILS_INLINING_H
