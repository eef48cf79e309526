//===- BlockIds.cpp - A block's place in its grid -------------------------===//

#include "Grid/Grid.h"
#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;
using namespace mlir::tile;

constexpr unsigned kGridAxes = 3;

template <typename Op>
static Value readAxis(Emitter &b, unsigned axis) {
  return b.zext(Op::create(b, static_cast<gpu::Dimension>(axis)),
                b.getI32Type());
}

Value tile::emitBlockCount(Emitter &b, unsigned width) {
  Type type = b.getIntegerType(width);
  Value count = b.constant(type, 1);
  for (unsigned axis = 0; axis < kGridAxes; ++axis)
    count = b.mul(count, b.zext(readAxis<gpu::GridDimOp>(b, axis), type));
  return count;
}

GridLine::GridLine(Emitter &b, std::optional<uint64_t> along)
    : rank(b.i32(0)), count(b.i32(1)) {
  Value lineNumber = b.i32(0);
  for (unsigned axis = kGridAxes; axis-- > 0;) {
    Value extent = readAxis<gpu::GridDimOp>(b, axis);
    bool isCombined = along.value_or(axis) == axis;
    Value &number = isCombined ? rank : lineNumber;
    number = b.add(b.mul(number, extent), readAxis<gpu::BlockIdOp>(b, axis));
    if (isCombined)
      count = b.mul(count, extent);
  }
  firstRow = b.mul(lineNumber, count);
}

/// With no clusters, a cluster's id is its block's. The vendors' ops go by
/// name, so that the transforms link no vendor's dialect.
static std::optional<gpu::Dimension> getBlockIdAxis(Operation *op) {
  StringRef name = op->getName().getStringRef();
  for (StringRef prefix :
       {"nvvm.read.ptx.sreg.ctaid.", "nvvm.read.ptx.sreg.clusterid.",
        "rocdl.workgroup.id."})
    if (name.consume_front(prefix))
      return gpu::symbolizeDimension(name);
  return llvm::TypeSwitch<Operation *, std::optional<gpu::Dimension>>(op)
      .Case<gpu::BlockIdOp, gpu::ClusterIdOp, gpu::GlobalIdOp>(
          [](auto id) { return id.getDimension(); })
      .Default(std::nullopt);
}

/// Inline assembly, or a call of an intrinsic.
static bool namesBlockIdRegister(Operation *op) {
  if (!isa<LLVM::InlineAsmOp, LLVM::CallIntrinsicOp>(op) &&
      op->getName().getStringRef() != "nvvm.inline_ptx")
    return false;
  return llvm::any_of(op->getAttrDictionary(), [](NamedAttribute attribute) {
    auto text = dyn_cast<StringAttr>(attribute.getValue());
    return text && (text.strref().contains("%ctaid") ||
                    text.strref().contains(".ctaid.") ||
                    text.strref().contains(".workgroup.id."));
  });
}

bool tile::readsBlockId(Operation *op) {
  return getBlockIdAxis(op) || namesBlockIdRegister(op);
}

// Neither vendor promises an order in which blocks start. A block that waited
// for one that has not started could keep it from ever getting a place.
LogicalResult tile::numberBlocksByArrival(gpu::GPUFuncOp kernel,
                                          WorkspaceAllocator &workspace) {
  Emitter b(&kernel.getBody().front().front());
  b.setLoc(kernel.getLoc());
  Value ticket = takeTicket(b, workspace.allocateFixed(b, b.getI32Type()), {},
                            emitBlockCount(b), Order::Relaxed);
  Values ids;
  for (unsigned axis = 0; axis < kGridAxes; ++axis) {
    Value extent = readAxis<gpu::GridDimOp>(b, axis);
    ids.push_back(axis + 1 < kGridAxes ? b.rem(ticket, extent) : ticket);
    ticket = b.div(ticket, extent);
  }

  WalkResult result = kernel.walk([&](Operation *op) -> WalkResult {
    if (namesBlockIdRegister(op))
      return op->emitOpError("reads the hardware's block id, which differs "
                             "from gpu.block_id in a kernel with a grid scan");
    std::optional<gpu::Dimension> axis = getBlockIdAxis(op);
    if (!axis)
      return success();
    Emitter at(op);
    Value id =
        at.zext(ids[static_cast<unsigned>(*axis)], op->getResult(0).getType());
    if (isa<gpu::GlobalIdOp>(op))
      id = at.add(at.mul(id, Value(gpu::BlockDimOp::create(at, *axis))),
                  Value(gpu::ThreadIdOp::create(at, *axis)));
    op->getResult(0).replaceAllUsesWith(id);
    op->erase();
    return success();
  });
  return failure(result.wasInterrupted());
}
