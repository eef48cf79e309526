//===- Clock.cpp - Vector clocks that share their storage -----------------===//

#include "Clock.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/Support/MathExtras.h"

#include <array>

using namespace mlir::tile::cpu;
using Node = Clock::Node;
using Link = llvm::IntrusiveRefCntPtr<Node>;

static constexpr unsigned kLevelBits = 4;
static constexpr unsigned kFanOut = 1 << kLevelBits;

namespace {
/// A node whose `shift` is 0.
struct Leaf : Node {
  std::array<Time, kFanOut> times = {};
};
struct Branch : Node {
  std::array<Link, kFanOut> children;
};
} // namespace

static Leaf &asLeaf(Node &node) { return static_cast<Leaf &>(node); }
static Branch &asBranch(Node &node) { return static_cast<Branch &>(node); }

static unsigned slotOf(const Node &node, ThreadId thread) {
  return thread >> node.shift & (kFanOut - 1);
}

ThreadNumbering::ThreadNumbering(uint64_t blocks, unsigned blockThreads)
    // A block's node is a branch, however few threads it has.
    : rankBits(llvm::alignTo(
          std::max(llvm::Log2_32_Ceil(blockThreads), kLevelBits + 1),
          kLevelBits)),
      idBits(rankBits + llvm::alignTo(llvm::Log2_64_Ceil(blocks), kLevelBits)) {
}

bool Clock::covers(Epoch epoch) const {
  for (Node *node = root.get(); node;
       node = asBranch(*node).children[slotOf(*node, epoch.thread)].get()) {
    if (epoch.time <= node->floor)
      return true;
    if (node->shift == 0)
      return epoch.time <= asLeaf(*node).times[slotOf(*node, epoch.thread)];
  }
  return false;
}

static Node *joinNodes(Node *a, Node *b, Time floor);

static Node *joinLeaves(Leaf &a, Leaf &b) {
  std::array<Time, kFanOut> times;
  for (unsigned slot = 0; slot < kFanOut; ++slot)
    times[slot] = std::max(a.times[slot], b.times[slot]);
  if (times == b.times)
    return &b;
  if (times == a.times)
    return &a;
  auto *joined = new Leaf;
  joined->latest = std::max(a.latest, b.latest);
  joined->times = times;
  return joined;
}

static Node *joinBranches(Branch &a, Branch &b, Time floorAbove) {
  Time floor = std::max(a.floor, b.floor);
  bool isA = a.floor == floor;
  bool isB = b.floor == floor;
  std::array<Node *, kFanOut> children;
  for (unsigned slot = 0; slot < kFanOut; ++slot) {
    Node *left = a.children[slot].get();
    Node *right = b.children[slot].get();
    children[slot] = left == right
                         ? left
                         : joinNodes(left, right, std::max(floor, floorAbove));
    isA &= children[slot] == left;
    isB &= children[slot] == right;
  }
  if (isA || isB)
    return isB ? &b : &a;
  auto *joined = new Branch;
  joined->shift = a.shift;
  joined->floor = floor;
  joined->latest = std::max(a.latest, b.latest);
  llvm::copy(children, joined->children.begin());
  return joined;
}

/// Returns one of the two if it holds the other, so that equal subtrees end up
/// shared. Subtrees that `floor` covers are dropped.
static Node *joinNodes(Node *a, Node *b, Time floor) {
  if (a && a->latest <= std::max(floor, b ? b->floor : 0))
    a = nullptr;
  if (b && b->latest <= std::max(floor, a ? a->floor : 0))
    b = nullptr;
  if (!a || !b)
    return a ? a : b;
  return a->shift == 0 ? joinLeaves(asLeaf(*a), asLeaf(*b))
                       : joinBranches(asBranch(*a), asBranch(*b), floor);
}

void Clock::join(const Clock &other) {
  if (other.root && other.root != root)
    root = joinNodes(root.get(), other.root.get(), 0);
}

template <typename Kind>
static void makeUnshared(Link &link) {
  if (!link)
    link = new Kind;
  else if (link.useCount() > 1)
    link = new Kind(static_cast<Kind &>(*link));
}

Node &Clock::descend(const ThreadNumbering &numbering, Epoch epoch,
                     unsigned shift) {
  Link *link = &root;
  for (unsigned level = numbering.idBits - kLevelBits;; level -= kLevelBits) {
    if (level == 0)
      makeUnshared<Leaf>(*link);
    else
      makeUnshared<Branch>(*link);
    Node &node = **link;
    node.shift = level;
    node.latest = std::max(node.latest, epoch.time);
    if (level == shift)
      return node;
    link = &asBranch(node).children[slotOf(node, epoch.thread)];
  }
}

void Clock::raise(const ThreadNumbering &numbering, Epoch epoch) {
  if (epoch.time == 0 || covers(epoch))
    return;
  Node &leaf = descend(numbering, epoch, 0);
  asLeaf(leaf).times[slotOf(leaf, epoch.thread)] = epoch.time;
}

void Clock::raiseBlock(const ThreadNumbering &numbering, Epoch epoch) {
  Node &block = descend(numbering, epoch, numbering.rankBits - kLevelBits);
  block.floor = std::max(block.floor, epoch.time);
  for (Link &child : asBranch(block).children)
    if (child && child->latest <= block.floor)
      child = nullptr;
}
