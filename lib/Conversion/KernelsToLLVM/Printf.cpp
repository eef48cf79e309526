//===- Printf.cpp - The arguments of gpu.printf ---------------------------===//

#include "KernelsToLLVM/Printf.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "llvm/Support/Regex.h"

using namespace mlir;
using namespace mlir::tile;

/// The most that CUDA's `vprintf` reads.
constexpr size_t kMaxArguments = 32;

static unsigned getWidth(Type integer) {
  return integer.isIndex() ? 64 : integer.getIntOrFloatBitWidth();
}

/// A signless integer is extended as its conversion reads it, and an i1 is 0
/// or 1.
static Value resize(ImplicitLocOpBuilder &b, Value value, unsigned width,
                    bool isReadAsSigned) {
  Type from = value.getType(), to = b.getIntegerType(width);
  if (from.isIndex())
    return arith::IndexCastOp::create(b, to, value);
  unsigned own = getWidth(from);
  if (own == width)
    return value;
  if (!from.isSignlessInteger())
    value = UnrealizedConversionCastOp::create(b, b.getIntegerType(own), value)
                .getResult(0);
  if (own > width)
    return arith::TruncIOp::create(b, to, value);
  if (from.isSignlessInteger() ? isReadAsSigned && own > 1
                               : from.isSignedInteger())
    return arith::ExtSIOp::create(b, to, value);
  return arith::ExtUIOp::create(b, to, value);
}

namespace {
class FormatRewriter {
public:
  explicit FormatRewriter(gpu::PrintfOp op) : op(op), b(op.getLoc(), op) {}

  LogicalResult run();

private:
  /// Takes the argument of the conversion `letter`, and returns the length
  /// modifier to print it with.
  FailureOr<StringRef> takeArgument(char letter, StringRef length);

  gpu::PrintfOp op;
  ImplicitLocOpBuilder b;
  SmallVector<Value> arguments;
};
} // namespace

FailureOr<StringRef> FormatRewriter::takeArgument(char letter,
                                                  StringRef length) {
  size_t position = arguments.size();
  if (position == op.getArgs().size())
    return op.emitOpError("has fewer arguments than its format reads");
  if (position == kMaxArguments)
    return op.emitOpError("can print at most ")
           << kMaxArguments << " arguments";
  Value value = op.getArgs()[position];
  Type type = value.getType();
  bool readsFloat = StringRef("aAeEfFgG").contains(letter);
  if (readsFloat
          ? !type.isF16() && !type.isBF16() && !type.isF32() && !type.isF64()
          : !type.isIntOrIndex() || getWidth(type) > 64)
    return op.emitOpError("cannot print argument ")
           << position << " of type " << type << " with %" << letter
           << ", which takes "
           << (readsFloat ? "f16, bf16, f32 or f64"
                          : "an integer of up to 64 bits");
  // Upstream extends floats to f64.
  if (readsFloat) {
    arguments.push_back(value);
    return StringRef();
  }
  bool isAddress = letter == 's' || letter == 'p';
  bool isShort = letter == 'c' || letter == '*' || length.starts_with("h");
  bool isLong = !isShort && (!length.empty() || getWidth(type) > 32);
  arguments.push_back(resize(b, value, isAddress || isLong ? 64 : 32,
                             StringRef("di*").contains(letter)));
  return isLong && !isAddress ? StringRef("ll") : length;
}

LogicalResult FormatRewriter::run() {
  static const llvm::Regex kConversion(
      "^(%[-+ #0]*(\\*|[0-9]*)(\\.\\*|\\.[0-9]*)?)(hh|h|ll|l|j|z|t|L)?"
      "([diouxXcspaAeEfFgG])");
  std::string format;
  for (StringRef rest = op.getFormat(); !rest.empty();) {
    SmallVector<StringRef> groups;
    if (rest[0] != '%' || !kConversion.match(rest, &groups)) {
      size_t plain = rest.starts_with("%%") ? 2 : 1;
      format += rest.take_front(plain);
      rest = rest.drop_front(plain);
      continue;
    }
    StringRef start = groups[1], letter = groups[5];
    for (size_t stars = start.count('*'); stars > 0; --stars)
      if (failed(takeArgument('*', "")))
        return failure();
    FailureOr<StringRef> length = takeArgument(letter[0], groups[4]);
    if (failed(length))
      return failure();
    format += (start + *length + letter).str();
    rest = rest.drop_front(groups[0].size());
  }
  op.setFormat(format);
  op.getArgsMutable().assign(arguments);
  return success();
}

LogicalResult tile::promoteArguments(gpu::PrintfOp op) {
  return FormatRewriter(op).run();
}
