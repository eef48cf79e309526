//===- Translator.h - From a GPU's LLVM IR to the host's --------*- C++ -*-===//
//
// Every value becomes a list of integers, its parts: one for each scalar in it,
// holding that scalar's bits. So shuffles and descriptors cost nothing, the
// host never touches a 16-bit float, and LLVM's fast instruction selector takes
// nearly all that is left. What could trap, and what only a GPU has, becomes a
// call to a model; an instruction that is not known is refused.
//
//===----------------------------------------------------------------------===//

#ifndef TILE_LIB_RUNTIME_CPU_TRANSLATOR_H
#define TILE_LIB_RUNTIME_CPU_TRANSLATOR_H

#include "Models.h"
#include "llvm/ADT/MapVector.h"
#include "llvm/IR/IRBuilder.h"
#include "llvm/Support/MemoryBuffer.h"

namespace llvm {
class Loop;
class LoopInfo;
} // namespace llvm

namespace mlir::tile::cpu {

using llvm::BasicBlock;
using llvm::CallInst;
using llvm::Function;
using llvm::Instruction;
using llvm::Type;
using llvm::Value;

using Parts = SmallVector<Value *, 4>;
using Types = SmallVector<Type *, 4>;

/// The memory of a program's global variables, which its kernels share.
using GlobalStorage =
    llvm::MapVector<const llvm::GlobalVariable *,
                    std::unique_ptr<llvm::WritableMemoryBuffer>>;

/// Rewrites what `Translator` does not take: masked accesses, vector
/// reductions, switches and irreducible loops.
void simplifyForTranslation(Function &function);

/// Translates one kernel and all that it calls.
class Translator {
public:
  static constexpr unsigned kMaxPartBits = 256;

  /// `host` must be in `source`'s context.
  Translator(llvm::Module &source, const Chip &chip, GlobalStorage &globals,
             llvm::Module &host, KernelCode &code);

  /// Defines `entryName` in the host's module, and fills in all of the code but
  /// its address. Returns the first thing that has no model, if any.
  std::optional<Fault> translateKernel(Function &kernel, StringRef entryName);

private:
  /// One scalar of a value in memory.
  struct Field {
    Type *type;
    uint64_t offset;
  };
  using BlocksOfLoop =
      DenseMap<const llvm::Loop *, SmallVector<BasicBlock *, 4>>;

  // Functions and branches: TranslateControl.cpp.
  Function *declare(Function &function);
  void define(Function &function);
  void translateBlocks(const llvm::Loop *loop, const llvm::LoopInfo &loops,
                       const BlocksOfLoop &blocksOfLoop);
  void translateTerminator(Instruction &terminator,
                           const llvm::LoopInfo &loops);
  void translateBackEdges(const llvm::Loop &loop, bool converges);
  void yieldNowAndThen(BasicBlock *latch, BasicBlock *header);
  void completePhis(BasicBlock &block);
  Parts translateFunctionCall(CallInst &call);

  // Parts: TranslateValues.cpp.
  Types partTypes(Type *type);
  Parts partsOf(Value *value);
  Value *partOf(Value *scalar) { return partsOf(scalar).front(); }
  Parts partsOfConstant(llvm::Constant *constant);
  Parts junk(Type *type);
  /// The same bits in parts of other widths.
  Parts regroup(ArrayRef<Value *> parts, ArrayRef<Type *> types);
  Parts translate(Instruction &instruction);
  Parts translateRearrangement(Instruction &instruction);
  /// Applies `scalar` to each element of the instruction's operands.
  Parts elementwise(Instruction &instruction,
                    function_ref<Value *(ArrayRef<Value *>)> scalar);
  /// Records that the current instruction has no model.
  Parts refuse(const Twine &what);

  // Arithmetic: TranslateArithmetic.cpp.
  Value *select(Value *condition, Value *ifTrue, Value *ifFalse);
  Value *compare(llvm::CmpInst::Predicate predicate, Value *a, Value *b);
  Value *integerOperation(Instruction::BinaryOps opcode, Value *a, Value *b);
  Value *toHostFloat(Value *bits, Number format);
  Parts translateArithmetic(Instruction &instruction);
  Parts translateFloatOperation(Instruction &instruction);
  Parts translateCast(llvm::CastInst &cast);
  std::optional<Parts> translateArithmeticIntrinsic(CallInst &call);

  // Addresses and variables: TranslateMemory.cpp.
  void appendFields(Type *type, uint64_t offset,
                    SmallVectorImpl<Field> &fields);
  /// The parts of `value`, in the types of its `fields`.
  Parts fieldValues(Value *value, ArrayRef<Field> fields);
  Space spaceOfPointer(Value *pointer);
  uint64_t addressOf(llvm::GlobalVariable &global);
  uint64_t addressOfWorkgroupBuffer(llvm::GlobalVariable &global,
                                    uint64_t bytes, llvm::Align align);
  /// Records that `address` points into the same array as `base`.
  Value *derive(Value *address, Value *base);
  /// The `Site::origin` of an access to `address`.
  std::optional<unsigned> originOf(Value *address);
  Parts translateAddress(llvm::GetElementPtrInst &gep);
  Parts translateAlloca(llvm::AllocaInst &alloca);

  // Accesses and fences: TranslateAccesses.cpp.
  Parts translateAccess(Instruction &access);
  Parts translateAtomic(Instruction &atomic);
  Parts translateFence(const Ordering &ordering);
  /// Like `invokePacked`, and describes the access to the race checker.
  Parts invokeAccess(MemoryModel found, ArrayRef<Value *> operands);
  /// Adds what `pointer` points into to `KernelCode::capabilities`.
  void noteWrite(Value *pointer);
  /// Room in the current function for a store's value.
  Value *stagingBuffer(uint64_t bytes);
  std::optional<Parts> translateMemoryIntrinsic(CallInst &call);

  // Flags that give poison: TranslatePoison.cpp.
  Value *poisonAddress(llvm::GetElementPtrInst &gep, Value *base,
                       Value *address);
  Parts applyPoisonFlags(Instruction &instruction, Parts results);

  // Calls to models: TranslateCalls.cpp.
  Value *offsetFrom(Value *pointer, uint64_t bytes);
  Parts invoke(Model model, ArrayRef<Value *> operands,
               ArrayRef<Type *> results = {});
  /// Invokes `model` with each operand, and each member of the current
  /// instruction's result, packed into one slot.
  Parts invokePacked(Model model, ArrayRef<Value *> operands);
  Parts translateCall(CallInst &call);
  Parts translateAssumption(CallInst &call);
  Parts translateInlineAssembly(CallInst &call);

  const llvm::DataLayout &layout;
  const Chip &chip;
  GlobalStorage &globals;
  llvm::Module &host;
  KernelCode &code;
  llvm::IRBuilder<> builder;
  /// Whether anything in the program asks which lanes are active.
  bool tracksActiveLanes;
  std::optional<Fault> refusal;

  Function *hostKernel = nullptr;
  DenseMap<Function *, Function *> functions;
  SmallVector<Function *> undefined;
  DenseMap<const llvm::GlobalVariable *, uint64_t> workgroupAddresses;
  DenseMap<Value *, Parts> values;
  /// For each address that adds offsets to another, the one it started from.
  DenseMap<Value *, Value *> roots;
  /// Each call counts as a write through the pointers that it passes here.
  DenseSet<Value *> pointerParameters;
  DenseMap<BasicBlock *, BasicBlock *> hostBlocks, sourceBlocks;
  /// The host's block on each edge from a latch to its loop's header.
  DenseMap<std::pair<BasicBlock *, BasicBlock *>, BasicBlock *> backEdges;

  /// The instruction being translated, and its function's `Thread *`.
  Instruction *current = nullptr;
  Value *thread = nullptr;
  llvm::AllocaInst *staging = nullptr;
  /// How many sites so far may wait for other lanes in `Thread::converge`.
  unsigned convergingSites = 0;
};

} // namespace mlir::tile::cpu

#endif // TILE_LIB_RUNTIME_CPU_TRANSLATOR_H
