//===- Elementwise.cpp - Tile ops that each thread does alone -------------===//

#include "Distribute/Distribute.h"

#include "Support/PassDialects.h"
#include "Support/WorkgroupMemory.h"

#include <map>

using namespace mlir;
using namespace mlir::tile;

/// The element's place in row-major order; 0 for padding.
static Value emitPosition(Emitter &b, const ThreadShare &share, int64_t reg) {
  Value position = b.i32(0);
  for (auto [axis, extent] : llvm::enumerate(share.type.getShape()))
    position = b.add(b.mul(position, extent), share.coordinate(axis, reg));
  return b.select(share.isReal(reg), position, b.i32(0));
}

/// A table in global memory that holds a constant's elements.
static Value declareTable(Emitter &b, Operation *op,
                          DenseElementsAttr elements) {
  Type element = elements.getElementType();
  int64_t count = elements.getNumElements();
  auto type = MemRefType::get(
      count, element, AffineMap(),
      gpu::AddressSpaceAttr::get(b.getContext(), gpu::AddressSpace::Global));
  return declareGlobal(b, op->getParentOfType<FunctionOpInterface>(), "table",
                       type,
                       elements.reshape(RankedTensorType::get(count, element)),
                       b.bytesOf(element));
}

static Registers distributeConstant(Emitter &b, Operation *op,
                                    const ThreadShare &share,
                                    DenseElementsAttr elements) {
  if (elements.isSplat())
    return Registers(share.size(),
                     b.constant(elements.getSplatValue<TypedAttr>()));
  Value table;
  return llvm::map_to_vector(
      llvm::seq(share.size()), [&](int64_t reg) -> Value {
        Value position = emitPosition(b, share, reg);
        if (std::optional<int64_t> known = getConstantIntValue(position))
          return b.constant(elements.getValues<TypedAttr>()[*known]);
        table = table ? table : declareTable(b, op, elements);
        return memref::LoadOp::create(b, table,
                                      b.zext(position, b.getIndexType()));
      });
}

Tiles tile::distributeSource(Emitter &b, Operation *op) {
  Type type = op->getResultTypes()[0];
  Type element = getElementTypeOrSelf(type);
  int64_t count = getLayout(type).getNumRegisters();
  if (isa<tensor::SplatOp>(op))
    return {Registers(count, op->getOperand(0))};
  if (!isa<arith::ConstantOp, IotaOp, tensor::FromElementsOp>(op))
    return {Registers(count, b.zero(element))};

  ThreadShare share(b, op, type);
  if (auto constant = dyn_cast<arith::ConstantOp>(op))
    return {distributeConstant(b, op, share,
                               cast<DenseElementsAttr>(constant.getValue()))};
  return {llvm::map_to_vector(llvm::seq(count), [&](int64_t reg) {
    if (auto iota = dyn_cast<IotaOp>(op))
      return b.zext(share.coordinate(iota.getAxis(), reg), element);
    return b.pick(emitPosition(b, share, reg), op->getOperands());
  })};
}

/// Whether chips have one instruction for two of the op's elements.
static bool worksOnPairs(Operation *op) {
  auto elements = llvm::map_to_vector(
      llvm::concat<Type>(op->getOperandTypes(), op->getResultTypes()),
      [](Type type) { return getElementTypeOrSelf(type); });
  if (isa<arith::ExtFOp, arith::TruncFOp, TruncFSatOp>(op))
    return llvm::any_of(elements, isFloat8);
  return llvm::all_of(elements, isPacked);
}

Tiles tile::distributeElementwise(Emitter &b, Operation *op,
                                  const Distribution &all) {
  Type tile = op->getResultTypes()[0];
  int64_t count = getLayout(tile).getNumRegisters();
  Tiles operands =
      llvm::map_to_vector<2>(op->getOperands(), [&](Value operand) {
        return all.get(operand, count);
      });

  int64_t length = count % 2 == 0 && worksOnPairs(op) ? 2 : 1;
  auto narrow = [&](Type type) {
    return withLength(getElementTypeOrSelf(type), length);
  };
  SmallVector<Type> types = llvm::map_to_vector(op->getResultTypes(), narrow);
  Tiles results(types.size());
  // Broadcasts repeat their operands, and one op serves all the repeats.
  std::map<SmallVector<void *>, Tiles> computed;
  for (int64_t reg = 0; reg < count; reg += length) {
    SmallVector<void *> key;
    for (const Registers &operand : operands)
      for (Value value : ArrayRef(operand).slice(reg, length))
        key.push_back(value.getAsOpaquePointer());
    Tiles &pieces = computed[key];
    if (pieces.empty()) {
      Values inputs =
          llvm::map_to_vector(operands, [&](const Registers &operand) {
            return b.concat(ArrayRef(operand).slice(reg, length),
                            narrow(operand[0].getType()));
          });
      Operation *copy = b.clone(*op);
      copy->setOperands(inputs);
      for (auto [result, type] : llvm::zip_equal(copy->getResults(), types))
        result.setType(type);
      for (Value result : makeTotal(copy))
        pieces.push_back(b.elements(result));
    }
    for (auto [result, piece] : llvm::zip_equal(results, pieces))
      result.append(piece);
  }
  return results;
}

Tiles tile::distribute(Emitter &b, BroadcastOp op, const Distribution &all) {
  ThreadShare share(b, op, op.getType());
  Registers result(share.size());
  for (auto [value, line] :
       llvm::zip_equal(all.get(op.getValue()), share.getLines(op.getAxis())))
    for (int64_t reg : line)
      result[reg] = value;
  return {result};
}
