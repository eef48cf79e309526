//===- MailboxPTX.h - The PTX of the `tile.hw.mailbox` ops ------*- C++ -*-===//
//
// LLVM 22 has no intrinsic for `st.async`. The CPU device knows these texts,
// and no other use of an `mbarrier`. Addresses have 32 bits.
//
//===----------------------------------------------------------------------===//

#ifndef TILE_TARGET_MAILBOXPTX_H
#define TILE_TARGET_MAILBOXPTX_H

#include "llvm/ADT/StringRef.h"

namespace mlir::tile {

constexpr unsigned kPTXWithMailboxes = 81;

/// Takes the mailbox and the bytes to expect.
constexpr llvm::StringLiteral kOpenMailboxPTX =
    "mbarrier.init.shared::cta.b64 [$0], 1; "
    "mbarrier.arrive.expect_tx.shared::cta.b64 _, [$0], $1; "
    "fence.mbarrier_init.release.cluster;";

/// Takes the mailbox, the word's address, the receiver's rank and the word.
constexpr llvm::StringLiteral kSendToMailboxPTX =
    "{ .reg .b32 box, word; "
    "mapa.shared::cluster.u32 box, $0, $2; "
    "mapa.shared::cluster.u32 word, $1, $2; "
    "st.async.weak.shared::cluster.mbarrier::complete_tx::bytes.b32 "
    "[word], $3, [box]; }";

/// Takes the mailbox, and gives 1 or 0.
constexpr llvm::StringLiteral kPollMailboxPTX =
    "{ .reg .pred full; "
    "mbarrier.try_wait.parity.acquire.cluster.shared::cta.b64 full, [$1], 0; "
    "selp.b32 $0, 1, 0, full; }";

} // namespace mlir::tile

#endif // TILE_TARGET_MAILBOXPTX_H
