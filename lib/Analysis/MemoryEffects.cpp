//===- MemoryEffects.cpp - What an op does to the user's memory -----------===//

#include "tile/Analysis/MemoryEffects.h"

#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "tile/Analysis/Provenance.h"
#include "tile/IR/AccessInfo.h"
#include "tile/Utils/Inlining.h"

using namespace mlir;
using namespace mlir::tile;

static void addOrder(UserEffects &effects, Order order) {
  effects.acquires |= acquires(order);
  effects.releases |= releases(order);
}

/// For an op that we know only by the effects that it declares.
static UserEffects getDeclaredEffects(Operation *op) {
  UserEffects effects;
  auto accessOperands = [&](bool writes) {
    for (OpOperand &use : op->getOpOperands())
      if (isMemory(use.get()) && !storesAddress(use))
        effects.add(use.get(), writes);
  };
  auto declared = dyn_cast<MemoryEffectOpInterface>(op);
  if (!declared) {
    if (!op->hasTrait<OpTrait::HasRecursiveMemoryEffects>())
      accessOperands(/*writes=*/true);
    return effects;
  }
  SmallVector<MemoryEffects::EffectInstance, 4> all;
  declared.getEffects(all);
  for (const MemoryEffects::EffectInstance &one : all) {
    bool writes = isa<MemoryEffects::Write>(one.getEffect());
    if (!writes && !isa<MemoryEffects::Read>(one.getEffect()))
      continue;
    if (one.getValue() && isMemory(one.getValue()))
      effects.add(one.getValue(), writes);
    else
      accessOperands(writes);
  }
  return effects;
}

/// For a vendor's fences, and its waits for asynchronous copies. A copy lands
/// as late as its wait, which therefore acts as an acquire. These go by name,
/// so that the analysis links no vendor's dialect.
static void addVendorOrder(UserEffects &effects, StringRef name) {
  auto startsWithAny = [&](std::initializer_list<StringRef> prefixes) {
    return llvm::any_of(
        prefixes, [&](StringRef prefix) { return name.starts_with(prefix); });
  };
  if (startsWithAny({"nvvm.fence", "nvvm.memory.barrier"}))
    addOrder(effects, Order::AcqRel);
  else if (startsWithAny({"nvgpu.mbarrier.arrive", "nvvm.mbarrier.arrive"}))
    addOrder(effects, Order::Release);
  else if (startsWithAny({"amdgpu.memory_counter_wait", "rocdl.s.wait",
                          "nvgpu.device_async_wait", "nvvm.cp.async.wait",
                          "nvvm.cp.async.bulk.wait", "nvgpu.mbarrier.test.wait",
                          "nvgpu.mbarrier.try_wait", "nvvm.mbarrier.test.wait",
                          "nvvm.mbarrier.try_wait"}))
    addOrder(effects, Order::Acquire);
}

/// For a call whose callee's body is not known.
static void addUnseenCallee(UserEffects &effects, CallOpInterface call) {
  // An indirect call may enter any function of the module, and so its globals.
  if (isa<Value>(call.getCallableForCallee()))
    effects.add(nullptr, /*writes=*/true);
  // A library's function may use shared memory as a flag or a lock.
  for (Value memory : llvm::make_first_range(effects.accesses))
    if (!memory || !llvm::all_of(Provenance(memory).roots, isThreadPrivate))
      addOrder(effects, Order::AcqRel);
}

UserEffects UserEffectsAnalysis::get(Operation *op) {
  UserEffects effects;
  if (AccessInfo::describes(op)) {
    AccessInfo access(op);
    effects.add(access.base, access.writes());
    addOrder(effects, access.order);
    return effects;
  }
  if (auto fence = dyn_cast<FenceOp>(op)) {
    addOrder(effects, *fence.getOrder());
    return effects;
  }
  if (isa<SyncClusterOp>(op)) {
    addOrder(effects, Order::AcqRel);
    return effects;
  }
  // An atomic or volatile load declares a write, to stay in place.
  if (isa<LLVM::LoadOp, HwNontemporalLoadOp>(op)) {
    effects.add(op->getOperand(0), /*writes=*/false);
    return effects;
  }
  if (isa<PrivatizeOp, memref::PrefetchOp, LLVM::Prefetch, LLVM::AssumeOp>(op))
    return effects;

  FunctionOpInterface callee = getVisibleCallee(op);
  if (!callee) {
    effects = getDeclaredEffects(op);
    // Assembly may take an address as an integer.
    if (auto assembly = dyn_cast<LLVM::InlineAsmOp>(op);
        assembly && assembly.getConstraints().contains("~{memory}"))
      effects.add(nullptr, /*writes=*/true);
    if (auto call = dyn_cast<CallOpInterface>(op))
      addUnseenCallee(effects, call);
    addVendorOrder(effects, op->getName().getStringRef());
    return effects;
  }
  UserEffects inside = summarize(callee);
  effects.acquires = inside.acquires;
  effects.releases = inside.releases;
  OperandRange passed = cast<CallOpInterface>(op).getArgOperands();
  for (auto [memory, writes] : inside.accesses) {
    auto argument = dyn_cast_if_present<BlockArgument>(memory);
    effects.add(argument ? passed[argument.getArgNumber()] : memory, writes);
  }
  return effects;
}

UserEffects UserEffectsAnalysis::summarize(FunctionOpInterface function) {
  auto [known, isNew] = summaries.try_emplace(function);
  if (!isNew)
    return known->second;
  // A recursive call finds this worst case.
  known->second.add(nullptr, /*writes=*/true);
  for (Value argument :
       function.getArguments().take_front(function.getNumArguments()))
    if (isMemory(argument))
      known->second.add(argument, /*writes=*/true);

  UserEffects summary;
  function.getFunctionBody().walk([&](Operation *op) {
    UserEffects effects = get(op);
    summary.acquires |= effects.acquires;
    summary.releases |= effects.releases;
    for (auto [memory, writes] : effects.accesses) {
      if (!memory) {
        summary.add(nullptr, writes);
        continue;
      }
      for (Value root : Provenance(memory).roots) {
        RootKind kind = classifyRoot(root);
        // No caller can reach the function's own buffers.
        if (kind != RootKind::Local)
          summary.add(kind == RootKind::Opaque ? nullptr : root, writes);
      }
    }
  });
  return summaries[function] = summary;
}

SmallVector<bool> tile::findWrittenArguments(FunctionOpInterface kernel) {
  UserEffectsAnalysis analysis;
  DenseSet<Value> written;
  bool writesAnywhere = false;
  kernel.getFunctionBody().walk([&](Operation *op) {
    for (auto [memory, writes] : analysis.get(op).accesses) {
      writesAnywhere |= writes && !memory;
      if (writes && memory)
        written.insert_range(Provenance(memory).roots);
    }
    // Without a memory clobber, assembly still writes where it is told to.
    writesAnywhere |= isa<LLVM::InlineAsmOp>(op) && !isMemoryEffectFree(op);
  });
  writesAnywhere |= llvm::any_of(written, [](Value root) {
    return classifyRoot(root) == RootKind::Opaque;
  });
  if (writesAnywhere) {
    CallSites calls(kernel->getParentOp());
    kernel->getParentOp()->walk([&](Operation *op) {
      for (OpOperand &use : op->getOpOperands())
        if (isMemory(use.get()) && exposesAddress(use))
          written.insert_range(Provenance(use.get(), &calls).roots);
    });
  }
  return llvm::map_to_vector(
      kernel.getArguments().take_front(kernel.getNumArguments()),
      [&](Value argument) { return written.contains(argument); });
}

bool tile::declaresOnlyReads(Operation *op) {
  auto effects = dyn_cast<MemoryEffectOpInterface>(op);
  if (!effects)
    return op->hasTrait<OpTrait::HasRecursiveMemoryEffects>();
  return effects.hasNoEffect() || effects.onlyHasEffect<MemoryEffects::Read>();
}
