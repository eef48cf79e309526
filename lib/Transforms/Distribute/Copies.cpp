//===- Copies.cpp - The same bits in every copy of a result ---------------===//

#include "Distribute/Distribute.h"

#include "tile/Utils/Kernels.h"

using namespace mlir;
using namespace mlir::tile;

/// Whether the ends of warps cut every group of `digit` at the same places.
static bool isCutAlike(Digit digit, int64_t warpSize) {
  int64_t span = digit.stride * digit.extent;
  return digit.stride >= warpSize || warpSize % span == 0 ||
         (span % warpSize == 0 && warpSize % digit.stride == 0);
}

// Groups that are cut differently add in different orders, and a block that
// branched on such a sum would diverge.
Tiles tile::reconcileCopies(Emitter &b, Operation *op, const Chip &chip,
                            unsigned axis, std::optional<Kind> kind,
                            Tiles results) {
  Type type = op->getResultTypes()[0];
  if (kind &&
      (isExtremum(*kind) || !isa<FloatType>(getElementTypeOrSelf(type))))
    return results;
  Type source = op->getOperand(0).getType();
  SmallVector<Digit> digits =
      llvm::filter_to_vector(getLayout(source).getDigits(axis),
                             [](Digit digit) { return digit.isThread(); });
  int64_t threads = *getKnownThreadCount(op);
  if (threads <= chip.warpSize || llvm::all_of(digits, [&](Digit digit) {
        return isCutAlike(digit, chip.warpSize);
      }))
    return results;
  // With one digit, only groups that copy each other hold the same results.
  const Layout &shared = getLayout(digits.size() == 1 ? source : type);
  if (shared.getNumOwners() == threads)
    return results;
  ThreadShare share(b, op, type);
  return exchange(b, op, chip, results, share, share);
}
