//===- Collectives.cpp - The gpu dialect's shuffles and reductions --------===//

#include "GPUToTile/GPUToTile.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/IR/Matchers.h"
#include "tile/Utils/Combine.h"

using namespace mlir;
using namespace mlir::tile;

/// Whether `tile` can move values of `type` as they are.
static bool isMovable(Type type) {
  unsigned width = getElementTypeOrSelf(type).getIntOrFloatBitWidth();
  return width >= 8 && width <= 64 && llvm::isPowerOf2_32(width);
}

/// `value` in a type that `tile` takes, or null after an error.
static Value widen(ImplicitLocOpBuilder &b, Operation *op, Value value,
                   bool isSigned) {
  Type type = value.getType(), element = getElementTypeOrSelf(type);
  auto vector = dyn_cast<VectorType>(type);
  unsigned width = element.getIntOrFloatBitWidth();
  if (vector &&
      (vector.isScalable() || vector.getNumElements() > kMaxThreadElements)) {
    op->emitOpError("needs a fixed vector of at most ")
        << kMaxThreadElements << " elements, not " << type;
    return {};
  }
  if (isMovable(type))
    return value;
  if (!element.isSignlessInteger() || width == 0 || width > 64) {
    op->emitOpError("needs signless integers of up to 64 bits, or other "
                    "elements of 1, 2, 4 or 8 bytes, not ")
        << element;
    return {};
  }
  Type wide = b.getIntegerType(width < 32 ? 32 : 64);
  if (vector)
    wide = vector.clone(wide);
  return isSigned ? b.createOrFold<arith::ExtSIOp>(wide, value)
                  : b.createOrFold<arith::ExtUIOp>(wide, value);
}

static Value narrow(ImplicitLocOpBuilder &b, Value value, Type type) {
  return value.getType() == type ? value
                                 : arith::TruncIOp::create(b, type, value);
}

//===----------------------------------------------------------------------===//
// Shuffles
//===----------------------------------------------------------------------===//

/// The kind of a shuffle, and the lane that it reads.
static std::pair<ShuffleKind, Value> getSource(ImplicitLocOpBuilder &b,
                                               gpu::ShuffleMode mode,
                                               Value offset, Value lane) {
  switch (mode) {
  case gpu::ShuffleMode::XOR:
    return {ShuffleKind::Xor, arith::XOrIOp::create(b, lane, offset)};
  case gpu::ShuffleMode::UP:
    return {ShuffleKind::Up, arith::SubIOp::create(b, lane, offset)};
  case gpu::ShuffleMode::DOWN:
    return {ShuffleKind::Down, arith::AddIOp::create(b, lane, offset)};
  case gpu::ShuffleMode::IDX:
    return {ShuffleKind::Idx, offset};
  }
  llvm_unreachable("unknown mode");
}

/// Only the first `width` lanes are promised to be here. Any others meet among
/// themselves, which keeps code for 32 lanes working in each half of 64.
static Value emitMembers(ImplicitLocOpBuilder &b, Value width, Value isLow) {
  auto constant = [&](int64_t value) -> Value {
    return arith::ConstantIntOp::create(b, value, 64);
  };
  Value count = b.createOrFold<arith::MinUIOp>(
      b.createOrFold<arith::ExtUIOp>(b.getI64Type(), width), constant(64));
  Value low = b.createOrFold<arith::ShRUIOp>(
      constant(-1), b.createOrFold<arith::SubIOp>(constant(64), count));
  // A width of 0 shifts by 64, which gives poison.
  Value isEmpty = b.createOrFold<arith::CmpIOp>(arith::CmpIPredicate::eq, count,
                                                constant(0));
  low = b.createOrFold<arith::SelectOp>(isEmpty, constant(0), low);
  Value active = ActiveMaskOp::create(b);
  Value high = arith::AndIOp::create(
      b, active, b.createOrFold<arith::XOrIOp>(low, constant(-1)));
  return arith::SelectOp::create(b, isLow, low, high);
}

static bool spansWarp(Value width, const Chip *chip) {
  APInt lanes;
  if (matchPattern(width, m_ConstantInt(&lanes)))
    return lanes.uge(chip ? chip->warpSize : 64);
  Operation *cast = width.getDefiningOp();
  return isa_and_nonnull<arith::IndexCastOp, arith::IndexCastUIOp>(cast) &&
         cast->getOperand(0).getDefiningOp<gpu::SubgroupSizeOp>();
}

static Value emitLane(ImplicitLocOpBuilder &b) {
  return arith::IndexCastUIOp::create(
      b, b.getI32Type(), gpu::LaneIdOp::create(b, /*upper_bound=*/nullptr));
}

/// Replaces `op`, which has the first operand and the results of `gpu.shuffle`.
static LogicalResult replaceByShuffle(ImplicitLocOpBuilder &b, Operation *op,
                                      gpu::ShuffleMode mode, Value offset,
                                      Value width, const Chip *chip,
                                      bool isReachedByAll) {
  Value value = widen(b, op, op->getOperand(0), /*isSigned=*/false);
  if (!value)
    return failure();

  IntegerAttr segment;
  if (APInt lanes; matchPattern(width, m_ConstantInt(&lanes))) {
    if (unsigned limit = chip ? chip->warpSize : 64; lanes.ugt(limit))
      return op->emitOpError("has a width of ")
             << lanes.getSExtValue() << ", but a warp of "
             << (chip ? StringRef(chip->name) : "any chip") << " has at most "
             << limit << " lanes";
    if (lanes.isPowerOf2())
      segment = b.getI64IntegerAttr(lanes.getSExtValue());
  }

  auto isInside = [&](Value lane) -> Value {
    return arith::CmpIOp::create(b, arith::CmpIPredicate::ult, lane, width);
  };
  Value lane = emitLane(b);
  auto [kind, source] = getSource(b, mode, offset, lane);
  Value isLow = isInside(lane);
  Value members = spansWarp(width, chip) || isReachedByAll
                      ? Value()
                      : emitMembers(b, width, isLow);
  Value moved = ShuffleOp::create(b, kind, value, offset, segment, members);
  Value valid = arith::AndIOp::create(b, isLow, isInside(source));
  op->replaceAllUsesWith(
      ValueRange{narrow(b, moved, op->getOperand(0).getType()), valid});
  op->erase();
  return success();
}

static LogicalResult convertBroadcast(ImplicitLocOpBuilder &b,
                                      gpu::SubgroupBroadcastOp op,
                                      bool isReachedByAll) {
  Value value = op.getSrc();
  auto vector = dyn_cast<VectorType>(op.getType());
  Type element = vector ? vector.getElementType() : op.getType();
  if ((vector && vector.getRank() != 1) ||
      !(element.isIntOrIndexOrFloat() || isPointer(element)))
    return op.emitOpError("needs a number, a pointer or a 1-D vector, not ")
           << op.getType();
  if (element.isIntOrFloat())
    value = widen(b, op, value, /*isSigned=*/false);
  if (!value)
    return failure();

  Value members = isReachedByAll ? Value() : ActiveMaskOp::create(b);
  Value lane = op.getLane();
  if (!lane && members)
    lane = arith::TruncIOp::create(
        b, b.getI32Type(), math::CountTrailingZerosOp::create(b, members));
  else if (!lane)
    lane = arith::ConstantIntOp::create(b, 0, 32);
  Value moved = ShuffleOp::create(b, ShuffleKind::Idx, value, lane,
                                  /*width=*/nullptr, members);
  op.replaceAllUsesWith(narrow(b, moved, op.getType()));
  op.erase();
  return success();
}

bool tile::isUpstreamShuffle(Operation *op) {
  return isa<gpu::ShuffleOp, gpu::RotateOp, gpu::SubgroupBroadcastOp>(op);
}

LogicalResult tile::convertShuffle(Operation *op, const Chip *chip,
                                   bool isReachedByAll) {
  // Upstream's op is pure, but nothing would remove ours.
  if (op->use_empty()) {
    op->erase();
    return success();
  }
  ImplicitLocOpBuilder b(op->getLoc(), op);
  if (auto shuffle = dyn_cast<gpu::ShuffleOp>(op))
    return replaceByShuffle(b, op, shuffle.getMode(), shuffle.getOffset(),
                            shuffle.getWidth(), chip, isReachedByAll);
  auto rotate = dyn_cast<gpu::RotateOp>(op);
  if (!rotate)
    return convertBroadcast(b, cast<gpu::SubgroupBroadcastOp>(op),
                            isReachedByAll);
  auto i32 = [&](int64_t value) -> Value {
    return arith::ConstantIntOp::create(b, value, 32);
  };
  Value lane = emitLane(b);
  Value ahead = arith::AddIOp::create(b, lane, i32(rotate.getOffset()));
  Value place = arith::AndIOp::create(b, ahead, i32(rotate.getWidth() - 1));
  return replaceByShuffle(b, op, gpu::ShuffleMode::IDX, place,
                          i32(rotate.getWidth()), chip, isReachedByAll);
}

//===----------------------------------------------------------------------===//
// Reductions
//===----------------------------------------------------------------------===//

static Combining getCombining(gpu::AllReduceOperation operation) {
  using Upstream = gpu::AllReduceOperation;
  switch (operation) {
  case Upstream::ADD:
    return {Kind::Add, {}};
  case Upstream::MUL:
    return {Kind::Mul, {}};
  case Upstream::AND:
    return {Kind::And, {}};
  case Upstream::OR:
    return {Kind::Or, {}};
  case Upstream::XOR:
    return {Kind::Xor, {}};
  case Upstream::MINSI:
    return {Kind::Min, {}};
  case Upstream::MAXSI:
    return {Kind::Max, {}};
  case Upstream::MINUI:
    return {Kind::UMin, {}};
  case Upstream::MAXUI:
    return {Kind::UMax, {}};
  case Upstream::MINIMUMF:
    return {Kind::Min, NanPolicy::Propagate};
  case Upstream::MAXIMUMF:
    return {Kind::Max, NanPolicy::Propagate};
  case Upstream::MINNUMF:
    return {Kind::Min, NanPolicy::Ignore};
  case Upstream::MAXNUMF:
    return {Kind::Max, NanPolicy::Ignore};
  }
  llvm_unreachable("unknown operation");
}

static Value reduceByKind(ImplicitLocOpBuilder &b, Operation *op, Combining how,
                          Value active) {
  Type type = op->getResult(0).getType(), element = getElementTypeOrSelf(type);
  if (!element.isSignlessInteger() &&
      !isa<Float16Type, BFloat16Type, Float32Type, Float64Type>(element)) {
    op->emitOpError("needs signless integers, f16, bf16, f32 or f64, not ")
        << element;
    return {};
  }
  Value value = widen(b, op, op->getOperand(0),
                      how.kind == Kind::Min || how.kind == Kind::Max);
  if (!value)
    return {};
  if (active)
    value = arith::SelectOp::create(
        b, active, value,
        arith::ConstantOp::create(b, getNeutral(how, value.getType())));
  auto subgroup = dyn_cast<gpu::SubgroupReduceOp>(op);
  auto reduce = GroupReduceOp::create(
      b, how.kind, value, subgroup ? Level::Warp : Level::Block, how.nan);
  if (subgroup && subgroup.getClusterSize()) {
    reduce.setSize(*subgroup.getClusterSize());
    if (subgroup.getClusterStride() != 1)
      reduce.setStride(subgroup.getClusterStride());
  }
  return narrow(b, reduce.getResult(0), type);
}

/// Applies the region of `op`, which may have several blocks.
static Value applyBody(ImplicitLocOpBuilder &b, gpu::AllReduceOp op, Value lhs,
                       Value rhs) {
  IRMapping mapping;
  mapping.map(op.getBody().getArgument(0), narrow(b, lhs, op.getType()));
  mapping.map(op.getBody().getArgument(1), narrow(b, rhs, op.getType()));
  Value result;
  if (op.getBody().hasOneBlock()) {
    Block &body = op.getBody().front();
    for (Operation &inner : body.without_terminator())
      b.clone(inner, mapping);
    result = mapping.lookup(body.getTerminator()->getOperand(0));
  } else {
    auto blocks = scf::ExecuteRegionOp::create(b, op.getType());
    op.getBody().cloneInto(&blocks.getRegion(), mapping);
    IRRewriter rewriter(b.getContext());
    for (Block &block : blocks.getRegion())
      if (auto yield = dyn_cast<gpu::YieldOp>(block.getTerminator())) {
        rewriter.setInsertionPoint(yield);
        rewriter.replaceOpWithNewOp<scf::YieldOp>(yield, yield.getOperands());
      }
    result = blocks.getResult(0);
  }
  return widen(b, op, result, /*isSigned=*/false);
}

/// A region has no identity, so each value travels with whether it counts.
static void combineActive(ImplicitLocOpBuilder &b, gpu::AllReduceOp op,
                          Value lhs, Value hasLhs, Value rhs, Value hasRhs) {
  auto choice = scf::IfOp::create(
      b, arith::AndIOp::create(b, hasLhs, hasRhs),
      [&](OpBuilder &builder, Location loc) {
        ImplicitLocOpBuilder inside(loc, builder);
        scf::YieldOp::create(inside, applyBody(inside, op, lhs, rhs));
      },
      [&](OpBuilder &builder, Location loc) {
        Value one = arith::SelectOp::create(builder, loc, hasLhs, lhs, rhs);
        scf::YieldOp::create(builder, loc, one);
      });
  Value hasAny = arith::OrIOp::create(b, hasLhs, hasRhs);
  YieldOp::create(b, ValueRange{choice.getResult(0), hasAny});
}

static Value reduceByRegion(ImplicitLocOpBuilder &b, gpu::AllReduceOp op,
                            Value active) {
  WalkResult effects = op.getBody().walk([&](Operation *inner) {
    if (isMemoryEffectFree(inner) || isa<CallOpInterface>(inner) ||
        inner->hasTrait<OpTrait::HasRecursiveMemoryEffects>())
      return WalkResult::advance();
    op.emitOpError("needs a region that is free of side effects")
            .attachNote(inner->getLoc())
        << "this op is not";
    return WalkResult::interrupt();
  });
  Value value = effects.wasInterrupted()
                    ? Value()
                    : widen(b, op, op.getValue(), /*isSigned=*/false);
  if (!value)
    return {};
  SmallVector<Value> values = {value};
  if (active)
    values.push_back(active);
  auto reduce = GroupReduceOp::create(
      b, ValueRange(values).getTypes(), KindAttr(), values,
      b.getAttr<LevelAttr>(Level::Block), /*size=*/nullptr, /*stride=*/nullptr,
      NanPolicyAttr(), /*scratch=*/Value());
  {
    OpBuilder::InsertionGuard guard(b);
    Block *combiner = b.createBlock(&reduce.getCombiner());
    for (Value one : llvm::concat<Value>(values, values))
      combiner->addArgument(one.getType(), op.getLoc());
    ValueRange in = combiner->getArguments();
    if (active)
      combineActive(b, op, in[0], in[1], in[2], in[3]);
    else
      YieldOp::create(b, applyBody(b, op, in[0], in[1]));
  }
  return narrow(b, reduce.getResult(0), op.getType());
}

LogicalResult tile::convertReduction(Operation *op, Value active) {
  ImplicitLocOpBuilder b(op->getLoc(), op);
  auto operation = op->getAttrOfType<gpu::AllReduceOperationAttr>("op");
  Value result =
      operation
          ? reduceByKind(b, op, getCombining(operation.getValue()), active)
          : reduceByRegion(b, cast<gpu::AllReduceOp>(op), active);
  if (!result)
    return failure();
  op->replaceAllUsesWith(ValueRange(result));
  op->erase();
  return success();
}
