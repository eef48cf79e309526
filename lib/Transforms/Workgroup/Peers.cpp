//===- Peers.cpp - Workgroup memory that other blocks reach ---------------===//
//
// A block's memory exists only while the block runs. Where the kernel's own
// cluster barriers do not see to that, it gets up to two more:
//
//   tile.hw.cluster_arrive    at its start, once its mailboxes are open
//   ...                       work that hides the barrier's latency
//   tile.hw.cluster_wait      before its first access to a peer
//   ...
//   tile.sync_cluster         before its exit
//
//===----------------------------------------------------------------------===//

#include "Workgroup/Peers.h"

#include "Support/Addressing.h"
#include "Support/PassDialects.h"
#include "Support/WorkgroupMemory.h"
#include "Workgroup/Inventory.h"
#include "Workgroup/Turns.h"
#include "tile/Analysis/Provenance.h"
#include "tile/IR/Clusters.h"
#include "tile/IR/Walks.h"
#include "tile/Utils/Kernels.h"

using namespace mlir;
using namespace mlir::tile;

/// Exchanges take turns between two halves, as those within a block do. Outside
/// a kernel nothing tells whose turn it is, so each starts with a barrier.
static void placeClusterScratch(FunctionOpInterface function) {
  SmallVector<HwClusterScratchOp> exchanges;
  int64_t bytes = 0;
  function.walk([&](HwClusterScratchOp exchange) {
    exchanges.push_back(exchange);
    bytes = std::max<int64_t>(
        bytes, llvm::alignTo(exchange.getBytes(), kScratchAlignment));
  });
  if (exchanges.empty())
    return;
  bool isReused = exchanges.size() > 1 || canRunAgain(exchanges[0]);
  bool hasHalves = isReused && isKernel(function);

  Emitter entry(&function.front().front());
  entry.setLoc(exchanges[0].getLoc());
  Value start =
      emitOrigin(entry, allocateWorkgroupBuffer(
                            entry, MemRefType::get((hasHalves ? 2 : 1) * bytes,
                                                   entry.getI8Type())));
  Value turn = hasHalves ? startTakingTurns(entry) : Value();
  for (HwClusterScratchOp exchange : exchanges) {
    Emitter b(exchange);
    if (isReused && !hasHalves)
      SyncClusterOp::create(b);
    exchange.replaceAllUsesWith(turn ? takeTurn(b, turn, start, bytes) : start);
    exchange.erase();
  }
}

static bool opensMailbox(Operation *root) {
  return anyOpOf(root, llvm::IsaPred<HwMailboxOpenOp>);
}

static bool usesPeers(Operation *root) {
  return namesPeer(root) || opensMailbox(root);
}

static bool mayBeOfPeer(Value value) {
  return isMemory(value) && getProvedSpace(value) == Space::Generic &&
         llvm::any_of(Provenance(value).roots, [](Value root) {
           return classifyRoot(root) == RootKind::Opaque;
         });
}

/// Whether `op` is a cluster barrier or a part of one, or may hide one.
static bool mayUseClusterBarrier(Operation *op) {
  return isa<SyncClusterOp, HwClusterWaitOp, CallOpInterface,
             LLVM::CallIntrinsicOp, LLVM::InlineAsmOp>(op) ||
         op->getName().getStringRef().starts_with("nvvm.cluster.");
}

namespace {
class PeerGuards {
public:
  PeerGuards(FunctionOpInterface kernel, bool calleesNamePeers)
      : kernel(kernel), calleesNamePeers(calleesNamePeers) {}

  void guardStart() const;
  void guardExit() const;

private:
  bool mayReachPeer(Operation *op) const;
  /// Whether an access to a peer in `op` may have no barrier after it there.
  bool endsWithPeerAccess(Operation *op) const;

  FunctionOpInterface kernel;
  bool calleesNamePeers;
};
} // namespace

bool PeerGuards::mayReachPeer(Operation *op) const {
  if (calleesNamePeers && isa<CallOpInterface>(op))
    return true;
  return !isMemoryEffectFree(op) &&
         llvm::any_of(op->getOperands(), mayBeOfPeer);
}

void PeerGuards::guardStart() const {
  Block &entry = kernel->getRegion(0).front();
  // All threads run the entry block, and one barrier cannot overlap another.
  Operation &first = *llvm::find_if(entry, [&](Operation &op) {
    return &op == &entry.back() || anyOpOf(&op, [&](Operation *inner) {
      return mayReachPeer(inner) || isa<HwMailboxSendOp>(inner) ||
             mayUseClusterBarrier(inner);
    });
  });
  if (isa<SyncClusterOp, HwClusterWaitOp>(first))
    return;
  Emitter b(&first);
  HwClusterWaitOp::create(b);
  b.setInsertionPointToStart(&entry);
  for (Operation &op : entry)
    if (opensMailbox(&op))
      b.setInsertionPointAfter(&op);
  HwClusterArriveOp::create(b);
}

bool PeerGuards::endsWithPeerAccess(Operation *op) const {
  for (Region &region : op->getRegions())
    for (Block &block : region)
      for (Operation &inner : llvm::reverse(block)) {
        if (isa<SyncClusterOp>(inner))
          break;
        if (endsWithPeerAccess(&inner))
          return true;
      }
  return mayReachPeer(op);
}

/// Mail needs no guard, since each block waits for all of its own.
void PeerGuards::guardExit() const {
  if (!endsWithPeerAccess(kernel))
    return;
  for (Block &block : kernel->getRegion(0))
    if (block.back().hasTrait<OpTrait::ReturnLike>() ||
        isa<gpu::ReturnOp>(block.back())) {
      Emitter b(&block.back());
      SyncClusterOp::create(b);
    }
}

void tile::preparePeerAccesses(Operation *root, const Chip &chip) {
  if (!chip.has(Clusters) || !usesPeers(root))
    return;
  SmallVector<FunctionOpInterface> functions;
  root->walk([&](FunctionOpInterface one) { functions.push_back(one); });
  llvm::for_each(functions, placeClusterScratch);
  for (FunctionOpInterface function : functions) {
    if (!isKernel(function) || function.isExternal())
      continue;
    bool inCallees =
        llvm::any_of(llvm::drop_begin(Inventory(function).reached), namesPeer);
    if (!inCallees && !usesPeers(function))
      continue;
    PeerGuards guards(function, inCallees);
    guards.guardStart();
    guards.guardExit();
  }
}
