//===- Inventory.cpp - The workgroup buffers of a kernel ------------------===//

#include "Workgroup/Inventory.h"

#include "Support/PassDialects.h"
#include "Support/WorkgroupMemory.h"
#include "tile/Analysis/ControlFlow.h"
#include "tile/Utils/Inlining.h"
#include "tile/Utils/Kernels.h"
#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;
using namespace mlir::tile;

/// Sizes are capped here, so that their sums cannot overflow.
constexpr uint64_t kHugeBytes = uint64_t{1} << 40;

std::array<int64_t, 2> Buffer::countHalfBytes() const {
  // Which half an exchange gets is known only in straight-line code.
  Operation *first = values[0].getDefiningOp();
  if (canRunAgain(first) || llvm::any_of(values, [&](Value exchange) {
        return exchange.getParentBlock() != first->getBlock();
      }))
    return {bytes, bytes};
  std::array<int64_t, 2> halves = {};
  for (auto [turn, exchange] : llvm::enumerate(values))
    halves[turn % 2] = std::max<int64_t>(
        halves[turn % 2],
        llvm::alignTo(exchange.getDefiningOp<HwScratchOp>().getBytes(),
                      kScratchAlignment));
  return halves;
}

bool Buffer::isReusedScratch() const {
  return kind == Kind::Scratch &&
         (values.size() > 1 || canRunAgain(values[0].getDefiningOp()));
}

static bool isStaticWorkgroupMemRef(Type type) {
  auto memref = dyn_cast<MemRefType>(type);
  return memref && memref.hasStaticShape() &&
         getStatedSpace(memref) == Space::Workgroup;
}

static uint64_t countBytes(MemRefType type, Operation *scope) {
  Type element = type.getElementType();
  uint64_t bytes = DataLayout::closest(scope).getTypeSize(element);
  // LLVM pads an i24 to 4 bytes.
  if (element.isIntOrFloat())
    bytes = llvm::PowerOf2Ceil(bytes);
  for (int64_t extent : type.getShape())
    bytes = llvm::SaturatingMultiply<uint64_t>(bytes, extent);
  return bytes;
}

namespace {
class Collector {
public:
  explicit Collector(Inventory &inventory) : inventory(inventory) {}

  void visit(Operation *op);

private:
  /// Values with equal keys name one buffer.
  using Key = std::tuple<const void *, Operation *, Type>;

  Buffer &add(Buffer::Kind kind, Key key, Value value, uint64_t bytes,
              uint64_t alignment);
  void addAttributions(gpu::GPUFuncOp function);
  void addSymbol(Value value, FlatSymbolRefAttr name);

  Inventory &inventory;
  DenseMap<Key, size_t> positions;
};
} // namespace

Buffer &Collector::add(Buffer::Kind kind, Key key, Value value, uint64_t bytes,
                       uint64_t alignment) {
  auto [position, isNew] = positions.try_emplace(key, inventory.buffers.size());
  if (isNew)
    inventory.buffers.push_back({kind, {}});
  Buffer &buffer = inventory.buffers[position->second];
  buffer.values.push_back(value);
  buffer.bytes =
      std::max<int64_t>(buffer.bytes, llvm::alignTo(std::min(bytes, kHugeBytes),
                                                    kScratchAlignment));
  buffer.alignment = std::max<int64_t>(
      buffer.alignment,
      std::clamp<uint64_t>(alignment, kScratchAlignment, kHugeBytes));
  buffer.isOwned &= inventory.owns(value);
  auto memref = dyn_cast<MemRefType>(value.getType());
  buffer.isMovable &=
      buffer.isOwned && (!memref || memref.getLayout().isIdentity());
  return buffer;
}

void Collector::addAttributions(gpu::GPUFuncOp function) {
  for (auto [position, value] :
       llvm::enumerate(function.getWorkgroupAttributions())) {
    if (!isStaticWorkgroupMemRef(value.getType()))
      continue;
    auto alignment =
        dyn_cast_if_present<IntegerAttr>(function.getWorkgroupAttributionAttr(
            position, LLVM::LLVMDialect::getAlignAttrName()));
    add(Buffer::Kind::Attribution, {value.getAsOpaquePointer(), nullptr, {}},
        value, countBytes(cast<MemRefType>(value.getType()), function),
        alignment ? alignment.getValue().getLimitedValue() : 1);
  }
}

void Collector::addSymbol(Value value, FlatSymbolRefAttr name) {
  Operation *symbol =
      SymbolTable::lookupNearestSymbolFrom(value.getDefiningOp(), name);
  if (!symbol)
    return;
  if (getStatedSpace(value.getType()) != Space::Workgroup) {
    // A function whose address is taken, or a table of such functions.
    if (symbol->getNumRegions() != 0)
      inventory.reached.insert(symbol);
    return;
  }
  uint64_t bytes = 0, alignment = 1;
  bool isExternal = false;
  if (auto global = dyn_cast<memref::GlobalOp>(symbol)) {
    bytes = countBytes(global.getType(), symbol);
    alignment = global.getAlignment().value_or(1);
    isExternal = global.isExternal();
  } else if (auto global = dyn_cast<LLVM::GlobalOp>(symbol)) {
    bytes = DataLayout::closest(symbol).getTypeSize(global.getType());
    alignment = global.getAlignment().value_or(1);
    isExternal = !global.getInitializerBlock() &&
                 global.getLinkage() != LLVM::Linkage::Internal;
  }
  if (isExternal && bytes == 0)
    inventory.dynamicValues.push_back(value);
  else
    add(Buffer::Kind::Global, {symbol, nullptr, {}}, value, bytes, alignment)
        .global = symbol;
}

void Collector::visit(Operation *op) {
  llvm::TypeSwitch<Operation *>(op)
      .Case([&](HwAllocOp alloc) {
        const void *id = alloc.getId() ? alloc.getId()->getAsOpaquePointer()
                                       : static_cast<const void *>(op);
        add(Buffer::Kind::Allocation,
            {id, op->getParentOfType<FunctionOpInterface>(), alloc.getType()},
            alloc, countBytes(alloc.getType(), op), alloc.getAlignment());
      })
      .Case([&](HwScratchOp scratch) {
        add(Buffer::Kind::Scratch,
            {nullptr, op->getParentOfType<FunctionOpInterface>(), {}}, scratch,
            scratch.getBytes(), kScratchAlignment);
      })
      .Case([&](HwClusterScratchOp scratch) {
        // It becomes an allocation of two halves before any plan is made.
        add(Buffer::Kind::Allocation,
            {nullptr, op->getParentOfType<FunctionOpInterface>(),
             scratch.getType()},
            scratch, 2 * scratch.getBytes(), kScratchAlignment);
      })
      .Case([&](gpu::GPUFuncOp function) { addAttributions(function); })
      .Case([&](gpu::DynamicSharedMemoryOp dynamic) {
        inventory.dynamicValues.push_back(dynamic);
      })
      .Case([&](memref::GetGlobalOp use) {
        if (isStaticWorkgroupMemRef(use.getType()))
          addSymbol(use, use.getNameAttr());
      })
      .Case([&](LLVM::AddressOfOp use) {
        addSymbol(use, use.getGlobalNameAttr());
      })
      .Case([&](func::ConstantOp use) { addSymbol(use, use.getValueAttr()); })
      .Case([&](CallOpInterface) {
        if (FunctionOpInterface callee = getVisibleCallee(op))
          inventory.reached.insert(callee);
      });
}

Inventory::Inventory(FunctionOpInterface root, ArrayRef<Operation *> ownCallees)
    : root(root), owned(llvm::from_range, ownCallees) {
  owned.insert(root);
  reached.insert(root);
  Collector collector(*this);
  for (size_t i = 0; i < reached.size(); ++i)
    reached[i]->walk<WalkOrder::PreOrder>(
        [&](Operation *op) { collector.visit(op); });
  auto isScratch = [](const Buffer &buffer) {
    return buffer.kind == Buffer::Kind::Scratch;
  };
  auto scratch = llvm::filter_to_vector<1>(buffers, isScratch);
  llvm::erase_if(buffers, isScratch);
  buffers.append(scratch);
}

bool Inventory::owns(Value value) const {
  return owned.contains(
      value.getParentRegion()->getParentOfType<FunctionOpInterface>());
}

int64_t Inventory::countDeclaredBytes() const {
  int64_t bytes = 0;
  for (const Buffer &buffer : buffers)
    if (buffer.kind != Buffer::Kind::Scratch)
      bytes += buffer.bytes;
  return bytes;
}
