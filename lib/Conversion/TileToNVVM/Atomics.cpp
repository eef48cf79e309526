//===- Atomics.cpp - Atomics and fences in PTX ----------------------------===//
//
// These are inline PTX because LLVM 22 drops the order and scope of a native
// `atomicrmw` (mended by llvm-project PR 179553), has no packed or vector
// atomics, and crashes on an atomic load from a read-only `noalias` argument.
//
//===----------------------------------------------------------------------===//

#include "TileToNVVM/Patterns.h"
#include "tile/IR/Memory.h"
#include "llvm/Support/FormatVariadic.h"

using namespace mlir;
using namespace mlir::tile;

namespace {
/// Builds one inline instruction. Declare its outputs before its inputs.
class InlinePTX {
public:
  explicit InlinePTX(Selector &b) : b(b) {}

  /// Each returns the operand's text: `$0`, or `{$0, $1}` for several
  /// registers.
  std::string output(Type type, int64_t count) {
    outputs.append(count, type);
    return declare("=", type, count);
  }
  std::string input(ValueRange registers) {
    llvm::append_range(inputs, registers);
    return declare("", registers[0].getType(),
                   static_cast<int64_t>(registers.size()));
  }
  std::string address(Value pointer) { return "[" + input(pointer) + "]"; }

  SmallVector<Value> emit(const Twine &text) {
    constraints.push_back("~{memory}");
    Type result = outputs.size() == 1 ? outputs[0] : Type();
    if (outputs.size() > 1)
      result = LLVM::LLVMStructType::getLiteral(b.getContext(), outputs);
    Value all =
        b.assembly(text.str(), llvm::join(constraints, ","), result, inputs);
    if (outputs.size() <= 1)
      return SmallVector<Value>(outputs.size(), all);
    return llvm::map_to_vector(llvm::seq<int64_t>(outputs.size()),
                               [&](int64_t i) -> Value {
                                 return LLVM::ExtractValueOp::create(b, all, i);
                               });
  }

private:
  static StringRef getRegisterClass(Type type) {
    if (isa<FloatType>(type))
      return type.isF32() ? "f" : "d";
    if (type.isInteger(16))
      return "h";
    return type.isInteger(32) ? "r" : "l";
  }

  std::string declare(StringRef prefix, Type type, int64_t count) {
    SmallVector<std::string> names;
    for (int64_t i = 0; i < count; ++i) {
      names.push_back("$" + std::to_string(constraints.size()));
      constraints.push_back((prefix + getRegisterClass(type)).str());
    }
    return count == 1 ? names[0] : "{" + llvm::join(names, ", ") + "}";
  }

  Selector &b;
  SmallVector<Type> outputs;
  SmallVector<Value> inputs;
  SmallVector<std::string> constraints;
};

/// How a value sits in PTX registers.
struct Registers {
  Type type;
  int64_t count;
  /// Such as `.v4.f16x2`.
  std::string suffix;

  SmallVector<Value> split(Selector &b, Value value) const {
    if (value.getType().isInteger(8))
      return {b.resize(value, 16)};
    if (count == 1)
      return {b.bitcast(value, type)};
    Value vector = b.bitcast(value, VectorType::get(count, type));
    return llvm::map_to_vector(llvm::seq(count), [&](int64_t i) -> Value {
      return LLVM::ExtractElementOp::create(b, vector, b.i32(i));
    });
  }

  Value join(Selector &b, ValueRange registers, Type valueType) const {
    if (valueType.isInteger(8))
      return b.resize(registers[0], 8);
    if (count == 1)
      return b.bitcast(registers[0], valueType);
    Value vector = LLVM::PoisonOp::create(b, VectorType::get(count, type));
    for (auto [i, one] : llvm::enumerate(registers))
      vector = LLVM::InsertElementOp::create(b, vector, one,
                                             b.i32(static_cast<int64_t>(i)));
    return b.bitcast(vector, valueType);
  }
};
} // namespace

static Registers getRegisters(Selector &b, Type type, Kind kind) {
  Type element = getElementTypeOrSelf(type);
  unsigned width = element.getIntOrFloatBitWidth();
  auto vector = dyn_cast<VectorType>(type);
  int64_t count = vector ? vector.getNumElements() : 1;
  if (width == 128)
    return {b.getI64Type(), 2, ".b128"};
  std::string name, mode;
  if (element.isInteger()) {
    bool isSigned = kind == Kind::Min || kind == Kind::Max;
    bool isBits = isBitwise(kind) || kind == Kind::Xchg;
    name = isBits ? "b" : "u";
    name = (isSigned ? "s" : name) + std::to_string(width);
    element = b.getIntegerType(std::max(width, 16U));
  } else if (width == 16) {
    mode = ".noftz";
    name = element.isBF16() ? "bf16" : "f16";
    element = b.getI16Type();
    // Min and max exist only as vectors, so their lone pair is `.v2.f16`.
    if (count > 2 || (count == 2 && kind == Kind::Add)) {
      name += "x2";
      element = b.getI32Type();
      count /= 2;
    }
  } else {
    name = "f" + std::to_string(width);
  }
  return {element, count,
          mode + (count > 1 ? ".v" + std::to_string(count) : "") + "." + name};
}

static StringRef spell(Scope scope) {
  constexpr StringLiteral kNames[] = {".cta", ".cluster", ".gpu", ".sys"};
  return kNames[static_cast<unsigned>(scope)];
}

static StringRef spell(Kind kind) {
  if (kind == Kind::UMin || kind == Kind::UMax)
    return kind == Kind::UMin ? "min" : "max";
  return kind == Kind::Xchg ? "exch" : stringifyKind(kind);
}

/// `mnemonic` with the op's order, scope and space. PTX has no seq_cst access;
/// NVIDIA's ABI makes one of a `fence.sc` and an acquire, or a relaxed store.
template <typename Op>
static std::string spellAccess(StringRef mnemonic, Op op) {
  Order order = op.getOrder();
  std::string fence;
  if (order == Order::SeqCst) {
    fence = ("fence.sc" + spell(op.getScope()) + "; ").str();
    order = isa<HwStoreOp>(op) ? Order::Relaxed : Order::Acquire;
  }
  std::optional<Space> space = getStatedSpace(op.getAddress().getType());
  StringRef spaceName = space == Space::Global ? ".global" : "";
  return (fence + mnemonic + "." + stringifyOrder(order) +
          spell(op.getScope()) +
          (space == Space::Workgroup ? ".shared" : spaceName))
      .str();
}

/// An `atom`, or a `red` if it need not return the old value.
template <typename Op>
static Value emitAtom(Selector &b, Op op, StringRef operation, Kind kind,
                      Value pointer, ValueRange operands, bool returns) {
  Type type = operands[0].getType();
  Registers registers = getRegisters(b, type, kind);
  InlinePTX ptx(b);
  std::string result =
      returns ? ptx.output(registers.type, registers.count) : "";
  std::string arguments = ptx.address(pointer), before, after;
  // 128-bit registers have no constraint, so they are made inside the snippet.
  bool isWide = type.isInteger(128);
  for (auto [name, operand] : llvm::zip(StringRef("ab"), operands)) {
    std::string text = ptx.input(registers.split(b, operand));
    if (isWide)
      before += llvm::formatv("mov.b128 {0}, {1}; ", name, text);
    arguments += ", " + (isWide ? std::string(1, name) : text);
  }
  if (isWide) {
    before = "{ .reg .b128 a, b, c; " + before;
    after = " mov.b128 " + std::exchange(result, "c") + ", c; }";
  }
  SmallVector<Value> old =
      ptx.emit(before + spellAccess(returns ? "atom" : "red", op) + "." +
               operation + registers.suffix + " " +
               (returns ? result + ", " : "") + arguments + ";" + after);
  return returns ? registers.join(b, old, type) : Value();
}

static Value selectRMW(Selector &b, HwRMWOp op, HwRMWOp::Adaptor in) {
  // No fence acquires through a `red`, and there is none that exchanges.
  bool isRed = op.getUpdateOnly() && op.use_empty() &&
               op.getKind() != Kind::Xchg && op.getOrder() == Order::Relaxed;
  return emitAtom(b, op, spell(op.getKind()), op.getKind(), in.getAddress(),
                  in.getValue(), !isRed);
}

static Value selectCAS(Selector &b, HwCASOp op, HwCASOp::Adaptor in) {
  return emitAtom(b, op, "cas", Kind::Xchg, in.getAddress(),
                  {in.getExpected(), in.getValue()}, /*returns=*/true);
}

static Value emitLoad(Selector &b, const Twine &opcode, Type type,
                      Value pointer) {
  Registers registers = getRegisters(b, type, Kind::Xchg);
  InlinePTX ptx(b);
  std::string result = ptx.output(registers.type, registers.count);
  return registers.join(b,
                        ptx.emit(opcode + registers.suffix + " " + result +
                                 ", " + ptx.address(pointer) + ";"),
                        type);
}

static Value selectLoad(Selector &b, HwLoadOp op, HwLoadOp::Adaptor in) {
  return emitLoad(b, spellAccess("ld", op), op.getType(), in.getAddress());
}

/// NVPTX drops LLVM's `!nontemporal`.
static Value selectNontemporalLoad(Selector &b, HwNontemporalLoadOp op,
                                   HwNontemporalLoadOp::Adaptor in) {
  std::optional<Space> space = getStatedSpace(op.getAddress().getType());
  StringRef opcode = space == Space::Global ? "ld.global.L1::no_allocate"
                                            : "ld.L1::no_allocate";
  return emitLoad(b, space == Space::Workgroup ? "ld.shared" : opcode,
                  op.getType(), in.getAddress());
}

static Value emitStore(Selector &b, const Twine &opcode, Value value,
                       Value pointer) {
  Registers registers = getRegisters(b, value.getType(), Kind::Xchg);
  InlinePTX ptx(b);
  std::string address = ptx.address(pointer);
  ptx.emit(opcode + registers.suffix + " " + address + ", " +
           ptx.input(registers.split(b, value)) + ";");
  return {};
}

static Value selectStore(Selector &b, HwStoreOp op, HwStoreOp::Adaptor in) {
  return emitStore(b, spellAccess("st", op), in.getValue(), in.getAddress());
}

static Value selectNontemporalStore(Selector &b, HwNontemporalStoreOp op,
                                    HwNontemporalStoreOp::Adaptor in) {
  std::optional<Space> space = getStatedSpace(op.getAddress().getType());
  StringRef opcode = space == Space::Global ? "st.global.cs" : "st.cs";
  return emitStore(b, space == Space::Workgroup ? "st.shared" : opcode,
                   in.getValue(), in.getAddress());
}

static Value selectFence(Selector &b, FenceOp op, FenceOp::Adaptor) {
  constexpr StringLiteral kScopes[] = {"block", "cluster", "device", ""};
  LLVM::FenceOp::create(b, toLLVM(op.getOrderAttr().getValue()),
                        kScopes[static_cast<unsigned>(op.getScope())]);
  return {};
}

void tile::populateNVVMAtomicPatterns(const LLVMTypeConverter &converter,
                                      RewritePatternSet &patterns,
                                      const Chip &chip) {
  addSelections(converter, patterns, chip, selectRMW, selectCAS, selectLoad,
                selectNontemporalLoad, selectNontemporalStore, selectStore,
                selectFence);
}
