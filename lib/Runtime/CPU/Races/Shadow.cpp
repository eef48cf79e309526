//===- Shadow.cpp - The accesses that each byte has had -------------------===//

#include "Shadow.h"

#include <cstring>

using namespace mlir::tile::cpu;
using llvm::ArrayRef;

//===----------------------------------------------------------------------===//
// Finding a race
//===----------------------------------------------------------------------===//

static ArrayRef<Record> asList(const Record &record) {
  return {&record, record ? 1U : 0U};
}

static const Record *findUnordered(ArrayRef<Record> earlier,
                                   const Visit &visit) {
  for (const Record &record : llvm::reverse(earlier))
    if (!visit.follows(record))
      return &record;
  return nullptr;
}

/// PTX calls two such accesses morally strong.
static bool areAtomicToEachOther(const Record &earlier, const Visit &visit) {
  const Record &later = visit.record;
  return isAtomic(later.kind) &&
         visit.order.commonScope(earlier.epoch.thread, later.epoch.thread) <=
             std::min(Scope(earlier.scope), Scope(later.scope));
}

static const Record *findRacingAtomic(ArrayRef<Record> earlier,
                                      const Visit &visit) {
  // A write that an atomic read has seen comes before all that follows the
  // read, whatever their orders: PTX's causality order. So the block that finds
  // a counter at its last value may reset it with a plain store.
  bool isSeen = false;
  for (const Record &record : llvm::reverse(earlier)) {
    bool conflicts =
        isWrite(record.kind) ? !isSeen : isWrite(visit.record.kind);
    bool maySee = !isSeen && isAtomicRead(record.kind);
    if (!conflicts && !maySee)
      continue;
    if (visit.follows(record))
      isSeen |= maySee;
    else if (conflicts && !areAtomicToEachOther(record, visit))
      return &record;
  }
  return nullptr;
}

bool Cell::List::isAllAtomicTo(const Visit &visit) const {
  Scope scope = std::min(narrowest, Scope(visit.record.scope));
  return scope == Scope::Device ||
         std::max(spread, visit.order.commonScope(records.back().epoch.thread,
                                                  visit.thread.id)) <= scope;
}

const Record *Cell::findRace(const Visit &visit, bool keepsBits) {
  const Record &access = visit.record;
  if (!keepsBits) {
    // Many threads may search a list, so it pays to shorten it first.
    if (lists)
      lists->stores.compact(visit);
    if (const Record *found = findUnordered(
            lists ? ArrayRef(lists->stores.records) : asList(store), visit))
      return found;
    if (isOverwritten)
      return nullptr;
  }
  if (!lists) {
    if (!other || !(isWrite(other.kind) || isWrite(access.kind)))
      return nullptr;
    return isAtomic(other.kind) ? findRacingAtomic(other, visit)
                                : findUnordered(other, visit);
  }

  auto &[stores, loads, atomics] = *lists;
  if (isWrite(access.kind)) {
    if (keepsBits || isAtomic(access.kind))
      loads.compact(visit);
    if (const Record *found = findUnordered(loads.records, visit))
      return found;
  }
  if (atomics.records.empty())
    return nullptr;
  if (!isAtomic(access.kind))
    atomics.compact(visit);
  else if (atomics.isAllAtomicTo(visit))
    return nullptr;
  return findRacingAtomic(atomics.records, visit);
}

//===----------------------------------------------------------------------===//
// Recording an access
//===----------------------------------------------------------------------===//

void Cell::List::compact(const Visit &visit) {
  if (std::exchange(isCompact, true) || records.size() < 2)
    return;
  llvm::SmallDenseSet<uint64_t, 32> seen;
  auto keyOf = [](uint64_t who, AccessKind kind, Scope scope) {
    return who << 12 | unsigned(kind) << 4 | unsigned(scope);
  };
  // Marks a thread's atomic write, which stands for its earlier atomic loads.
  constexpr AccessKind kWrote = AccessKind::Store;
  Record *kept = records.end();
  for (const Record &record : llvm::reverse(records)) {
    if (isAtomic(record.kind)) {
      uint64_t wrote = keyOf(record.epoch.thread, kWrote, record.scope);
      if (isWrite(record.kind))
        seen.insert(wrote);
      else if (seen.contains(wrote))
        continue;
    }
    uint64_t equivalent =
        visit.order.equivalenceClassOf(record.epoch, visit.space);
    // A report needs to know if any of the equivalent writes did not release.
    uint64_t key =
        keyOf(equivalent, record.kind, record.scope) |
        (isAtomic(record.kind) ? unsigned(record.releaseScope) << 8 : 0);
    if (seen.insert(key).second)
      *--kept = record;
  }
  records.erase(records.begin(), kept);
}

void Cell::List::clear() {
  records.clear();
  spread = Scope::Thread;
  narrowest = Scope::Device;
}

void Cell::List::append(const Visit &visit) {
  const Record &record = visit.record;
  narrowest = std::min(narrowest, Scope(record.scope));
  if (!records.empty()) {
    Record &last = records.back();
    if (last.epoch.thread == record.epoch.thread &&
        last.epoch.time == record.epoch.time && last.kind == record.kind &&
        last.scope == record.scope) {
      last = record;
      return;
    }
    if (spread != Scope::Device)
      spread = std::max(spread, visit.order.commonScope(last.epoch.thread,
                                                        record.epoch.thread));
  }
  // Leaving the list half empty makes the cost of compacting constant for each
  // access.
  constexpr size_t kLeastWorthCompacting = 16;
  if (records.size() == records.capacity()) {
    if (records.size() >= kLeastWorthCompacting)
      compact(visit);
    records.reserve(std::max<size_t>(2 * records.size(), 2));
  }
  records.push_back(record);
  isCompact = false;
}

Cell::List &Cell::Lists::of(AccessKind kind) {
  if (isAtomic(kind))
    return atomics;
  return kind == AccessKind::Store ? stores : loads;
}

/// Whether whatever would race with `earlier` would race with this access too.
static bool standsFor(const Visit &visit, const Record &earlier) {
  const Record &later = visit.record;
  if (!isAtomic(earlier.kind))
    return earlier.kind == later.kind && visit.follows(earlier);
  return earlier.epoch.thread == later.epoch.thread && isAtomic(later.kind) &&
         earlier.scope == later.scope &&
         (isWrite(later.kind) || !isWrite(earlier.kind));
}

void Cell::forgetOthers() {
  other = {};
  if (lists) {
    lists->loads.clear();
    lists->atomics.clear();
  }
}

/// The stores are ordered before a store of other bits, which replaces them.
void Cell::overwriteStores() {
  if (isOverwritten) {
    forgetOthers();
    other = store;
    if (lists)
      std::swap(lists->loads, lists->stores);
  }
  store = {};
  if (lists)
    lists->stores.clear();
}

void Cell::record(const Visit &visit, bool keepsBits) {
  const Record &access = visit.record;
  bool isStore = access.kind == AccessKind::Store;
  if (isStore && !keepsBits)
    overwriteStores();
  else if (!isStore && isOverwritten)
    forgetOthers();
  isOverwritten = isStore;

  Record &slot = isStore ? store : other;
  if (!lists && (!slot || standsFor(visit, slot))) {
    slot = access;
    return;
  }
  if (!lists) {
    lists = std::make_unique<Lists>();
    auto move = [&](Record &earlier, List &list) {
      if (earlier)
        list.append({std::exchange(earlier, {}), visit.order, visit.thread,
                     visit.space});
    };
    move(store, lists->stores);
    move(other, isAtomic(other.kind) ? lists->atomics : lists->loads);
  }
  lists->of(access.kind).append(visit);
}

std::optional<Record> Cell::visit(const Visit &visit, bool keepsBits) {
  if (const Record *earlier = findRace(visit, keepsBits))
    return *earlier;
  record(visit, keepsBits);
  return std::nullopt;
}

Cell::Cell(const Cell &other)
    : store(other.store), other(other.other),
      isOverwritten(other.isOverwritten),
      lists(other.lists ? std::make_unique<Lists>(*other.lists) : nullptr) {}

ArrayRef<Record> Cell::atomics() const {
  if (lists)
    return lists->atomics.records;
  return isAtomic(other.kind) ? asList(other) : ArrayRef<Record>();
}

size_t Cell::heapBytes() const {
  if (!lists)
    return 0;
  return sizeof(Lists) + lists->stores.records.capacity_in_bytes() +
         lists->loads.records.capacity_in_bytes() +
         lists->atomics.records.capacity_in_bytes();
}

//===----------------------------------------------------------------------===//
// Pages
//===----------------------------------------------------------------------===//

static size_t bytesOf(ArrayRef<Cell> cells) {
  size_t bytes = cells.size() * sizeof(Cell);
  for (const Cell &cell : cells)
    bytes += cell.heapBytes();
  return bytes;
}

Shadow::Page &Shadow::pageFor(uint64_t address, unsigned cellShift) {
  Page &page = pages[address / kPageBytes];
  if (!page.cells.empty() && page.cellShift <= cellShift)
    return page;
  std::vector<Cell> cells;
  size_t count = kPageBytes >> cellShift;
  cells.reserve(count);
  for (size_t i = 0; i < count && !page.cells.empty(); ++i)
    cells.push_back(page.cells[i >> (page.cellShift - cellShift)]);
  while (cells.size() < count)
    cells.emplace_back();
  bytesInUse += bytesOf(cells) - bytesOf(page.cells);
  page = {cellShift, std::move(cells)};
  return page;
}

std::optional<Shadow::Race> Shadow::visit(const Visit &visit,
                                          const char *memory, uint64_t bytes,
                                          const char *stored) {
  constexpr uint64_t kWidestCell = 16;
  auto begin = reinterpret_cast<uint64_t>(memory);
  unsigned widest = llvm::countr_zero(begin | bytes | kWidestCell);
  Page *page = nullptr;
  for (uint64_t done = 0; done < bytes; done += 1 << page->cellShift) {
    uint64_t offset = (begin + done) % kPageBytes;
    if (!page || offset == 0)
      page = &pageFor(begin + done, widest);
    Cell &cell = page->cells[offset >> page->cellShift];
    bool keepsBits = stored && std::memcmp(memory + done, stored + done,
                                           1 << page->cellShift) == 0;
    size_t before = cell.heapBytes();
    if (std::optional<Record> earlier = cell.visit(visit, keepsBits))
      return Race{*earlier, memory + done};
    bytesInUse += cell.heapBytes() - before;
  }
  return std::nullopt;
}

const Cell *Shadow::find(const char *memory) const {
  auto address = reinterpret_cast<uint64_t>(memory);
  auto found = pages.find(address / kPageBytes);
  if (found == pages.end())
    return nullptr;
  const Page &page = found->second;
  return &page.cells[address % kPageBytes >> page.cellShift];
}
