//===- Dialect.cpp - C API for the dialect and its attributes -------------===//

#include "tile-c/Dialect.h"

#include "mlir/CAPI/Registration.h"
#include "tile/Compiler/Source.h"
#include "tile/IR/TileDialect.h"

using namespace mlir;
using namespace mlir::tile;

MLIR_DEFINE_CAPI_DIALECT_REGISTRATION(Tile, tile, TileDialect)

void mlirTileRegisterKernelDialects(MlirDialectRegistry registry) {
  registerKernelDialects(*unwrap(registry));
}

static MLIRContext *withDialect(MLIRContext *context) {
  context->loadDialect<TileDialect>();
  return context;
}

#define DEFINE_ENUM_ATTR(Name, Last)                                           \
  static_assert(MlirTile##Name##Last == getMaxEnumValFor##Name());             \
  bool mlirAttributeIsATile##Name(MlirAttribute attribute) {                   \
    return isa<Name##Attr>(unwrap(attribute));                                 \
  }                                                                            \
  MlirAttribute mlirTile##Name##AttrGet(MlirContext context,                   \
                                        MlirTile##Name value) {                \
    auto known = symbolize##Name(value);                                       \
    return wrap(known ? Name##Attr::get(withDialect(unwrap(context)), *known)  \
                      : Attribute());                                          \
  }                                                                            \
  MlirTile##Name mlirTile##Name##AttrGetValue(MlirAttribute attribute) {       \
    return static_cast<MlirTile##Name>(                                        \
        cast<Name##Attr>(unwrap(attribute)).getValue());                       \
  }

DEFINE_ENUM_ATTR(Kind, AbsMax)
DEFINE_ENUM_ATTR(Order, SeqCst)
DEFINE_ENUM_ATTR(Scope, System)
DEFINE_ENUM_ATTR(NanPolicy, Ignore)
DEFINE_ENUM_ATTR(Denormal, Flush)
DEFINE_ENUM_ATTR(Level, Cluster)
DEFINE_ENUM_ATTR(VoteKind, Uniform)
DEFINE_ENUM_ATTR(ShuffleKind, Idx)

bool mlirAttributeIsATileLayout(MlirAttribute attribute) {
  return isa<LayoutAttr>(unwrap(attribute));
}

MlirAttribute mlirTileLayoutAttrGetChecked(MlirLocation loc, unsigned rank,
                                           intptr_t numDigits,
                                           const MlirTileDigit *digits) {
  SmallVector<Digit> all;
  for (const MlirTileDigit &digit : ArrayRef(digits, numDigits))
    all.push_back({digit.axis, digit.isThread ? Digit::Thread : Digit::Register,
                   digit.extent, digit.stride});
  Location where = unwrap(loc);
  if (failed(LayoutAttr::verifyDigits([&] { return emitError(where); }, rank,
                                      all)))
    return {nullptr};
  return wrap(
      LayoutAttr::get(withDialect(where.getContext()), Layout(rank, all)));
}

static const Layout &unwrapLayout(MlirAttribute layout) {
  return cast<LayoutAttr>(unwrap(layout)).getValue();
}

unsigned mlirTileLayoutAttrGetRank(MlirAttribute layout) {
  return unwrapLayout(layout).getRank();
}

intptr_t mlirTileLayoutAttrGetNumDigits(MlirAttribute layout) {
  return unwrapLayout(layout).getDigits().size();
}

MlirTileDigit mlirTileLayoutAttrGetDigit(MlirAttribute layout,
                                         intptr_t position) {
  const Digit &digit = unwrapLayout(layout).getDigits()[position];
  return {digit.axis, digit.isThread(), digit.extent, digit.stride};
}

int64_t mlirTileLayoutAttrGetNumRegisters(MlirAttribute layout) {
  return unwrapLayout(layout).getNumRegisters();
}
