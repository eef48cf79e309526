//===- ApplyPlan.cpp - Giving workgroup buffers their addresses -----------===//

#include "Workgroup/ApplyPlan.h"

#include "Support/Addressing.h"
#include "Support/PassDialects.h"
#include "Support/WorkgroupMemory.h"
#include "Workgroup/Turns.h"
#include "tile/Utils/DynamicMemory.h"

using namespace mlir;
using namespace mlir::tile;

static MemRefType getBytesType(MLIRContext *context, int64_t bytes) {
  return MemRefType::get(
      {bytes}, IntegerType::get(context, 8), MemRefLayoutAttrInterface(),
      gpu::AddressSpaceAttr::get(context, gpu::AddressSpace::Workgroup));
}

static Value emitDynamicMemory(Emitter &b) {
  return gpu::DynamicSharedMemoryOp::create(
      b, getBytesType(b.getContext(), ShapedType::kDynamic));
}

/// A memref or pointer of `type` at `offset` in `bytes`. A dynamic extent takes
/// all the rest.
static Value emitPart(Emitter &b, Value bytes, int64_t offset, Type type) {
  auto memref = dyn_cast<MemRefType>(type);
  if (!memref)
    return HwAddressOp::create(b, type, bytes, b.index(offset));
  Values extents;
  if (!memref.hasStaticShape())
    extents.push_back(b.sub(emitExtent(b, bytes, 0), offset));
  Value view = viewBytes(b, bytes, offset, memref, extents);
  // The user may have written the space as a number.
  return view.getType() == memref
             ? view
             : memref::MemorySpaceCastOp::create(b, type, view);
}

static void eraseAttribution(BlockArgument buffer) {
  auto function = cast<gpu::GPUFuncOp>(buffer.getOwner()->getParentOp());
  Builder builder(function);
  unsigned position =
      buffer.getArgNumber() - function.getFirstWorkgroupAttributionIndex();
  if (ArrayAttr all = function.getWorkgroupAttribAttrsAttr();
      all && position < all.size()) {
    SmallVector<Attribute> kept(all.getValue());
    kept.erase(kept.begin() + position);
    function.setWorkgroupAttribAttrsAttr(builder.getArrayAttr(kept));
  }
  function->setAttr(
      function.getNumWorkgroupAttributionsAttrName(),
      builder.getI64IntegerAttr(function.getNumWorkgroupAttributions() - 1));
  buffer.getOwner()->eraseArgument(buffer.getArgNumber());
}

/// Replaces an op's result or an attribution with what `emit` builds there.
static void replace(Value value, function_ref<Value(Emitter &)> emit) {
  Operation *op = value.getDefiningOp();
  Emitter b(op ? op : &value.getParentBlock()->front());
  b.setLoc(value.getLoc());
  value.replaceAllUsesWith(emit(b));
  if (op)
    op->erase();
  else
    eraseAttribution(cast<BlockArgument>(value));
}

static FunctionOpInterface getFunction(const Buffer &buffer) {
  Value any = buffer.values[0];
  return any.getParentRegion()->getParentOfType<FunctionOpInterface>();
}

namespace {
class Placer {
public:
  Placer(const Inventory &inventory, const MemoryPlan &plan,
         bool separateBuffers)
      : root(inventory.root), plan(plan), separateBuffers(separateBuffers) {}

  void place(const Buffer &buffer);

private:
  bool isInArena(const Buffer &buffer) const {
    return !separateBuffers && plan.offsets.contains(&buffer);
  }
  /// A memref or pointer of `type` that names `buffer`.
  Value emitBuffer(Emitter &b, const Buffer &buffer, Type type);
  /// Names the global for `buffer`, or for the arena if that is null.
  Value emitGlobal(Emitter &b, const Buffer *buffer, MemRefType type);
  void placeScratch(const Buffer &scratch);

  FunctionOpInterface root;
  const MemoryPlan &plan;
  bool separateBuffers;
  DenseMap<const Buffer *, FlatSymbolRefAttr> globals;
};
} // namespace

Value Placer::emitGlobal(Emitter &b, const Buffer *buffer, MemRefType type) {
  FlatSymbolRefAttr &symbol = globals[buffer];
  if (symbol)
    return memref::GetGlobalOp::create(b, type, symbol);
  StringRef name = "arena";
  if (buffer)
    name = buffer->kind == Buffer::Kind::Scratch ? "scratch" : "buffer";
  Value global = declareGlobal(
      b, buffer ? getFunction(*buffer) : root, name, type, /*contents=*/{},
      buffer ? buffer->alignment : plan.arenaAlignment);
  symbol = global.getDefiningOp<memref::GetGlobalOp>().getNameAttr();
  return global;
}

Value Placer::emitBuffer(Emitter &b, const Buffer &buffer, Type type) {
  if (!isInArena(buffer))
    return emitGlobal(b, &buffer, cast<MemRefType>(type));
  Value arena = plan.isArenaDynamic
                    ? emitDynamicMemory(b)
                    : emitGlobal(b, /*buffer=*/nullptr,
                                 getBytesType(b.getContext(), plan.arenaBytes));
  return emitPart(b, arena, plan.offsets.at(&buffer), type);
}

/// An exchange writes scratch, passes a barrier and reads. If exchanges take
/// turns between two halves, a half is written again only after the next
/// exchange's barrier, which every thread passes once it has done its reading.
/// Otherwise each exchange starts with a second barrier.
void Placer::placeScratch(const Buffer &scratch) {
  FunctionOpInterface function = getFunction(scratch);
  bool isReused = scratch.isReusedScratch();
  Emitter entry(&function.front().front());
  entry.setLoc(function.getLoc());
  Value start = emitOrigin(
      entry,
      emitBuffer(entry, scratch,
                 getBytesType(entry.getContext(), plan.getBytes(scratch))));
  Value turn = plan.hasHalves(scratch) ? startTakingTurns(entry) : Value();
  int64_t firstHalfBytes = scratch.countHalfBytes()[0];
  for (Value exchange : scratch.values)
    replace(exchange, [&](Emitter &b) {
      if (!turn) {
        if (isReused)
          HwBarrierOp::create(b);
        return start;
      }
      return takeTurn(b, turn, start, firstHalfBytes);
    });
}

void Placer::place(const Buffer &buffer) {
  assert(buffer.isOwned && "other kernels may place this buffer elsewhere");
  if (buffer.kind == Buffer::Kind::Scratch)
    return placeScratch(buffer);
  // Attributions and globals are variables already.
  if (buffer.kind != Buffer::Kind::Allocation && !isInArena(buffer))
    return;
  for (Value value : buffer.values)
    replace(value,
            [&](Emitter &b) { return emitBuffer(b, buffer, value.getType()); });
}

/// Takes the first `bytes` of the dynamic memory from the kernel's own code.
static LogicalResult reserveDynamicMemory(const Inventory &inventory,
                                          int64_t bytes) {
  Operation *kernel = inventory.root;
  for (Value value : inventory.dynamicValues) {
    auto memref = dyn_cast<MemRefType>(value.getType());
    if (!inventory.owns(value) || (memref && !memref.getLayout().isIdentity()))
      return emitError(value.getLoc())
             << "this dynamic workgroup memory must follow the kernel's other "
                "buffers, so it needs the default layout, and a function that "
                "is called directly";
    replace(value, [&](Emitter &b) {
      return emitPart(b, emitDynamicMemory(b), bytes, value.getType());
    });
  }
  Builder builder(kernel);
  // If the pass has run before, some of the uses above are ours.
  int64_t earlier = getReservedBytes(kernel);
  if (earlier == 0 && !inventory.dynamicValues.empty())
    kernel->setAttr(kOwnDynamicMemoryAttr, builder.getUnitAttr());
  kernel->setAttr(kReservedBytesAttr,
                  builder.getI64IntegerAttr(earlier + bytes));
  emitRemark(kernel->getLoc()) << "every launch must supply " << earlier + bytes
                               << " bytes of dynamic workgroup memory";
  return success();
}

LogicalResult tile::applyPlan(const Inventory &inventory,
                              const MemoryPlan &plan, bool separateBuffers) {
  for (Operation *op : plan.barriers) {
    Emitter b(op);
    HwBarrierOp::create(b);
    emitRemark(op->getLoc(), "added a barrier here, so that workgroup buffers "
                             "fit by sharing bytes");
  }
  if (plan.isArenaDynamic &&
      failed(reserveDynamicMemory(inventory, plan.arenaBytes)))
    return failure();
  if (separateBuffers && !plan.offsets.empty())
    inventory.root->setAttr(
        kStaticBytesAttr,
        Builder(inventory.root).getI64IntegerAttr(plan.staticBytes));
  Placer placer(inventory, plan, separateBuffers);
  for (const Buffer &buffer : inventory.buffers)
    if (buffer.isOwned)
      placer.place(buffer);
  return success();
}
