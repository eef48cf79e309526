//===- Float8Instructions.cpp - The chips' conversions of 8-bit floats ----===//

#include "SmallFloats.h"
#include "mlir/Dialect/GPU/IR/GPUDialect.h"
#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"
#include "tile/Target/ModuleTargets.h"

namespace mlir::tile::formula {

bool hasConversions(Operation *op, const Chip &chip, FloatType type) {
  auto converts = [&](const Chip &one) {
    return isa<Float8E4M3FNType, Float8E5M2Type>(type)
               ? one.has(Float8OCP)
               : isa<Float8E4M3FNUZType, Float8E5M2FNUZType>(type) &&
                     one.has(Float8FNUZ);
  };
  if (!converts(chip))
    return false;
  auto module = op->getParentOfType<gpu::GPUModuleOp>();
  if (!module || !module.getTargetsAttr())
    return true;
  // One body serves all targets. The same AMD instruction reads FNUZ on gfx942
  // and the other formats on gfx950.
  return llvm::all_of(module.getTargetsAttr(), [&](Attribute attribute) {
    std::optional<ModuleTarget> target = ModuleTarget::get(attribute);
    const Chip *own = target ? findChip(target->chip) : nullptr;
    unsigned version = target ? target->getPTXVersion() : 0;
    bool isTooOld = chip.vendor == Vendor::NVIDIA &&
                    version >= chip.oldestPTX && version < kPTXWithFloat8;
    return !isTooOld && (!own || converts(*own));
  });
}

/// The format's name in the vendor's intrinsics.
static std::string getName(Scalar model, FloatType type) {
  bool isE4M3 = isa<Float8E4M3FNType, Float8E4M3FNUZType>(type);
  if (model.isOnAMD())
    return isE4M3 ? "fp8" : "bf8";
  return isE4M3 ? "e4m3x2" : "e5m2x2";
}

static Value call(FormulaBuilder &b, const Twine &name, Type result,
                  ValueRange operands) {
  return LLVM::CallIntrinsicOp::create(b, result, b.getStringAttr(name),
                                       operands)
      .getResult(0);
}

static Value join(Scalar low, Scalar high) {
  return vector::FromElementsOp::create(*low.builder,
                                        VectorType::get(2, low.type()),
                                        ValueRange{low.value, high.value});
}

static Scalars split(FormulaBuilder &b, Value pair) {
  return {Scalar(b, vector::ExtractOp::create(b, pair, 0)),
          Scalar(b, vector::ExtractOp::create(b, pair, 1))};
}

/// AMD's instructions name the half of a register that holds the pair.
static Value getLowHalfSelector(FormulaBuilder &b) {
  return LLVM::ConstantOp::create(b, b.getBoolAttr(false));
}

Scalars widenPair(Scalar low, Scalar high, FloatType from) {
  FormulaBuilder &b = *low.builder;
  Scalar codes(b, LLVM::BitcastOp::create(b, b.getI16Type(), join(low, high)));
  std::string name = getName(low, from);
  if (low.isOnAMD())
    return split(b, call(b, "llvm.amdgcn.cvt.pk.f32." + name,
                         VectorType::get(2, b.getF32Type()),
                         {zeroExtend(codes, 32).value, getLowHalfSelector(b)}));
  Scalars halves =
      split(b, call(b, "llvm.nvvm." + name + ".to.f16x2.rn",
                    VectorType::get(2, b.getF16Type()), codes.value));
  return {halves[0].to(b.getF32Type()), halves[1].to(b.getF32Type())};
}

Scalars narrowPair(Scalar low, Scalar high, FloatType from, FloatType to) {
  FormulaBuilder &b = *low.builder;
  std::string name = getName(low, to);
  Value codes;
  if (low.isOnAMD()) {
    Value rest = LLVM::ConstantOp::create(b, b.getI32IntegerAttr(0));
    Scalar word(b,
                call(b, "llvm.amdgcn.cvt.pk." + name + ".f32", b.getI32Type(),
                     {low.value, high.value, rest, getLowHalfSelector(b)}));
    codes = word.toInteger(16).value;
  } else if (from.isF16()) {
    // LLVM cancels this narrowing against the values' widening.
    codes = call(b, "llvm.nvvm.f16x2.to." + name + ".rn", b.getI16Type(),
                 join(low.to(from), high.to(from)));
  } else {
    codes = call(b, "llvm.nvvm.ff.to." + name + ".rn", b.getI16Type(),
                 {high.value, low.value});
  }
  return split(
      b, LLVM::BitcastOp::create(b, VectorType::get(2, b.getI8Type()), codes));
}

} // namespace mlir::tile::formula
