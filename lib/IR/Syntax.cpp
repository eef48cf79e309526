//===- Syntax.cpp - Custom directives of the assembly formats -------------===//

#include "Syntax.h"

#include "mlir/IR/Builders.h"
#include "llvm/Support/Threading.h"

using namespace mlir;
using namespace mlir::tile;

ParseResult tile::parseAddress(OpAsmParser &parser, ParsedOperand &base,
                               SmallVectorImpl<ParsedOperand> &indices,
                               SmallVectorImpl<Type> &indexTypes) {
  if (parser.parseOperand(base))
    return failure();
  return parser.parseCommaSeparatedList(
      AsmParser::Delimiter::OptionalSquare, [&]() -> ParseResult {
        Type &type =
            indexTypes.emplace_back(parser.getBuilder().getIndexType());
        if (parser.parseOperand(indices.emplace_back()))
          return failure();
        return parser.parseOptionalColon() ? success() : parser.parseType(type);
      });
}

void tile::printAddress(OpAsmPrinter &printer, Operation *, Value base,
                        OperandRange indices, TypeRange) {
  printer << base;
  if (!isa<MemRefType>(base.getType()))
    return;
  printer << '[';
  llvm::interleaveComma(indices, printer, [&](Value index) {
    printer << index;
    if (!index.getType().isIndex())
      printer << " : " << index.getType();
  });
  printer << ']';
}

/// The type that `operand` was defined with, or i1 if it is not defined yet.
/// The parser tells a value's type only in its complaint about a wrong one.
static Type getDefinedType(OpAsmParser &parser, ParsedOperand operand) {
  Type guess = parser.getBuilder().getI1Type();
  Type defined = guess;
  uint64_t thread = llvm::get_threadid();
  ScopedDiagnosticHandler listener(
      parser.getContext(), [&](Diagnostic &complaint) {
        if (llvm::get_threadid() != thread)
          return failure();
        for (const DiagnosticArgument &argument : complaint.getArguments())
          if (argument.getKind() ==
              DiagnosticArgument::DiagnosticArgumentKind::Type)
            defined = argument.getAsType();
        return success();
      });
  SmallVector<Value, 1> unused;
  (void)parser.resolveOperand(operand, guess, unused);
  return defined;
}

/// Whether `value`, used by `op`, is defined further down in the text.
static bool isDefinedLater(Value value, Operation *op) {
  Block *definer = value.getParentBlock();
  Region *region = definer ? definer->getParent() : nullptr;
  Operation *user = region ? region->findAncestorOpInRegion(*op) : nullptr;
  if (!user)
    return false;
  if (user->getBlock() == definer)
    return value.getDefiningOp() &&
           user->isBeforeInBlock(value.getDefiningOp());
  return !definer->isEntryBlock() &&
         llvm::any_of(
             llvm::make_range(user->getBlock()->getIterator(), region->end()),
             [&](Block &block) { return &block == definer; });
}

ParseResult tile::parseUntypedOperand(OpAsmParser &parser,
                                      std::optional<ParsedOperand> &operand,
                                      Type &type) {
  if (parser.parseOperand(operand.emplace()))
    return failure();
  if (succeeded(parser.parseOptionalColon()))
    return parser.parseType(type);
  type = getDefinedType(parser, *operand);
  return success();
}

void tile::printUntypedOperand(OpAsmPrinter &printer, Operation *op,
                               Value operand, Type type) {
  printer << operand;
  if (isDefinedLater(operand, op))
    printer << " : " << type;
}

ParseResult tile::parseUntypedOperands(OpAsmParser &parser,
                                       SmallVectorImpl<ParsedOperand> &operands,
                                       SmallVectorImpl<Type> &types) {
  return parser.parseCommaSeparatedList([&]() -> ParseResult {
    std::optional<ParsedOperand> operand;
    if (parseUntypedOperand(parser, operand, types.emplace_back()))
      return failure();
    operands.push_back(*operand);
    return success();
  });
}

void tile::printUntypedOperands(OpAsmPrinter &printer, Operation *op,
                                OperandRange operands, TypeRange) {
  llvm::interleaveComma(operands, printer, [&](Value operand) {
    printUntypedOperand(printer, op, operand, operand.getType());
  });
}

ParseResult tile::parseMask(OpAsmParser &parser,
                            std::optional<ParsedOperand> &mask, Type &type) {
  if (succeeded(parser.parseOptionalLParen()))
    return failure(parseUntypedOperand(parser, mask, type) ||
                   parser.parseRParen());
  if (parser.parseOperand(mask.emplace()))
    return failure();
  type = getDefinedType(parser, *mask);
  return success();
}

void tile::printMask(OpAsmPrinter &printer, Operation *op, Value mask,
                     Type type) {
  if (isDefinedLater(mask, op))
    printer << '(' << mask << " : " << type << ')';
  else
    printer << mask;
}

static constexpr std::array<StringRef, 3> kGridAxisNames = {"x", "y", "z"};

ParseResult tile::parseGridAxis(OpAsmParser &parser, IntegerAttr &axis) {
  StringRef name;
  if (parser.parseLParen())
    return failure();
  if (parser.parseOptionalKeyword(&name, kGridAxisNames))
    return parser.emitError(parser.getCurrentLocation(), "expected x, y or z");
  axis = parser.getBuilder().getI64IntegerAttr(
      llvm::find(kGridAxisNames, name) - kGridAxisNames.begin());
  return parser.parseRParen();
}

void tile::printGridAxis(OpAsmPrinter &printer, Operation *, IntegerAttr axis) {
  printer << '(' << kGridAxisNames[axis.getInt()] << ')';
}

ParseResult tile::parseOptionalKind(OpAsmParser &parser, KindAttr &kind) {
  SMLoc loc = parser.getCurrentLocation();
  StringRef keyword;
  if (parser.parseOptionalKeyword(&keyword))
    return success();
  std::optional<Kind> parsed = symbolizeKind(keyword);
  if (!parsed)
    return parser.emitError(loc)
           << "has unknown kind '" << keyword
           << "'; the kinds are add, mul, min, max, umin, umax, and, or, xor, "
              "abssum and absmax";
  kind = KindAttr::get(parser.getContext(), *parsed);
  return success();
}

void tile::printOptionalKind(OpAsmPrinter &printer, Operation *,
                             KindAttr kind) {
  if (kind)
    printer << ' ' << stringifyKind(kind.getValue());
}

ParseResult tile::parseFlag(OpAsmParser &parser, UnitAttr &flag) {
  flag = parser.getBuilder().getUnitAttr();
  return success();
}

ParseResult tile::parseSameTypes(OpAsmParser &parser,
                                 SmallVectorImpl<Type> &operands,
                                 SmallVectorImpl<Type> &results) {
  if (parser.parseTypeList(operands))
    return failure();
  results.append(operands);
  return success();
}

void tile::printSameTypes(OpAsmPrinter &printer, Operation *,
                          TypeRange operands, TypeRange) {
  llvm::interleaveComma(operands, printer);
}

ParseResult tile::parseScanTypes(OpAsmParser &parser, UnitAttr total,
                                 ArrayRef<ParsedOperand> identity,
                                 SmallVectorImpl<Type> &operands,
                                 SmallVectorImpl<Type> &identityTypes,
                                 SmallVectorImpl<Type> &results) {
  if (parseSameTypes(parser, operands, results))
    return failure();
  if (total)
    results.append(operands);
  if (!identity.empty())
    identityTypes.append(operands);
  return success();
}

void tile::printScanTypes(OpAsmPrinter &printer, Operation *, UnitAttr,
                          OperandRange, TypeRange operands, TypeRange,
                          TypeRange) {
  llvm::interleaveComma(operands, printer);
}
