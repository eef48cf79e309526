//===- LayoutAttr.cpp - The layout attribute ------------------------------===//

#include "mlir/IR/DialectImplementation.h"
#include "tile/IR/TileDialect.h"
#include "llvm/ADT/StringSwitch.h"

using namespace mlir;
using namespace mlir::tile;

bool tile::hasLayout(Type type) {
  auto tile = dyn_cast<RankedTensorType>(type);
  return tile && isa_and_present<LayoutAttr>(tile.getEncoding());
}

const Layout &tile::getLayout(Type type) {
  assert(hasLayout(type) && "not a tile with a layout");
  return cast<LayoutAttr>(cast<RankedTensorType>(type).getEncoding())
      .getValue();
}

RankedTensorType tile::withLayout(Type tile, const Layout &layout) {
  return cast<RankedTensorType>(tile).cloneWithEncoding(
      LayoutAttr::get(tile.getContext(), layout));
}

static SmallVector<Digit> sortedByStride(ArrayRef<Digit> digits,
                                         Digit::Source source) {
  SmallVector<Digit> chosen = llvm::filter_to_vector(
      digits, [&](Digit digit) { return digit.source == source; });
  llvm::sort(chosen, [](Digit a, Digit b) {
    return std::tie(a.stride, a.extent) < std::tie(b.stride, b.extent);
  });
  return chosen;
}

LogicalResult
LayoutAttr::verifyDigits(function_ref<InFlightDiagnostic()> emitError,
                         unsigned rank, ArrayRef<Digit> digits) {
  for (Digit digit : digits)
    if (digit.axis >= rank || digit.extent < 1 || digit.stride < 1 ||
        digit.extent > kMaxTileElements || digit.stride > kMaxTileElements)
      return emitError()
             << "a layout's digits need extents and strides from 1 to "
             << kMaxTileElements;
  int64_t span = 1;
  for (Digit digit : sortedByStride(digits, Digit::Register)) {
    if (digit.stride != span)
      return emitError() << "a layout's register digits must leave no gap: r"
                         << digit.extent << ":" << digit.stride
                         << " needs the stride " << span;
    span *= digit.extent;
  }
  span = 1;
  for (Digit digit : sortedByStride(digits, Digit::Thread)) {
    if (digit.stride % span != 0)
      return emitError() << "a layout's thread digits must nest: t"
                         << digit.extent << ":" << digit.stride
                         << " needs a stride that is a multiple of " << span;
    span = digit.stride * digit.extent;
  }
  return success();
}

LogicalResult
LayoutAttr::verifyEncoding(ArrayRef<int64_t> shape, Type,
                           function_ref<InFlightDiagnostic()> emitError) const {
  if (shape.size() != getValue().getRank())
    return emitError() << "a layout of rank " << getValue().getRank()
                       << " does not fit a tile of rank " << shape.size();
  for (auto [axis, extent] : llvm::enumerate(shape))
    if (extent > getValue().getPaddedExtent(axis))
      return emitError() << "the layout covers "
                         << getValue().getPaddedExtent(axis) << " of the "
                         << extent << " elements on axis " << axis;
  return success();
}

static SmallVector<Digit> getAccumulatorDigits(MatrixInstruction instruction,
                                               std::array<int64_t, 2> shape,
                                               std::array<int64_t, 2> warps) {
  constexpr Digit::Source reg = Digit::Register, thread = Digit::Thread;
  SmallVector<Digit> digits;
  int64_t lanes = 64, registers = 4;
  std::array<int64_t, 2> covered = {16, 16};
  if (instruction == MatrixInstruction::Mfma16x16) {
    digits = {{0, reg, 4, 1}, {0, thread, 4, 16}, {1, thread, 16, 1}};
  } else if (instruction == MatrixInstruction::Mfma32x32) {
    digits = {
        {0, reg, 4, 1}, {0, thread, 2, 32}, {0, reg, 4, 4}, {1, thread, 32, 1}};
    registers = 16;
    covered = {32, 32};
  } else {
    digits = {
        {0, thread, 8, 4}, {0, reg, 2, 2}, {1, reg, 2, 1}, {1, thread, 4, 1}};
    lanes = 32;
    covered = {16, 8};
  }
  auto repeats = [&](unsigned axis) {
    return llvm::divideCeilSigned(shape[axis], covered[axis] * warps[axis]);
  };
  Digit columnWarps = {1, thread, warps[1], lanes * warps[0]};
  Digit columnRepeats = {1, reg, repeats(1), registers};
  // One wgmma spans all of its warpgroup's columns.
  if (instruction == MatrixInstruction::Wgmma)
    digits.append({columnRepeats, columnWarps});
  else
    digits.append({columnWarps, columnRepeats});
  digits.append({{0, thread, warps[0], lanes},
                 {0, reg, repeats(0), registers * repeats(1)}});
  return digits;
}

LayoutAttr tile::getAccumulatorLayout(MLIRContext *context,
                                      MatrixInstruction instruction,
                                      std::array<int64_t, 2> shape,
                                      std::array<int64_t, 2> warps) {
  return LayoutAttr::get(
      context, Layout(2, getAccumulatorDigits(instruction, shape, warps)));
}

static ParseResult parsePair(AsmParser &parser, std::array<int64_t, 2> &pair) {
  SMLoc loc = parser.getCurrentLocation();
  SmallVector<int64_t> extents;
  if (parser.parseDimensionList(extents, /*allowDynamic=*/false,
                                /*withTrailingX=*/false))
    return failure();
  if (extents.size() != 2 || *llvm::min_element(extents) < 1 ||
      *llvm::max_element(extents) > kMaxTileElements)
    return parser.emitError(loc, "expected ROWSxCOLUMNS");
  pair = {extents[0], extents[1]};
  return success();
}

static ParseResult parseAccumulator(AsmParser &parser, StringRef name,
                                    SmallVector<Digit> &digits) {
  SMLoc loc = parser.getCurrentLocation();
  auto instruction = llvm::StringSwitch<std::optional<MatrixInstruction>>(name)
                         .Case("mma_sync", MatrixInstruction::MmaSync)
                         .Case("wgmma", MatrixInstruction::Wgmma)
                         .Case("mfma_16x16", MatrixInstruction::Mfma16x16)
                         .Case("mfma_32x32", MatrixInstruction::Mfma32x32)
                         .Default(std::nullopt);
  if (!instruction)
    return parser.emitError(loc, "expected mma_sync, wgmma, mfma_16x16, "
                                 "mfma_32x32 or a list of digits");
  std::array<int64_t, 2> shape, warps;
  if (parsePair(parser, shape) || parser.parseKeyword("warps") ||
      parsePair(parser, warps))
    return failure();
  if (instruction == MatrixInstruction::Wgmma && warps[0] % 4 != 0)
    return parser.emitError(loc,
                            "wgmma needs a multiple of 4 warps along rows");
  digits = getAccumulatorDigits(*instruction, shape, warps);
  return success();
}

static ParseResult parseDigit(AsmParser &parser, unsigned axis, Digit &digit) {
  SMLoc loc = parser.getCurrentLocation();
  StringRef word;
  if (parser.parseOptionalKeyword(&word) ||
      (word[0] != 't' && word[0] != 'r') ||
      word.drop_front().getAsInteger(10, digit.extent))
    return parser.emitError(loc, "expected a digit such as t32:1 or r4:1");
  digit.axis = axis;
  digit.source = word[0] == 't' ? Digit::Thread : Digit::Register;
  return failure(parser.parseColon() || parser.parseInteger(digit.stride));
}

Attribute LayoutAttr::parse(AsmParser &parser, Type) {
  SMLoc loc = parser.getCurrentLocation();
  SmallVector<Digit> digits;
  unsigned rank = 0;
  auto parseAxes = [&]() -> ParseResult {
    StringRef name;
    if (rank == 0 && succeeded(parser.parseOptionalKeyword(&name))) {
      rank = 2;
      return parseAccumulator(parser, name, digits);
    }
    unsigned axis = rank++;
    return parser.parseCommaSeparatedList(AsmParser::Delimiter::Square, [&] {
      return parseDigit(parser, axis, digits.emplace_back());
    });
  };
  if (parser.parseCommaSeparatedList(AsmParser::Delimiter::OptionalLessGreater,
                                     parseAxes))
    return {};
  llvm::erase_if(digits, [](Digit digit) { return digit.extent == 1; });
  if (failed(verifyDigits([&] { return parser.emitError(loc); }, rank, digits)))
    return {};
  return get(parser.getContext(), Layout(rank, digits));
}

void LayoutAttr::print(AsmPrinter &printer) const {
  printer << '<';
  llvm::interleaveComma(
      llvm::seq(getValue().getRank()), printer, [&](unsigned axis) {
        printer << '[';
        llvm::interleaveComma(getValue().getDigits(axis), printer,
                              [&](Digit digit) {
                                printer << (digit.isThread() ? 't' : 'r')
                                        << digit.extent << ':' << digit.stride;
                              });
        printer << ']';
      });
  printer << '>';
}
