//===- FactorReader.cpp - The fragments of one factor ---------------------===//

#include "Matmul/FactorReader.h"

#include "Support/Addressing.h"
#include "tile/Target/AtomicStrategy.h"

#include <numeric>

using namespace mlir;
using namespace mlir::tile;

/// `ldmatrix` loads one, two or four matrices of this many rows and columns.
constexpr int64_t kMatrixExtent = 8, kMostMatrices = 4;

static int64_t &along(Offsets &offsets, unsigned axis) {
  return axis == 0 ? offsets.first : offsets.second;
}

Offsets tile::getOffsets(const Layout &layout, int64_t reg) {
  return {layout.getOffset(0, Digit::Register, reg),
          layout.getOffset(1, Digit::Register, reg)};
}

RegisterMap tile::mapRegisters(const Layout &layout) {
  RegisterMap map;
  for (int64_t reg : llvm::seq(layout.getNumRegisters()))
    map[getOffsets(layout, reg)] = reg;
  return map;
}

static RankedTensorType getFragmentType(const ProductPlan &plan,
                                        unsigned side) {
  const Layout &layout = plan.fragments.factors[side];
  return withLayout(RankedTensorType::get(
                        {layout.getPaddedExtent(0), layout.getPaddedExtent(1)},
                        plan.product.factorElement),
                    layout);
}

FactorReader::FactorReader(Emitter &b, StagedMatmulOp op, unsigned side,
                           const ProductPlan &plan, const ThreadShare &result,
                           const Distribution &all)
    : b(b), plan(plan), side(side), result(result),
      fragment(b, op, getFragmentType(plan, side)),
      corner(b.bitAnd(result.start(side), -fragment.type.getDimSize(0))) {
  Value factor = op.getFactor(side);
  if (auto buffer = dyn_cast<MemRefType>(factor.getType())) {
    bool isTransposed = side == 0 ? op.getTransposeLhs() : op.getTransposeRhs();
    origin = emitOrigin(b, factor);
    contiguous = (side == 0) != isTransposed ? 1 : 0;
    pitch = buffer.getDimSize(1);
  } else {
    held = all.get(factor);
    registers =
        mapRegisters(getLayout(factor.getType()).permute({side, 1 - side}));
  }
}

Value FactorReader::getAddress(Starts starts, Offsets offsets, Offsets farthest,
                               int64_t run) const {
  int64_t bytes = b.bytesOf(plan.product.factorElement), constant = 0;
  Value varying = b.i32(0);
  for (unsigned axis : {0, 1}) {
    int64_t size = fragment.type.getDimSize(axis);
    int64_t extent = axis == 0 ? plan.product.shape[side] : plan.product.depth;
    int64_t reach =
        along(farthest, axis) + (axis == 0 ? result.lastStart(side) : 0);
    int64_t stride = axis == contiguous ? bytes : pitch * bytes;
    Value coordinate = starts[axis];
    if ((reach / size + 1) * size <= extent) {
      constant += along(offsets, axis) * stride;
    } else {
      int64_t unit = axis == contiguous ? run : 1;
      coordinate = b.min(b.add(coordinate, along(offsets, axis)),
                         (extent - 1) / unit * unit);
    }
    varying = b.add(varying, b.mul(coordinate, stride));
  }
  // Kept apart, the constant becomes part of the instruction, and all of a
  // factor's loads share one register.
  return b.offsetBytes(b.offsetBytes(origin, varying), constant);
}

Registers FactorReader::pickRegisters(ArrayRef<Offsets> wanted) const {
  return llvm::map_to_vector(wanted, [&](Offsets offsets) {
    auto found = registers.find(offsets);
    return found == registers.end() ? b.zero(plan.product.factorElement)
                                    : held[found->second];
  });
}

Registers FactorReader::loadRuns(ArrayRef<Offsets> wanted, Value depth) const {
  Type element = plan.product.factorElement;
  int64_t bytes = b.bytesOf(element), run = 1;
  // With multiply-adds, a thread's neighbours in the result may be repeats.
  ArrayRef<Digit> digits = contiguous == 0 && !plan.usesMatrixUnit()
                               ? plan.result.getDigits(side)
                               : fragment.layout.getDigits(contiguous);
  if (!digits.empty() && !digits[0].isThread())
    run = std::gcd(digits[0].extent, kWidestAccess / bytes);

  Starts starts = {b.add(corner, fragment.start(0)),
                   b.add(depth, fragment.start(1))};
  DenseMap<Offsets, Registers> runs;
  return llvm::map_to_vector(wanted, [&](Offsets first) {
    int64_t position = along(first, contiguous) % run;
    along(first, contiguous) -= position;
    Registers &loaded = runs[first];
    if (loaded.empty())
      loaded = b.elements(b.load(withLength(element, run),
                                 getAddress(starts, first, first, run),
                                 run * bytes));
    return loaded[position];
  });
}

/// Each pair of `wanted` is this lane's part of one matrix.
Registers FactorReader::loadMatrices(ArrayRef<Offsets> wanted,
                                     Value depth) const {
  Value lane = result.getThreadRank();
  Type pair = withLength(plan.product.factorElement, 2);
  Registers elements;
  while (!wanted.empty()) {
    int64_t count =
        std::min<int64_t>(llvm::bit_floor(wanted.size() / 2), kMostMatrices);
    Value matrix = b.rem(b.div(lane, kMatrixExtent), count);
    Starts starts = {corner, depth};
    Offsets first = wanted[0], farthest = first;
    for (unsigned axis : {0, 1}) {
      Values shifts;
      for (int64_t i : llvm::seq(count)) {
        Offsets own = wanted[2 * i];
        shifts.push_back(b.i32(along(own, axis) - along(first, axis)));
        along(farthest, axis) =
            std::max(along(farthest, axis), along(own, axis));
      }
      starts[axis] = b.add(starts[axis], b.pick(matrix, shifts));
    }
    Value &row = starts[1 - contiguous];
    row = b.add(row, b.rem(lane, kMatrixExtent));
    Value words = HwLoadMatricesOp::create(
        b, withLength(b.getI32Type(), count),
        getAddress(starts, first, farthest, kMatrixExtent),
        /*transposed=*/contiguous == 0);
    for (Value word : b.elements(words))
      elements.append(b.elements(b.bitcast(word, pair)));
    wanted = wanted.drop_front(2 * count);
  }
  return elements;
}

Tiles FactorReader::read(DepthStep step) const {
  SmallVector<Offsets> wanted;
  for (int64_t repeat : plan.repeats[side])
    for (int64_t reg : llvm::seq(fragment.size())) {
      auto [own, depth] = getOffsets(fragment.layout, reg);
      wanted.emplace_back(repeat + own, step.offset + depth);
    }
  // `ldmatrix` came with `mma.sync`.
  Registers elements =
      !isInMemory() ? pickRegisters(wanted)
      : plan.usesMatrixUnit() && plan.product.chip.has(MmaSync8)
          ? loadMatrices(wanted, step.start)
          : loadRuns(wanted, step.start);

  Tiles fragments(plan.repeats[side].size());
  for (auto [i, element] : llvm::enumerate(elements)) {
    // Zero times a NaN is a NaN, so both factors are cleared.
    int64_t room = plan.product.depth - wanted[i].second;
    Value isReal = room > fragment.lastStart(1)
                       ? Value()
                       : b.lt(fragment.start(1), std::max<int64_t>(room, 0));
    fragments[i / fragment.size()].push_back(
        isReal ? b.select(isReal, element, b.zero(element.getType()))
               : element);
  }
  return fragments;
}
