//===- DistributeProduct.cpp - A thread's part of a product ---------------===//

#include "Matmul/DistributeProduct.h"

#include "Matmul/FactorReader.h"
#include "Matmul/Warpgroups.h"
#include "Support/PassDialects.h"
#include "Support/TileRules.h"

using namespace mlir;
using namespace mlir::tile;

/// Up to here the steps are unrolled, so that each one's loads can be issued
/// during the last one's arithmetic. A 64x64 share of a warp, 128 deep, fits.
constexpr int64_t kMostUnrolledInstructions = 256;

namespace {
class Multiplier {
public:
  Multiplier(Emitter &b, StagedMatmulOp op, const ProductPlan &plan,
             const Distribution &all);

  Registers run(Registers sums) const;

private:
  Registers addStep(Registers sums, DepthStep step) const;
  Values addInstruction(ValueRange sums, ValueRange lhs, ValueRange rhs) const;
  /// A fragment's elements as the instruction takes them.
  Values prepare(ValueRange fragment) const;

  Emitter &b;
  const ProductPlan &plan;
  ThreadShare share;
  std::array<FactorReader, 2> readers;
  RegisterMap registers;
};
} // namespace

Multiplier::Multiplier(Emitter &b, StagedMatmulOp op, const ProductPlan &plan,
                       const Distribution &all)
    : b(b), plan(plan), share(b, op, op.getType()),
      readers{FactorReader(b, op, 0, plan, share, all),
              FactorReader(b, op, 1, plan, share, all)},
      registers(mapRegisters(plan.result)) {}

Values Multiplier::prepare(ValueRange fragment) const {
  Values prepared;
  if (plan.usesMatrixUnit()) {
    for (size_t i = 0; i < fragment.size(); i += 2)
      prepared.push_back(b.concat(fragment.slice(i, 2)));
    return prepared;
  }
  Type wide = plan.product.sumElement;
  for (Value element : fragment)
    prepared.push_back(isa<IntegerType>(wide) ? b.sext(element, wide)
                       : element.getType() == wide
                           ? element
                           : b.make<arith::ExtFOp>(wide, element));
  return prepared;
}

Values Multiplier::addInstruction(ValueRange sums, ValueRange lhs,
                                  ValueRange rhs) const {
  if (plan.usesMatrixUnit())
    return b.elements(HwMmaOp::create(b, b.concat(sums), lhs, rhs));
  Value sum = sums[0];
  for (auto [left, right] : llvm::zip_equal(lhs, rhs))
    sum = isa<FloatType>(sum.getType()) ? b.make<math::FmaOp>(left, right, sum)
                                        : b.add(b.mul(left, right), sum);
  return {sum};
}

Registers Multiplier::addStep(Registers sums, DepthStep step) const {
  std::array<Tiles, 2> fragments;
  for (auto [own, reader] : llvm::zip_equal(fragments, readers))
    for (const Registers &fragment : reader.read(step))
      own.push_back(prepare(fragment));
  const Layout &accumulator = plan.fragments.result;
  for (auto [row, lhs] : llvm::zip_equal(plan.repeats[0], fragments[0]))
    for (auto [column, rhs] : llvm::zip_equal(plan.repeats[1], fragments[1])) {
      RegisterList own;
      for (int64_t reg : llvm::seq(accumulator.getNumRegisters())) {
        auto [down, along] = getOffsets(accumulator, reg);
        own.push_back(registers.at({row + down, column + along}));
      }
      for (auto [reg, sum] :
           llvm::zip_equal(own, addInstruction(gather(sums, own), lhs, rhs)))
        sums[reg] = sum;
    }
  return sums;
}

Registers Multiplier::run(Registers sums) const {
  int64_t step = plan.getStep(), depth = plan.product.depth, done = 0;
  auto instructions =
      static_cast<int64_t>(plan.repeats[0].size() * plan.repeats[1].size()) *
      (plan.usesMatrixUnit() ? depth / step : depth);
  if (instructions > kMostUnrolledInstructions &&
      llvm::all_of(readers, std::mem_fn(&FactorReader::isInMemory))) {
    done = depth / step * step;
    sums = b.loop(b.i32(0), done, step, sums, [&](Value start, ValueRange old) {
      return addStep(old, {start, 0});
    });
  }
  for (; done < depth; done += step)
    sums = addStep(sums, {b.i32(0), done});
  return sums;
}

FailureOr<Tiles> tile::distribute(Emitter &b, StagedMatmulOp op,
                                  const Distribution &all) {
  Product product(op, all.chip);
  ProductPlan plan(product, getLayout(op.getType()));
  if (cast<ShapedType>(op.getLhs().getType()).getRank() == 3) {
    if (!plan.suitsWarpgroups())
      return op.emitOpError("has factors in panels, but ")
             << all.chip.name << " has no wgmma for its layout";
    return Tiles{multiplyByWarpgroups(b, op, plan, all.get(op.getInit()))};
  }
  for (unsigned side : {0, 1})
    if (Value factor = op.getFactor(side);
        isTile(factor) &&
        !plan.takesFromRegisters(side, getLayout(factor.getType())))
      return op.emitOpError("has a tile that no matrix instruction of ")
             << all.chip.name << " takes in its layout";
  return Tiles{Multiplier(b, op, plan, all).run(all.get(op.getInit()))};
}
