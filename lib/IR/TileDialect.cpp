//===- TileDialect.cpp - Registration of the tile dialect -----------------===//

#include "tile/IR/TileDialect.h"

#include "Interfaces.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/IR/DialectImplementation.h"
#include "mlir/Transforms/InliningUtils.h"
#include "tile/IR/Combiners.h"
#include "tile/IR/TileOps.h"
#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;
using namespace mlir::tile;

#include "tile/IR/TileDialect.cpp.inc"
#include "tile/IR/TileEnums.cpp.inc"

#define GET_ATTRDEF_CLASSES
#include "tile/IR/TileAttrs.cpp.inc"

namespace {
struct TileInliner : DialectInlinerInterface {
  using DialectInlinerInterface::DialectInlinerInterface;

  bool isLegalToInline(Operation *, Region *, bool, IRMapping &) const final {
    return true;
  }
  bool isLegalToInline(Region *destination, Region *source, bool,
                       IRMapping &) const final {
    // Every other region is a combiner.
    auto check = [](Operation *op) {
      return mayStandInCombiner(op) || op->hasTrait<OpTrait::ReturnLike>()
                 ? WalkResult::advance()
                 : WalkResult::interrupt();
    };
    return source->hasOneBlock() &&
           (isa<PrivatizeOp>(destination->getParentOp()) ||
            !source->walk(check).wasInterrupted());
  }
};

/// Layouts are long, so they print once, as `#layout`.
struct TileAliases : OpAsmDialectInterface {
  using OpAsmDialectInterface::OpAsmDialectInterface;

  AliasResult getAlias(Attribute attribute, raw_ostream &os) const final {
    if (!isa<LayoutAttr>(attribute))
      return AliasResult::NoAlias;
    os << "layout";
    return AliasResult::OverridableAlias;
  }
};
} // namespace

void TileDialect::registerAttributes() {
  addAttributes<
#define GET_ATTRDEF_LIST
#include "tile/IR/TileAttrs.cpp.inc"
      >();
}

void TileDialect::initialize() {
  registerAttributes();
  addOperations<
#define GET_OP_LIST
#include "tile/IR/TileOps.cpp.inc"
      >();
  addInterfaces<TileInliner, TileAliases>();
  addBytecodeVersion(*this);
  attachIntegerRanges(*getContext());
}

Operation *TileDialect::materializeConstant(OpBuilder &builder, Attribute value,
                                            Type type, Location loc) {
  return arith::ConstantOp::materialize(builder, value, type, loc);
}
