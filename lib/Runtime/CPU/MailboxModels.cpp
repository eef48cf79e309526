//===- MailboxModels.cpp - Words that a block sends to a peer -------------===//
//
// A mailbox's barrier is modelled as the complement of the bytes still to come.
// A delivery orders only itself, so the race checker is not told of the word
// and sees relaxed atomics on the barrier.
//
//===----------------------------------------------------------------------===//

#include "Models.h"

#include "tile/Target/MailboxPTX.h"

#include <cstring>

using namespace mlir::tile;
using namespace mlir::tile::cpu;
using RMW = llvm::AtomicRMWInst;

constexpr uint64_t kWordBytes = 4;

static Atomic describeBarrierAccess(Atomic::Kind kind, RMW::BinOp operation) {
  return {kind, operation, Number{64},
          Access{Space::Cluster, 8, llvm::Align(8), /*atomic=*/true}};
}

static uint64_t perform(const Atomic &atomic, Thread &thread, uint64_t address,
                        uint64_t operand) {
  using Words = std::array<uint64_t, 2>;
  auto bytes = llvm::bit_cast<Atomic::Bytes>(Words{operand, 0});
  return llvm::bit_cast<Words>(atomic.perform(thread, address, bytes, {}))[0];
}

static MemoryModel modelOpen() {
  Atomic atomic = describeBarrierAccess(Atomic::Update, RMW::Xchg);
  return {[atomic](Thread &thread) {
            perform(atomic, thread, thread.in[0], ~thread.in[1]);
          },
          atomic};
}

static MemoryModel modelSend() {
  Atomic atomic = describeBarrierAccess(Atomic::Update, RMW::Add);
  return {[atomic](Thread &thread) {
            uint64_t rank = thread.in[2];
            Access word = {Space::Cluster, kWordBytes, llvm::Align(kWordBytes)};
            std::memcpy(locate(thread, word, mapToPeer(thread.in[1], rank)),
                        &thread.in[3], kWordBytes);
            perform(atomic, thread, mapToPeer(thread.in[0], rank), kWordBytes);
          },
          atomic};
}

static MemoryModel modelPoll() {
  Atomic atomic = describeBarrierAccess(Atomic::Load, RMW::Xchg);
  return {[atomic](Thread &thread) {
            thread.out[0] = ~perform(atomic, thread, thread.in[0], 0) == 0;
          },
          atomic};
}

MemoryModel cpu::findMailboxModel(llvm::StringRef text, const Chip &chip) {
  if (!chip.has(Clusters))
    return {};
  if (text == kOpenMailboxPTX)
    return modelOpen();
  if (text == kSendToMailboxPTX)
    return modelSend();
  return text == kPollMailboxPTX ? modelPoll() : MemoryModel();
}
