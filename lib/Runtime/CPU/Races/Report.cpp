//===- Report.cpp - Explaining a data race --------------------------------===//

#include "Report.h"

#include "llvm/ADT/Sequence.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/IR/DebugInfoMetadata.h"
#include "llvm/IR/GlobalVariable.h"
#include "llvm/IR/Instruction.h"
#include "llvm/Support/FormatVariadic.h"

using namespace mlir::tile;
using namespace mlir::tile::cpu;
using llvm::ArrayRef;
using llvm::formatv;
using llvm::SmallVector;
using llvm::StringRef;

//===----------------------------------------------------------------------===//
// Which memory
//===----------------------------------------------------------------------===//

/// The indices of the element that lies `offset` elements above the lowest.
static SmallVector<int64_t> findIndices(int64_t offset, ArrayRef<int64_t> shape,
                                        ArrayRef<int64_t> strides) {
  auto axes = llvm::to_vector(llvm::seq(shape.size()));
  llvm::sort(axes, [&](size_t a, size_t b) {
    return std::pair(std::abs(strides[a]), b) >
           std::pair(std::abs(strides[b]), a);
  });
  SmallVector<int64_t> indices(shape.size());
  for (size_t axis : axes) {
    int64_t step = std::abs(strides[axis]);
    int64_t steps = step ? std::min(offset / step, shape[axis] - 1) : 0;
    offset -= steps * step;
    indices[axis] = strides[axis] < 0 ? shape[axis] - 1 - steps : steps;
  }
  return indices;
}

static std::string describeArgument(const Machine &machine, unsigned position,
                                    uint64_t byte) {
  const CallingConvention &convention = machine.convention;
  std::string name = convention.describeArgument(position);
  const Parameter &parameter = convention.parameters()[position];
  if (parameter.kind == Parameter::Pointer)
    return formatv("{0} at byte {1}", name, byte);
  auto [shape, strides] = convention.layoutOf(position, machine.arguments);
  uint64_t bytes =
      llvm::divideCeil(parameter.element.getIntOrFloatBitWidth(), 8);
  SmallVector<int64_t> indices =
      findIndices(int64_t(byte / bytes), shape, strides);
  return indices.empty()
             ? name
             : formatv("{0} at index [{1}]", name,
                       llvm::make_range(indices.begin(), indices.end()))
                   .str();
}

static std::string describeGlobalMemory(const Thread &thread,
                                        const char *memory) {
  const Machine &machine = *thread.machine;
  auto address = reinterpret_cast<uint64_t>(memory);
  for (const GlobalRange &range : reachableRanges(thread)) {
    if (address < range.begin || address >= range.end)
      continue;
    size_t index = &range - machine.ranges.data();
    if (index < machine.arguments.extents.size())
      return describeArgument(machine,
                              machine.arguments.extents[index].position,
                              address - range.begin);
    return formatv("{0} at byte {1}", range.name, address - range.begin);
  }
  return "global memory";
}

static std::string describeWorkgroupMemory(const Thread &thread,
                                           const char *memory) {
  ArrayRef<Block *> blocks = thread.block->cluster->blocks;
  const auto *owner = llvm::find_if(blocks, [&](const Block *block) {
    const std::vector<char> &storage = block->memory.storage;
    return uint64_t(memory - storage.data()) < storage.size();
  });
  const Variables &variables = (*owner)->memory;
  std::string whose =
      *owner == thread.block
          ? ""
          : formatv(" of the peer of rank {0}", owner - blocks.begin()).str();
  for (auto [variable, global] :
       llvm::zip_equal(variables.list, thread.machine->code.workgroupGlobals)) {
    uint64_t byte = memory - variables.storage.data() - variable.offset;
    if (byte >= variable.bytes)
      continue;
    // A buffer of several axes may have been flattened.
    llvm::Type *element = global->getValueType();
    while (element->isArrayTy())
      element = element->getArrayElementType();
    return formatv("workgroup buffer '{0}'{1} at element {2}",
                   global->getName(), whose,
                   byte / global->getDataLayout().getTypeAllocSize(element));
  }
  return "workgroup memory";
}

//===----------------------------------------------------------------------===//
// Which accesses, and the remedy
//===----------------------------------------------------------------------===//

static StringRef nameOf(Scope scope) {
  constexpr std::array<StringRef, kScopeCount> kNames = {
      "thread", "warp", "block", "cluster", "device"};
  return kNames[size_t(scope)];
}

static StringRef nameOf(AccessKind kind) {
  constexpr std::array<StringRef, 6> kNames = {
      "load",         "store",         "atomic load",
      "atomic store", "atomic update", "atomic update"};
  return kNames[size_t(kind)];
}

namespace {

/// An atomic write after the earlier access, and a read of the same address
/// before the later one.
struct Signal {
  Record write;
  RecentRead read;
  ThreadId reader;
};

class Reporter {
public:
  Reporter(const RaceChecker &checker, const Thread &thread, Space space,
           const Record &earlier, const Record &later)
      : checker(checker), order(checker.order()), thread(thread),
        machine(*thread.machine), space(space), earlier(earlier), later(later),
        between(order.commonScope(earlier.epoch.thread, later.epoch.thread)),
        needed(std::max(between, Scope::Block)) {}

  const Site &siteOf(const Record &record) const {
    return machine.code.sites[record.site];
  }
  std::string describe(AccessKind kind, const Site &site) const;
  std::string describe(const Record &record) const {
    return describe(record.kind, siteOf(record));
  }
  std::string describeThreadOf(const Record &record) const;
  std::string findRemedy() const;

private:
  std::optional<Record> findWrite(const RecentRead &read,
                                  ThreadId reader) const;
  std::optional<Signal> findSignal() const;
  std::string explainScopes() const;
  std::string explain(const Signal &signal) const;

  const RaceChecker &checker;
  const HappensBefore &order;
  const Thread &thread;
  const Machine &machine;
  Space space;
  const Record &earlier, &later;
  /// The scope that includes both threads, and the least that a user can write.
  Scope between, needed;
};

} // namespace

std::string Reporter::describe(AccessKind kind, const Site &site) const {
  std::string text = "the " + nameOf(kind).str();
  const llvm::DILocation *place = site.instruction->getDebugLoc().get();
  if (!place || place->getLine() == 0)
    return text;
  const llvm::DILocation *here = thread.site->instruction->getDebugLoc().get();
  if (here && here->getFilename() == place->getFilename())
    return formatv("{0} at line {1}", text, place->getLine());
  return formatv("{0} at {1}:{2}", text, place->getFilename(),
                 place->getLine());
}

std::string Reporter::describeThreadOf(const Record &record) const {
  ThreadId id = record.epoch.thread;
  return describeThread(
      coordinates(order.numbering.rankOf(id), machine.launch.block),
      machine.blockIndexOf(order.numbering.blockOf(id)));
}

/// Prefers a write by the thread of the earlier access, then one by its block.
/// The history may keep only the like writes of other blocks, and the weakest
/// of those then stands in.
std::optional<Record> Reporter::findWrite(const RecentRead &read,
                                          ThreadId reader) const {
  const Cell *cell =
      checker.shadowOf(*thread.block, read.space).find(read.memory);
  std::optional<Record> best;
  std::pair bestRank = {Scope::Device, Scope::Device};
  for (const Record &write : cell->atomics()) {
    Scope distance =
        order.commonScope(write.epoch.thread, earlier.epoch.thread);
    bool fits =
        distance <= Scope::Block
            ? write.epoch.time >= earlier.epoch.time
            : between > Scope::Block &&
                  order.commonScope(write.epoch.thread, reader) > Scope::Block;
    std::pair rank = {distance, distance > Scope::Block
                                    ? Scope(write.releaseScope)
                                    : Scope::Thread};
    if (isWrite(write.kind) && write.epoch.thread != reader && fits &&
        rank <= bestRank) {
      best = write;
      bestRank = rank;
    }
  }
  return best;
}

/// Looks at the reads of the later access's own thread, then of its block.
std::optional<Signal> Reporter::findSignal() const {
  const RaceChecker::BlockState &state = checker.stateOf(*thread.block);
  size_t count = state.recentReads.size();
  for (size_t step = 0; step < count; ++step) {
    size_t rank = (thread.rank() + step) % count;
    ThreadId reader = state.order.threads[rank].id;
    for (const RecentRead &read : state.recentReads[rank])
      if (std::optional<Record> write =
              read.site ? findWrite(read, reader) : std::nullopt)
        return Signal{*write, read, reader};
  }
  return std::nullopt;
}

std::string Reporter::explainScopes() const {
  const Record &narrow = later.scope < between ? later : earlier;
  if (earlier.scope == later.scope)
    return formatv(
        "both have {0} scope, which does not include the other thread; "
        "give them {1} scope",
        nameOf(narrow.scope), nameOf(needed));
  return formatv(
      "{0} has {1} scope, which does not include the other thread; give "
      "{2} {3} scope",
      describe(narrow), nameOf(narrow.scope),
      earlier.scope < between && later.scope < between ? "both" : "it",
      nameOf(needed));
}

std::string Reporter::explain(const Signal &signal) const {
  std::string write = describe(signal.write);
  std::string read = describe(signal.read.kind, *signal.read.site);
  SmallVector<std::string, 2> faults;
  if (signal.write.releaseScope < between)
    faults.push_back(
        formatv("{0} is relaxed; make it release, or put a release "
                "fence of {1} scope before it",
                write, nameOf(needed)));
  if (signal.read.acquireScope < between)
    faults.push_back(
        formatv("{0} is relaxed; make it acquire, or put an acquire "
                "fence of {1} scope after it",
                read, nameOf(needed)));
  if (!faults.empty())
    return llvm::join(faults, ". Also, ");

  const HappensBefore::Thread &reader =
      checker.stateOf(*thread.block)
          .order.threads[order.numbering.rankOf(signal.reader)];
  HappensBefore::Location flag = {
      signal.read.space, reinterpret_cast<uint64_t>(signal.read.memory), 1};
  if (signal.reader != later.epoch.thread &&
      order.isReleasedAt(flag, reader, earlier.epoch, space))
    return formatv("{0} acquires for another thread; add a barrier after it",
                   read);
  if (signal.write.epoch.thread != earlier.epoch.thread)
    return formatv("{0} releases for another thread; add a barrier before it",
                   write);
  return formatv(
      "{0} must come before the release of {1}, and {2} after {3} has "
      "seen that",
      describe(earlier), write, describe(later), read);
}

std::string Reporter::findRemedy() const {
  if (isAtomic(earlier.kind) && isAtomic(later.kind))
    return explainScopes();
  std::optional<Signal> signal = findSignal();
  if (between == Scope::Cluster && !signal)
    return "a block's barrier does not order two blocks; add a cluster barrier "
           "between them, or make both accesses atomic, with cluster scope";
  if (between > Scope::Block)
    return signal
               ? explain(*signal)
               : formatv("no barrier orders two blocks; make both accesses "
                         "atomic, or put a release and an acquire of {0} scope "
                         "between them",
                         nameOf(needed))
                     .str();
  if (earlier.kind == AccessKind::Store && later.kind == AccessKind::Store &&
      siteOf(earlier).instruction->getDebugLoc() ==
          siteOf(later).instruction->getDebugLoc())
    return "they store different values; let only one thread store there, make "
           "the "
           "store atomic, or add a barrier between the turns of a loop";
  std::string remedy = "add a barrier between them";
  if (between == Scope::Warp)
    remedy += ", for the block or the warp: running in step orders nothing";
  return signal
             ? remedy +
                   ". If an atomic is meant to order them: " + explain(*signal)
             : remedy;
}

Fault cpu::describeRace(const RaceChecker &checker, const Thread &thread,
                        Space space, const Shadow::Race &race,
                        const Record &later) {
  const Record &earlier = race.earlier;
  Reporter reporter(checker, thread, space, earlier, later);
  Fault fault = faultAt(thread, "");
  fault.message = formatv(
      "data race on {0}: {1}, in {2}, is not ordered with {3}, in {4}: {5}",
      space == Space::Global ? describeGlobalMemory(thread, race.memory)
                             : describeWorkgroupMemory(thread, race.memory),
      reporter.describe(later), reporter.describeThreadOf(later),
      reporter.describe(earlier), reporter.describeThreadOf(earlier),
      reporter.findRemedy());
  fault.note = formatv("the earlier {0} is here", nameOf(earlier.kind));
  fault.noteAt = reporter.siteOf(earlier).instruction;
  return fault;
}
