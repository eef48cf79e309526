//===- Syntax.h - Custom directives of the assembly formats -----*- C++ -*-===//

#ifndef TILE_LIB_IR_SYNTAX_H
#define TILE_LIB_IR_SYNTAX_H

#include "mlir/IR/OpImplementation.h"
#include "tile/IR/TileDialect.h"

namespace mlir::tile {

using ParsedOperand = OpAsmParser::UnresolvedOperand;

/// `%ptr`, or `%m[%i, %rows : tensor<8xi32>]`.
ParseResult parseAddress(OpAsmParser &parser, ParsedOperand &base,
                         SmallVectorImpl<ParsedOperand> &indices,
                         SmallVectorImpl<Type> &indexTypes);
void printAddress(OpAsmPrinter &printer, Operation *op, Value base,
                  OperandRange indices, TypeRange indexTypes);

/// `%x`, which has the type of its definition. If that comes later in the text,
/// `%x : type`.
ParseResult parseUntypedOperand(OpAsmParser &parser,
                                std::optional<ParsedOperand> &operand,
                                Type &type);
void printUntypedOperand(OpAsmPrinter &printer, Operation *op, Value operand,
                         Type type);

/// One or more of those, with commas between them.
ParseResult parseUntypedOperands(OpAsmParser &parser,
                                 SmallVectorImpl<ParsedOperand> &operands,
                                 SmallVectorImpl<Type> &types);
void printUntypedOperands(OpAsmPrinter &printer, Operation *op,
                          OperandRange operands, TypeRange types);

/// One of those, with the second form in parentheses.
ParseResult parseMask(OpAsmParser &parser, std::optional<ParsedOperand> &mask,
                      Type &type);
void printMask(OpAsmPrinter &printer, Operation *op, Value mask, Type type);

/// `(keyword)`. ODS takes an optional attribute only with its dialect's prefix.
template <typename Attr>
ParseResult parseKeyword(OpAsmParser &parser, Attr &attribute) {
  if (parser.parseLParen())
    return failure();
  attribute = cast_if_present<Attr>(Attr::parse(parser, Type()));
  return failure(!attribute || parser.parseRParen());
}
template <typename Attr>
void printKeyword(OpAsmPrinter &printer, Operation *, Attr attribute) {
  printer << '(' << stringifyEnum(attribute.getValue()) << ')';
}

/// `(x)`, `(y)` or `(z)`, for 0, 1 or 2.
ParseResult parseGridAxis(OpAsmParser &parser, IntegerAttr &axis);
void printGridAxis(OpAsmPrinter &printer, Operation *op, IntegerAttr axis);

ParseResult parseOptionalKind(OpAsmParser &parser, KindAttr &kind);
void printOptionalKind(OpAsmPrinter &printer, Operation *op, KindAttr kind);

/// Nothing. Sets a flag whose keyword was just parsed where a later directive
/// can refer to it.
ParseResult parseFlag(OpAsmParser &parser, UnitAttr &flag);
inline void printFlag(OpAsmPrinter &, Operation *, UnitAttr) {}

/// One list of types, for both operands and results.
ParseResult parseSameTypes(OpAsmParser &parser, SmallVectorImpl<Type> &operands,
                           SmallVectorImpl<Type> &results);
void printSameTypes(OpAsmPrinter &printer, Operation *op, TypeRange operands,
                    TypeRange results);

/// The same, also for a scan's identity and totals.
ParseResult parseScanTypes(OpAsmParser &parser, UnitAttr total,
                           ArrayRef<ParsedOperand> identity,
                           SmallVectorImpl<Type> &operands,
                           SmallVectorImpl<Type> &identityTypes,
                           SmallVectorImpl<Type> &results);
void printScanTypes(OpAsmPrinter &printer, Operation *op, UnitAttr total,
                    OperandRange identity, TypeRange operands,
                    TypeRange identityTypes, TypeRange results);

/// Extents such as `8x?`, or nothing.
ParseResult parseWindow(OpAsmParser &parser, DenseI64ArrayAttr &window);
void printWindow(OpAsmPrinter &printer, Operation *op,
                 DenseI64ArrayAttr window);

/// The type of a `tile.multi_access`'s runs, from which its other types follow.
ParseResult parseRunType(OpAsmParser &parser, TypeAttr &runType,
                         AccessKindAttr access, ArrayAttr offsets,
                         ArrayRef<ParsedOperand> values,
                         ArrayRef<ParsedOperand> masks,
                         std::optional<ParsedOperand> pad,
                         SmallVectorImpl<Type> &valueTypes,
                         SmallVectorImpl<Type> &maskTypes, Type &padType,
                         SmallVectorImpl<Type> &resultTypes);
template <typename... Derived>
void printRunType(OpAsmPrinter &printer, Operation *, TypeAttr runType,
                  const Derived &...) {
  printer << runType.getValue();
}

/// The type of a gather's result, which is not spelled.
inline ParseResult parseGatheredType(OpAsmParser &, Type value, Type indices,
                                     Type &result) {
  auto shape = dyn_cast<RankedTensorType>(indices);
  result = shape ? shape.clone(getElementTypeOrSelf(value)) : indices;
  return success();
}
inline void printGatheredType(OpAsmPrinter &, Operation *, Type, Type, Type) {}

} // namespace mlir::tile

#endif // TILE_LIB_IR_SYNTAX_H
