//===- Common.h - What the vendors' conversions share -----------*- C++ -*-===//

#ifndef TILE_LIB_CONVERSION_TILECOMMON_COMMON_H
#define TILE_LIB_CONVERSION_TILECOMMON_COMMON_H

#include "mlir/Conversion/LLVMCommon/Pattern.h"
#include "tile/IR/TileOps.h"
#include "tile/Target/Chip.h"

namespace mlir::tile {

/// Both vendors number it so.
constexpr unsigned kConstantAddressSpace = 4;

/// Inline assembly without side effects, which LLVM may move, merge or drop.
Value createPureAssembly(ImplicitLocOpBuilder &b, StringRef text,
                         StringRef constraints, Type result,
                         ValueRange operands);

/// Builds the instructions for one op.
class Selector : public ImplicitLocOpBuilder {
public:
  Selector(Operation *op, OpBuilder &builder, const Chip &chip)
      : ImplicitLocOpBuilder(op->getLoc(), builder), chip(chip) {}

  Value constant(Type type, int64_t value);
  Value i32(int64_t value) { return constant(getI32Type(), value); }
  /// Zero-extends or truncates an integer.
  Value resize(Value value, unsigned width);
  Value bitcast(Value value, Type type);
  Value compare(LLVM::ICmpPredicate predicate, Value lhs, int64_t rhs);
  /// Null if `result` is.
  Value intrinsic(StringRef name, Type result, ValueRange operands = {});
  /// The same for inline assembly that has side effects.
  Value assembly(StringRef text, StringRef constraints, Type result,
                 ValueRange operands = {});

  const Chip &chip;
};

/// Adds a pattern that replaces each `Op` with what `select` builds: its
/// result, or null if it has none or nothing uses it.
template <typename Op>
void addSelection(const LLVMTypeConverter &converter,
                  RewritePatternSet &patterns, const Chip &chip,
                  Value (*select)(Selector &, Op, typename Op::Adaptor)) {
  using Select = decltype(select);
  struct Selection : ConvertOpToLLVMPattern<Op> {
    Selection(const LLVMTypeConverter &converter, const Chip &chip,
              Select select)
        : ConvertOpToLLVMPattern<Op>(converter), chip(chip), select(select) {}

    LogicalResult
    matchAndRewrite(Op op, typename Op::Adaptor adaptor,
                    ConversionPatternRewriter &rewriter) const override {
      Selector selector(op, rewriter, chip);
      if (Value result = select(selector, op, adaptor))
        rewriter.replaceOp(op, result);
      else
        rewriter.eraseOp(op);
      return success();
    }

    const Chip &chip;
    Select select;
  };
  patterns.add<Selection>(converter, chip, select);
}

template <typename... Selects>
void addSelections(const LLVMTypeConverter &converter,
                   RewritePatternSet &patterns, const Chip &chip,
                   Selects... selects) {
  (addSelection(converter, patterns, chip, selects), ...);
}

LLVM::AtomicOrdering toLLVM(Order order);

/// Patterns for the ops that lower alike on both vendors.
void populateCommonPatterns(const LLVMTypeConverter &converter,
                            RewritePatternSet &patterns);

/// Whether `op`, a `tile` op, is one that legalisation for `chip` could have
/// left.
bool isOnChip(Operation *op, const Chip &chip);

/// Numbers the `#gpu.address_space`s as both vendors do.
void addAddressSpaceConversions(TypeConverter &converter);

/// The body of a pass that converts only `tile` ops, for a chip of `vendor`.
LogicalResult
convertTileOps(Operation *root, StringRef chipName, Vendor vendor,
               function_ref<void(const LLVMTypeConverter &, RewritePatternSet &,
                                 const Chip &)>
                   populate);

} // namespace mlir::tile

#endif // TILE_LIB_CONVERSION_TILECOMMON_COMMON_H
