//===- TopK.cpp - From a tile to keys, and from the least keys to results -===//

#include "Distribute/Move/Move.h"
#include "Distribute/Selection/Methods.h"
#include "Distribute/Selection/Network.h"
#include "Support/WorkgroupMemory.h"

using namespace mlir;
using namespace mlir::tile;

namespace {
class TopK {
public:
  TopK(Emitter &b, TopKOp op, const Distribution &all);

  Tiles emit();

private:
  /// Registers that are padding in every thread have none.
  SmallVector<Entry> makeEntries(const RegisterList &line);
  KeyLines makeKeys();
  KeyLines selectByNetwork();
  KeyLines findLeastKeys();
  /// The layout of the keys that a method leaves, `keysEach` to a member.
  Layout getSortedLayout(int64_t keysEach) const;
  /// A tile for each word of the keys, in the results' layout.
  Tiles moveToResultLayout(KeyLines lines);

  Emitter &b;
  TopKOp op;
  const Chip &chip;
  ThreadShare share;
  unsigned axis;
  Registers values, mask;
  SelectionPlan plan;
  KeyFormat format;
  TeamMember member;
};
} // namespace

TopK::TopK(Emitter &b, TopKOp op, const Distribution &all)
    : b(b), op(op), chip(all.chip), share(b, op, op.getValue().getType()),
      axis(*op.getAxis()), values(all.get(op.getValue())),
      mask(all.get(op.getMask(), share.size())),
      plan(op, share.layout, share.threads, chip, getRoundBytes(op, chip)),
      format(op, plan.keysHavePositions), member(b, op, chip, plan.team) {}

SmallVector<Entry> TopK::makeEntries(const RegisterList &line) {
  SmallVector<Entry> entries;
  for (int64_t reg : line)
    if (Value isReal = share.isReal(axis, reg); !isFalse(isReal))
      entries.push_back(format.makeEntry(b, values[reg],
                                         share.offset(axis, reg),
                                         b.andThen(isReal, mask[reg])));
  return entries;
}

KeyLines TopK::makeKeys() {
  return llvm::map_to_vector<1>(share.getLines(axis), [&](const auto &line) {
    Keys keys = llvm::map_to_vector<0>(makeEntries(line), [&](Entry entry) {
      return format.pack(b, entry, share.start(axis));
    });
    keys.resize(plan.keysEach);
    return keys;
  });
}

KeyLines TopK::selectByNetwork() {
  NetworkShape shape(plan.team, plan.keysEach, plan.k);
  KeyLines lines = makeKeys();
  for (Keys &keys : lines) {
    keys = keepLeast(b, keys, shape.registers);
    llvm::replace(keys, Key(), format.makeAbsent(b));
  }
  Network(b, member, plan.rolls).keepLeastOfTeam(lines, shape);
  return lines;
}

KeyLines TopK::findLeastKeys() {
  Selection selection = {plan, format, member, share.start(axis)};
  switch (plan.method) {
  case SelectionMethod::Extraction:
    return selectByExtraction(b, selection, makeKeys());
  case SelectionMethod::Network:
    return selectByNetwork();
  case SelectionMethod::Radix:
    return llvm::map_to_vector<1>(share.getLines(axis), [&](const auto &line) {
      return selectByRadix(b, selection, makeEntries(line));
    });
  case SelectionMethod::Looped:
    return sortInLoops(b, selection, makeKeys());
  }
  llvm_unreachable("unknown method");
}

Layout TopK::getSortedLayout(int64_t keysEach) const {
  SmallVector<Digit> digits = {{axis, Digit::Register, keysEach, 1}};
  digits.append(plan.team.digits);
  Layout lines = share.layout.dropAxis(axis);
  for (Digit digit : lines.getDigits()) {
    digit.axis += digit.axis >= axis ? 1 : 0;
    digit.stride *= digit.isThread() ? 1 : keysEach;
    digits.push_back(digit);
  }
  return {share.layout.getRank(), digits};
}

Tiles TopK::moveToResultLayout(KeyLines lines) {
  auto keysEach = std::min<int64_t>(lines[0].size(), plan.k);
  Type type = op.getResult().getType();
  ThreadShare from(b, op, withLayout(type, getSortedLayout(keysEach)));
  ThreadShare to(b, op, type);
  Tiles words(format.getNumWords());
  for (const Keys &keys : lines)
    for (const Key &key : ArrayRef(keys).take_front(keysEach))
      for (auto [tile, word] : llvm::zip_equal(words, key))
        tile.push_back(word);
  Move move(b, from, to, getIdentityMap(from.layout.getRank()));
  for (Registers &tile : words)
    tile = moveElements(move, tile, op, chip);
  return words;
}

static StringRef getName(SelectionMethod method) {
  constexpr StringLiteral kNames[] = {"repeated extraction",
                                      "a sorting network", "radix selection",
                                      "a slow sort in private memory"};
  return kNames[static_cast<unsigned>(method)];
}

Tiles TopK::emit() {
  emitRemark(op.getLoc()) << "selected by " << getName(plan.method);
  Tiles words = moveToResultLayout(findLeastKeys());
  Tiles results(2);
  for (size_t reg = 0; reg < words[0].size(); ++reg) {
    Key key = llvm::map_to_vector<3>(
        words, [&](const Registers &tile) { return tile[reg]; });
    if (!op.getResult().use_empty())
      results[0].push_back(format.getElement(b, key));
    if (!op.getPosition().use_empty())
      results[1].push_back(b.zext(format.getPosition(b, key),
                                  getElementTypeOrSelf(op.getPosition())));
  }
  return results;
}

Tiles tile::distribute(Emitter &b, TopKOp op, const Distribution &all) {
  if (op->use_empty())
    return {};
  return TopK(b, op, all).emit();
}
