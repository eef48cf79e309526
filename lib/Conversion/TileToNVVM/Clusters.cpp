//===- Clusters.cpp - Cluster barriers, peers and mailboxes in NVVM ------===//

#include "TileToNVVM/Patterns.h"
#include "mlir/Dialect/LLVMIR/NVVMDialect.h"
#include "tile/Target/MailboxPTX.h"

using namespace mlir;
using namespace mlir::tile;

/// This is inline PTX because LLVM 22's intrinsic says that it does not capture
/// its pointer. A block's own rank would then give an address that does not
/// alias the buffer.
static Value mapToBlock(Selector &b, Value pointer, Value rank) {
  Type generic = LLVM::LLVMPointerType::get(b.getContext());
  Value operands[] = {LLVM::AddrSpaceCastOp::create(b, generic, pointer),
                      b.resize(rank, 32)};
  return createPureAssembly(b, "mapa.u64 $0, $1, $2;", "=l,l,r", generic,
                            operands);
}

namespace {
struct PeerLowering : ConvertOpToLLVMPattern<PeerOp> {
  PeerLowering(const LLVMTypeConverter &converter, const Chip &chip)
      : ConvertOpToLLVMPattern(converter), chip(chip) {}

  LogicalResult
  matchAndRewrite(PeerOp op, OpAdaptor in,
                  ConversionPatternRewriter &rewriter) const override {
    Selector b(op, rewriter, chip);
    auto type = dyn_cast<MemRefType>(op.getType());
    if (!type) {
      rewriter.replaceOp(op, mapToBlock(b, in.getBuffer(), in.getRank()));
      return success();
    }
    SmallVector<Value> fields;
    MemRefDescriptor::unpack(b, b.getLoc(), in.getBuffer(), type, fields);
    // The allocated pointer serves only to free a buffer.
    fields[0] = fields[1] = mapToBlock(b, fields[1], in.getRank());
    rewriter.replaceOp(op, MemRefDescriptor::pack(b, b.getLoc(),
                                                  *getTypeConverter(), type,
                                                  fields));
    return success();
  }

  const Chip &chip;
};
} // namespace

static Value selectSyncCluster(Selector &b, SyncClusterOp,
                               SyncClusterOp::Adaptor) {
  NVVM::ClusterArriveOp::create(b, /*aligned=*/UnitAttr());
  NVVM::ClusterWaitOp::create(b, /*aligned=*/UnitAttr());
  return {};
}

static Value selectArrive(Selector &b, HwClusterArriveOp,
                          HwClusterArriveOp::Adaptor) {
  NVVM::ClusterArriveRelaxedOp::create(b, /*aligned=*/UnitAttr());
  return {};
}

static Value selectWait(Selector &b, HwClusterWaitOp,
                        HwClusterWaitOp::Adaptor) {
  NVVM::ClusterWaitOp::create(b, /*aligned=*/UnitAttr());
  return {};
}

/// Runs `text` on 32-bit operands. Null if `result` is.
static Value emitMailboxPTX(Selector &b, StringRef text, Type result,
                            ValueRange operands) {
  std::string constraints = result ? "=r," : "";
  for (size_t i = 0; i < operands.size(); ++i)
    constraints += "r,";
  return b.assembly(text, constraints + "~{memory}", result, operands);
}

static Value toSharedAddress(Selector &b, Value pointer) {
  return LLVM::PtrToIntOp::create(b, b.getI32Type(), pointer);
}

static Value selectOpen(Selector &b, HwMailboxOpenOp op,
                        HwMailboxOpenOp::Adaptor in) {
  return emitMailboxPTX(
      b, kOpenMailboxPTX, {},
      {toSharedAddress(b, in.getMailbox()), b.i32(op.getBytes())});
}

static Value selectSend(Selector &b, HwMailboxSendOp,
                        HwMailboxSendOp::Adaptor in) {
  Value mailbox = toSharedAddress(b, in.getMailbox());
  Value address = LLVM::AddOp::create(b, mailbox, in.getOffset());
  return emitMailboxPTX(b, kSendToMailboxPTX, {},
                        {mailbox, address, in.getRank(), in.getWord()});
}

static Value selectPoll(Selector &b, HwMailboxPollOp,
                        HwMailboxPollOp::Adaptor in) {
  return b.compare(LLVM::ICmpPredicate::ne,
                   emitMailboxPTX(b, kPollMailboxPTX, b.getI32Type(),
                                  toSharedAddress(b, in.getMailbox())),
                   0);
}

void tile::populateNVVMClusterPatterns(const LLVMTypeConverter &converter,
                                       RewritePatternSet &patterns,
                                       const Chip &chip) {
  patterns.add<PeerLowering>(converter, chip);
  addSelections(converter, patterns, chip, selectSyncCluster, selectArrive,
                selectWait, selectOpen, selectSend, selectPoll);
}
