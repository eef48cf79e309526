//===- InlinePTXModels.cpp - atom, red, ld and st, after the PTX ISA ------===//

#include "Models.h"

#include "PTXStatement.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/ADT/StringMap.h"
#include "llvm/ADT/StringSwitch.h"
#include "llvm/IR/InlineAsm.h"

using namespace mlir::tile;
using namespace mlir::tile::cpu;
using llvm::SmallVector;
using llvm::StringRef;
using RMW = llvm::AtomicRMWInst;

namespace {

/// The `in` or `out` slots that make up an operand, lowest bytes first.
using Slots = SmallVector<unsigned, 8>;

/// Finds the slots that the text of an operand stands for.
struct Bindings {
  unsigned outputs, inputs;
  /// Wide registers, and the lists that `mov` packs them from or unpacks into.
  llvm::StringMap<StringRef> registers;

  std::optional<Slots> find(StringRef operand, bool isOutput) const;
};

} // namespace

std::optional<Slots> Bindings::find(StringRef operand, bool isOutput) const {
  if (auto found = registers.find(operand); found != registers.end())
    operand = found->second;
  Slots slots;
  for (StringRef item : llvm::split(operand.trim("{}[]"), ',')) {
    unsigned number = 0;
    item = item.trim();
    if (!item.consume_front("$") || item.getAsInteger(10, number) ||
        isOutput != (number < outputs) || number >= outputs + inputs)
      return std::nullopt;
    slots.push_back(isOutput ? number : number - outputs);
  }
  return slots;
}

/// The type of `atom` and `red` must suit the operation.
static bool isLegalUpdate(StringRef operation, StringRef type,
                          unsigned vector) {
  auto isOneOf = [&](std::initializer_list<StringRef> types) {
    return llvm::is_contained(types, type);
  };
  bool narrowFloat = type.contains("f16");
  bool extreme = operation == "min" || operation == "max";
  if (vector > 1)
    return narrowFloat ? extreme || operation == "add"
                       : type == "f32" && operation == "add";
  if (operation == "add")
    return narrowFloat || isOneOf({"u32", "s32", "u64", "f32", "f64"});
  if (extreme)
    return isOneOf({"u32", "s32", "u64", "s64"});
  if (operation == "inc" || operation == "dec")
    return type == "u32";
  if (operation == "cas")
    return isOneOf({"b16", "b32", "b64", "b128"});
  return isOneOf({"b32", "b64"}) || (operation == "exch" && type == "b128");
}

static RMW::BinOp findOperation(StringRef name, Number element) {
  auto byType = [&](RMW::BinOp real, RMW::BinOp withSign, RMW::BinOp without) {
    if (element.isFloat())
      return real;
    return element.isSigned ? withSign : without;
  };
  return llvm::StringSwitch<RMW::BinOp>(name)
      .Case("add", byType(RMW::FAdd, RMW::Add, RMW::Add))
      // The manual is silent; an H200 ignores a NaN on either side.
      .Case("min", byType(RMW::FMin, RMW::Min, RMW::UMin))
      .Case("max", byType(RMW::FMax, RMW::Max, RMW::UMax))
      .Case("and", RMW::And)
      .Case("or", RMW::Or)
      .Case("xor", RMW::Xor)
      .Case("inc", RMW::UIncWrap)
      .Case("dec", RMW::UDecWrap)
      .Cases({"exch", "cas"}, RMW::Xchg)
      .Default(RMW::BAD_BINOP);
}

/// Sets the element and the size from a type such as `u32` or `bf16x2`.
static bool setType(Atomic &atomic, StringRef type, unsigned vector) {
  unsigned packed = type.consume_back("x2") ? 2 : 1;
  StringRef letters = type.take_while(llvm::isAlpha);
  unsigned bits = 0;
  if (type.drop_front(letters.size()).getAsInteger(10, bits) ||
      !llvm::isPowerOf2_32(bits) || bits < 8 || bits > 128)
    return false;
  std::optional<Number> element =
      llvm::StringSwitch<std::optional<Number>>(type)
          .Case("f16", kF16)
          .Case("bf16", kBF16)
          .Case("f32", kF32)
          .Case("f64", kF64)
          .Default(std::nullopt);
  if (letters == "b" || letters == "u" || letters == "s")
    element = Number{std::min(bits, 64U), 0, letters == "s"};
  uint64_t bytes = uint64_t{vector} * packed * bits / 8;
  if (!element || bytes > sizeof(Atomic::Bytes))
    return false;
  atomic.element = *element;
  atomic.access.bytes = bytes;
  atomic.access.align = llvm::Align(bytes);
  return true;
}

/// Whether the opcode takes the statement's `.sem`.
static bool isLegalOrder(const Statement &statement) {
  StringRef opcode = statement.words.front();
  return opcode == "atom" ||
         !(statement.has("acq_rel") ||
           statement.has(opcode == "ld" ? "release" : "acquire"));
}

/// An atomic with no `.sem` is relaxed, and one with no scope has `.gpu`.
static Ordering orderingOf(const Statement &statement) {
  Ordering ordering;
  ordering.acquires = statement.has("acquire") || statement.has("acq_rel");
  ordering.releases = statement.has("release") || statement.has("acq_rel");
  if (statement.has("cta"))
    ordering.scope = Scope::Block;
  else if (statement.has("cluster"))
    ordering.scope = Scope::Cluster;
  return ordering;
}

/// Nothing for the proxy fences and others that order no ordinary access.
static std::optional<Ordering> describeFence(const Statement &statement) {
  for (StringRef word : llvm::drop_begin(statement.words))
    if (!llvm::is_contained({"sc", "acq_rel", "acquire", "release", "cta",
                             "cluster", "gpu", "gl", "sys"},
                            word))
      return std::nullopt;
  Ordering ordering = orderingOf(statement);
  if (!ordering.acquires && !ordering.releases)
    ordering.acquires = ordering.releases = true;
  return ordering;
}

static std::optional<Atomic> describe(const Statement &statement,
                                      const Chip &chip) {
  StringRef opcode = statement.words.front();
  StringRef type = statement.words.back();
  bool updates = opcode == "atom" || opcode == "red";
  if ((!updates && opcode != "ld" && opcode != "st") ||
      statement.words.size() < 2 || !isLegalOrder(statement))
    return std::nullopt;

  Atomic atomic;
  atomic.ordering = orderingOf(statement);
  atomic.onFailure = atomic.ordering;
  atomic.onFailure.releases = false;
  // The ISA makes `.volatile` a relaxed access at system scope.
  atomic.access.atomic = updates || statement.has("relaxed") ||
                         statement.has("volatile") ||
                         atomic.ordering.acquires || atomic.ordering.releases;
  if (opcode != "atom")
    atomic.updateKind =
        updates ? AccessKind::AtomicReduction : AccessKind::AtomicStore;
  atomic.givesCanonicalNaN = true;
  unsigned vector = 1;
  StringRef operation;
  for (StringRef word :
       llvm::ArrayRef(statement.words).drop_front().drop_back()) {
    if (word == "global")
      atomic.access.space = Space::Global;
    else if (word == "shared" || word == "shared::cta")
      atomic.access.space = Space::Workgroup;
    else if (word == "shared::cluster")
      atomic.access.space = Space::Cluster;
    else if (word == "v2" || word == "v4" || word == "v8")
      vector = word[1] - '0';
    else if (updates && findOperation(word, kF32) != RMW::BAD_BINOP)
      operation = word;
    else if (!llvm::is_contained({"relaxed", "acquire", "release", "acq_rel",
                                  "weak", "volatile", "cta", "cluster", "gpu",
                                  "sys", "noftz", "cs", "L1::no_allocate"},
                                 word))
      return std::nullopt;
  }
  bool needsHopper =
      statement.has("cluster") || statement.has("shared::cluster") ||
      (updates && (vector > 1 || type.starts_with("bf16") || type == "b128"));
  if (!setType(atomic, type, vector) || (needsHopper && chip.family != Hopper))
    return std::nullopt;
  atomic.kind = opcode == "ld" ? Atomic::Load : Atomic::Update;
  if (!updates)
    return atomic;

  atomic.operation = findOperation(operation, atomic.element);
  if (atomic.operation == RMW::BAD_BINOP ||
      (atomic.operation == RMW::Xchg && opcode == "red") ||
      !isLegalUpdate(operation, type, vector) ||
      statement.has("noftz") != type.contains("f16") ||
      (vector > 1 && atomic.access.space == Space::Workgroup))
    return std::nullopt;
  if (operation == "cas")
    atomic.kind = Atomic::CompareExchange;
  atomic.flushesOnGlobal = type == "f32";
  atomic.needsGlobal = vector > 1;
  return atomic;
}

static Model atomicModel(const Atomic &atomic, const Statement &statement,
                         const Bindings &bindings) {
  // The operands, in the order in which they are written.
  enum Role : uint8_t { Result, Address, Expected, Value };
  StringRef opcode = statement.words.front();
  std::array<bool, 4> present = {opcode == "atom" || opcode == "ld", true,
                                 atomic.kind == Atomic::CompareExchange,
                                 opcode != "ld"};
  if (statement.operands.size() != size_t(llvm::count(present, true)))
    return nullptr;
  std::array<Slots, 4> slots;
  const StringRef *operand = statement.operands.begin();
  for (Role role : {Result, Address, Expected, Value}) {
    if (!present[role])
      continue;
    std::optional<Slots> found = bindings.find(*operand++, role == Result);
    if (!found || atomic.access.bytes % found->size() != 0 ||
        (role != Address && atomic.access.bytes / found->size() > 8))
      return nullptr;
    slots[role] = std::move(*found);
  }

  return [atomic, slots](Thread &thread) {
    auto gather = [&](const Slots &from) {
      Atomic::Bytes bytes = {};
      for (auto [i, slot] : llvm::enumerate(from)) {
        size_t size = atomic.access.bytes / from.size();
        std::memcpy(&bytes[i * size], &thread.in[slot], size);
      }
      return bytes;
    };
    Atomic::Bytes old =
        atomic.perform(thread, thread.in[slots[Address].front()],
                       gather(slots[Value]), gather(slots[Expected]));
    for (auto [i, slot] : llvm::enumerate(slots[Result])) {
      size_t size = atomic.access.bytes / slots[Result].size();
      uint64_t word = 0;
      std::memcpy(&word, &old[i * size], size);
      // A register that is wider than the type is filled by its signedness.
      thread.out[slot] = atomic.element.isSigned && !atomic.element.isFloat()
                             ? llvm::SignExtend64(word, 8 * size)
                             : word;
    }
  };
}

MemoryModel cpu::findInlinePTXModel(const llvm::CallInst &call,
                                    const Chip &chip) {
  llvm::Type *type = call.getType();
  Bindings bindings = {type->isStructTy() ? type->getStructNumElements()
                                          : !type->isVoidTy(),
                       call.arg_size(),
                       {}};
  SmallVector<Statement, 1> accesses;
  SmallVector<Ordering, 1> fences;
  size_t fencesBefore = 0;
  StringRef text =
      llvm::cast<llvm::InlineAsm>(call.getCalledOperand())->getAsmString();
  if (text == "mapa.u64 $0, $1, $2;")
    return {findPeerAddressModel(chip)};
  if (text == "mov.b16 $0, $1;" || text == "mov.b32 $0, $1;")
    return {reading([](Thread &thread) { return thread.in[0]; })};
  if (MemoryModel found = findMailboxModel(text, chip); found.model)
    return found;
  for (Statement &statement : parseStatements(text)) {
    StringRef opcode = statement.words[0];
    if (opcode == "prefetch")
      continue;
    if (opcode == "fence" || opcode == "membar") {
      if (std::optional<Ordering> fence = describeFence(statement)) {
        fences.push_back(*fence);
        fencesBefore += accesses.empty();
      }
      continue;
    }
    if (opcode != "mov" || !statement.has("b128") ||
        statement.operands.size() != 2) {
      accesses.push_back(std::move(statement));
      continue;
    }
    bool unpacks = statement.operands[0].starts_with("{");
    bindings.registers[statement.operands[unpacks]] =
        statement.operands[!unpacks];
  }

  std::optional<Atomic> atomic =
      accesses.size() == 1 ? describe(accesses.front(), chip) : std::nullopt;
  Model access =
      atomic ? atomicModel(*atomic, accesses.front(), bindings) : nullptr;
  if (!access && (!accesses.empty() || bindings.outputs != 0))
    return {};
  if (access && fences.empty())
    return {std::move(access), atomic};
  Model model = [=](Thread &thread) {
    for (const Ordering &fence :
         llvm::ArrayRef(fences).take_front(fencesBefore))
      thread.fence(fence);
    if (access)
      access(thread);
    for (const Ordering &fence :
         llvm::ArrayRef(fences).drop_front(fencesBefore))
      thread.fence(fence);
  };
  return {std::move(model), atomic, fences};
}
