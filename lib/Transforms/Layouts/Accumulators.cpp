//===- Accumulators.cpp - The layouts of matrix products ------------------===//
//
// What is chosen is the grid of warps. A square share for each warp reads least
// of the factors. Whole rows for each warp make a reduction along them cheap,
// and let the result be the next product's left factor where it lies.
//
//===----------------------------------------------------------------------===//

#include "Layouts/Accumulators.h"

#include "Matmul/ProductPlan.h"

using namespace mlir;
using namespace mlir::tile;

bool tile::losesMatrixUnit(MatmulOp op, const Layout &layout,
                           const Chip &chip) {
  Product product(op, chip);
  return !ProductPlan(product, layout).usesMatrixUnit() &&
         !product.getAccumulatorLayouts().empty();
}

static const Layout *getChosen(const Cohort *cohort) {
  return cohort && cohort->layout ? &*cohort->layout : nullptr;
}

/// The least that `product` can cost, if one factor has `layout`.
static double getCostAsFactor(const Product &product, unsigned side,
                              const Layout &layout) {
  std::array<const Layout *, 2> factors = {};
  factors[side] = &layout;
  std::optional<double> least;
  for (const Layout &result : product.getAccumulatorLayouts()) {
    double cost = ProductPlan(product, result).getCost(factors);
    least = std::min(least.value_or(cost), cost);
  }
  return least.value_or(0);
}

void tile::chooseAccumulators(ArrayRef<MatmulOp> products,
                              function_ref<Cohort &(Operation *)> cohortOfOp,
                              function_ref<Cohort *(Value)> cohortOfTile,
                              const Chip &chip) {
  for (MatmulOp op : products)
    cohortOfOp(op).workload.others.emplace_back(
        [product = Product(op, chip), lhs = cohortOfTile(op.getLhs()),
         rhs = cohortOfTile(op.getRhs())](const Layout &layout) {
          return ProductPlan(product, layout)
              .getCost({getChosen(lhs), getChosen(rhs)});
        });

  for (MatmulOp op : products) {
    Cohort &cohort = cohortOfOp(op);
    if (cohort.layout)
      continue;
    Product product(op, chip);
    double least = std::numeric_limits<double>::infinity();
    std::optional<Layout> best;
    for (const Layout &layout : product.getAccumulatorLayouts()) {
      double cost =
          getCost(layout, cohort.workload, {product.threads, chip.warpSize});
      for (MatmulOp later : products)
        for (unsigned side : {0, 1})
          if (cohortOfTile(later.getFactor(side)) == &cohort)
            cost += getCostAsFactor(Product(later, chip), side, layout);
      if (cost < least) {
        least = cost;
        best = layout;
      }
    }
    cohort.layout = best;
  }
}
