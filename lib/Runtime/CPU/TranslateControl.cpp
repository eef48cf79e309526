//===- TranslateControl.cpp - Functions, branches and loops ---------------===//

#include "Translator.h"

#include "llvm/ADT/PostOrderIterator.h"
#include "llvm/ADT/SetVector.h"
#include "llvm/Analysis/LoopInfo.h"
#include "llvm/IR/Dominators.h"
#include "llvm/IR/Module.h"
#include "llvm/IR/PatternMatch.h"

using namespace mlir::tile;
using namespace mlir::tile::cpu;

/// The room for each part of a function's result.
static constexpr size_t kResultBytes = Translator::kMaxPartBits / 8;

Translator::Translator(llvm::Module &source, const Chip &chip,
                       GlobalStorage &globals, llvm::Module &host,
                       KernelCode &code)
    : layout(source.getDataLayout()), chip(chip), globals(globals), host(host),
      code(code), builder(host.getContext()),
      tracksActiveLanes(chip.vendor == Vendor::AMD ||
                        source.getFunction("llvm.nvvm.activemask")) {}

std::optional<Fault> Translator::translateKernel(Function &kernel,
                                                 StringRef entryName) {
  Type *pointer = builder.getPtrTy();
  Function *entry = Function::Create(
      llvm::FunctionType::get(builder.getVoidTy(), {pointer, pointer}, false),
      Function::ExternalLinkage, entryName, host);
  builder.SetInsertPoint(BasicBlock::Create(host.getContext(), "", entry));
  Parts arguments = {entry->getArg(0), llvm::Constant::getNullValue(pointer)};
  for (llvm::Argument &argument : kernel.args()) {
    Value *slot = builder.CreateLoad(
        builder.getInt64Ty(),
        offsetFrom(entry->getArg(1), sizeof(uint64_t) * argument.getArgNo()));
    llvm::append_range(arguments, regroup(slot, partTypes(argument.getType())));
  }
  hostKernel = declare(kernel);
  builder.CreateCall(hostKernel, arguments);
  builder.CreateRetVoid();

  while (!undefined.empty() && !refusal)
    define(*undefined.pop_back_val());

  for (Function &function : host) {
    function.setDoesNotThrow();
    // Unoptimised code has a stack slot for each value at most.
    code.frameBytes +=
        256 + (16 * (function.getInstructionCount() + function.arg_size()));
  }
  for (const auto &[global, storage] : globals) {
    auto begin = reinterpret_cast<uint64_t>(storage->getBufferStart());
    code.globals.push_back({begin, begin + storage->getBufferSize(),
                            "global '" + global->getName().str() + "'", begin});
  }
  return std::move(refusal);
}

/// The host's function takes the thread, a buffer for the parts of the
/// result, and the arguments' parts.
Function *Translator::declare(Function &function) {
  Function *&twin = functions[&function];
  if (twin)
    return twin;
  Types parameters(2, builder.getPtrTy());
  for (llvm::Argument &argument : function.args())
    llvm::append_range(parameters, partTypes(argument.getType()));
  twin = Function::Create(
      llvm::FunctionType::get(builder.getVoidTy(), parameters, false),
      Function::PrivateLinkage, "", host);
  undefined.push_back(&function);
  return twin;
}

void Translator::define(Function &function) {
  simplifyForTranslation(function);
  Function *twin = functions[&function];
  thread = twin->getArg(0);
  staging = nullptr;
  llvm::Argument *next = twin->arg_begin() + 2;
  for (llvm::Argument &argument : function.args()) {
    if (argument.getType()->isPointerTy())
      pointerParameters.insert(next);
    for (size_t i = partTypes(argument.getType()).size(); i > 0; --i)
      values[&argument].push_back(next++);
  }

  // A loop stands among its parent's blocks as its header.
  llvm::LoopInfo loops{llvm::DominatorTree(function)};
  llvm::ReversePostOrderTraversal<Function *> blocks(&function);
  BlocksOfLoop blocksOfLoop;
  for (BasicBlock *block : blocks) {
    const llvm::Loop *loop = loops.getLoopFor(block);
    blocksOfLoop[loop].push_back(block);
    if (loops.isLoopHeader(block))
      blocksOfLoop[loop->getParentLoop()].push_back(block);
    hostBlocks[block] = BasicBlock::Create(host.getContext(), "", twin);
    sourceBlocks[hostBlocks[block]] = block;
  }
  translateBlocks(nullptr, loops, blocksOfLoop);
  for (BasicBlock *block : blocks)
    completePhis(*block);
}

/// Goes in the order that `Site::order` asks for.
void Translator::translateBlocks(const llvm::Loop *loop,
                                 const llvm::LoopInfo &loops,
                                 const BlocksOfLoop &blocksOfLoop) {
  unsigned convergingBefore = convergingSites;
  for (BasicBlock *block : blocksOfLoop.at(loop)) {
    if (const llvm::Loop *inner = loops.getLoopFor(block); inner != loop) {
      translateBlocks(inner, loops, blocksOfLoop);
      continue;
    }
    builder.SetInsertPoint(hostBlocks[block]);
    for (Instruction &instruction : *block) {
      current = &instruction;
      if (instruction.isTerminator()) {
        translateTerminator(instruction, loops);
        continue;
      }
      Parts parts = applyPoisonFlags(instruction, translate(instruction));
      values[&instruction] = std::move(parts);
    }
  }
  if (loop)
    translateBackEdges(*loop, convergingSites != convergingBefore);
}

void Translator::translateTerminator(Instruction &terminator,
                                     const llvm::LoopInfo &loops) {
  BasicBlock *from = terminator.getParent();
  Function *twin = builder.GetInsertBlock()->getParent();
  auto edgeTo = [&](BasicBlock *to) {
    if (!loops.isLoopHeader(to) || !loops.getLoopFor(to)->contains(from))
      return hostBlocks[to];
    BasicBlock *&edge = backEdges[{from, to}];
    if (!edge)
      edge = BasicBlock::Create(host.getContext(), "", twin);
    sourceBlocks[edge] = from;
    return edge;
  };

  if (auto *branch = dyn_cast<llvm::BranchInst>(&terminator)) {
    BasicBlock *first = edgeTo(branch->getSuccessor(0));
    if (branch->isConditional())
      builder.CreateCondBr(partOf(branch->getCondition()), first,
                           edgeTo(branch->getSuccessor(1)));
    else
      builder.CreateBr(first);
    return;
  }

  if (!isa<llvm::ReturnInst, llvm::UnreachableInst>(terminator))
    refuse("'" + Twine(terminator.getOpcodeName()) + "'");
  else if (isa<llvm::UnreachableInst>(terminator))
    invoke([](Thread &thread) { thread.fail("reached unreachable code"); }, {});
  else if (terminator.getNumOperands() != 0)
    for (auto [i, part] : llvm::enumerate(partsOf(terminator.getOperand(0))))
      builder.CreateStore(part, offsetFrom(twin->getArg(1), i * kResultBytes));
  builder.CreateRetVoid();
}

/// Whether some value steps on each trip through `latch`.
static bool isCounted(BasicBlock &header, BasicBlock *latch) {
  using namespace llvm::PatternMatch;
  return llvm::any_of(header.phis(), [&](llvm::PHINode &phi) {
    return match(phi.getIncomingValueForBlock(latch),
                 m_c_Add(m_Specific(&phi), m_Value()));
  });
}

void Translator::translateBackEdges(const llvm::Loop &loop, bool converges) {
  BasicBlock *header = loop.getHeader();
  llvm::SmallSetVector<BasicBlock *, 2> latches;
  for (BasicBlock *block : llvm::predecessors(header))
    if (loop.contains(block))
      latches.insert(block);
  bool mayWait = !llvm::all_of(
      latches, [&](BasicBlock *latch) { return isCounted(*header, latch); });
  converges |= mayWait && chip.vendor == Vendor::AMD;
  convergingSites += converges;

  // All the edges are one place, at the loop's end.
  unsigned order = code.sites.size();
  for (BasicBlock *latch : latches) {
    builder.SetInsertPoint(backEdges[{latch, header}]);
    current = latch->getTerminator();
    Value *changed = builder.getInt1(!mayWait);
    if (mayWait)
      for (llvm::PHINode &phi : header->phis())
        for (auto [now, next] : llvm::zip_equal(
                 partsOf(&phi), partsOf(phi.getIncomingValueForBlock(latch))))
          changed = builder.CreateOr(compare(llvm::CmpInst::ICMP_NE, now, next),
                                     changed);
    if (mayWait || converges) {
      invoke(
          [converges](Thread &thread) {
            bool changed = thread.in[0];
            thread.repeat(changed);
            if (converges)
              thread.converge();
            else if (!changed || thread.machine->oneIn(64))
              thread.yield();
          },
          changed);
      code.sites.back().order = order;
    } else {
      yieldNowAndThen(latch, header);
    }
    builder.CreateBr(hostBlocks[header]);
  }
}

/// Goes straight to `header` unless `Thread::trips` wraps.
void Translator::yieldNowAndThen(BasicBlock *latch, BasicBlock *header) {
  Value *counter = offsetFrom(thread, Thread::kTripsOffset);
  Value *trips = builder.CreateAdd(
      builder.CreateLoad(builder.getInt8Ty(), counter), builder.getInt8(1));
  builder.CreateStore(trips, counter);
  BasicBlock *wrapped = BasicBlock::Create(
      host.getContext(), "", builder.GetInsertBlock()->getParent());
  sourceBlocks[wrapped] = latch;
  builder.CreateCondBr(builder.CreateIsNull(trips), wrapped,
                       hostBlocks[header]);
  builder.SetInsertPoint(wrapped);
  invoke(&Thread::yield, {});
}

void Translator::completePhis(BasicBlock &block) {
  for (llvm::PHINode &phi : block.phis()) {
    current = &phi;
    for (BasicBlock *from : llvm::predecessors(hostBlocks[&block])) {
      Parts incoming =
          partsOf(phi.getIncomingValueForBlock(sourceBlocks[from]));
      for (auto [part, value] : llvm::zip_equal(partsOf(&phi), incoming))
        cast<llvm::PHINode>(part)->addIncoming(value, from);
    }
  }
}

Parts Translator::translateFunctionCall(CallInst &call) {
  Function &callee = *call.getCalledFunction();
  if (callee.isVarArg() || call.hasByValArgument())
    return refuse("a call with variadic or 'byval' arguments");
  Types resultTypes = partTypes(call.getType());
  BasicBlock &entry = builder.GetInsertBlock()->getParent()->getEntryBlock();
  Value *results =
      llvm::IRBuilder<>(&entry, entry.begin())
          .CreateAlloca(llvm::ArrayType::get(
              builder.getInt8Ty(), (resultTypes.size() + 1) * kResultBytes));
  cast<llvm::AllocaInst>(results)->setAlignment(llvm::Align(kResultBytes));
  Parts arguments = {thread, results};
  for (Value *argument : call.args())
    llvm::append_range(arguments, partsOf(argument));
  code.frameBytes += (resultTypes.size() + arguments.size()) * kResultBytes;

  convergingSites += tracksActiveLanes;
  invoke(
      [](Thread &thread) {
        if (!thread.machine->hasStackForCall(thread))
          thread.fail("calls nest too deeply");
        if (++thread.trips == 0)
          thread.yield();
        thread.calls.push_back({thread.site, thread.memory.list.size()});
      },
      {});
  builder.CreateCall(declare(callee), arguments);
  invoke(
      [](Thread &thread) {
        thread.memory.truncate(thread.calls.pop_back_val().variables);
      },
      {});

  Parts parts;
  for (auto [i, type] : llvm::enumerate(resultTypes))
    parts.push_back(
        builder.CreateLoad(type, offsetFrom(results, i * kResultBytes)));
  return parts;
}
