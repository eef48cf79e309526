//===- ControlFlow.cpp - Where values flow, and what can run again --------===//

#include "tile/Analysis/ControlFlow.h"

#include "mlir/Dialect/Affine/IR/AffineOps.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "tile/IR/TileOps.h"
#include "tile/Utils/Inlining.h"
#include "tile/Utils/Kernels.h"
#include "llvm/ADT/SetVector.h"

using namespace mlir;
using namespace mlir::tile;

SmallVector<Value> tile::getReceivers(OpOperand &use) {
  Operation *user = use.getOwner();
  if (auto branch = dyn_cast<BranchOpInterface>(user))
    if (auto argument =
            branch.getSuccessorBlockArgument(use.getOperandNumber()))
      return {*argument};
  auto exit = dyn_cast<RegionBranchTerminatorOpInterface>(user);
  auto branch =
      dyn_cast<RegionBranchOpInterface>(exit ? user->getParentOp() : user);
  if (!branch)
    return {};
  SmallVector<RegionSuccessor> successors;
  branch.getSuccessorRegions(
      exit ? RegionBranchPoint(exit) : RegionBranchPoint::parent(), successors);
  SmallVector<Value> receivers;
  for (RegionSuccessor successor : successors) {
    OperandRange sent = exit ? exit.getSuccessorOperands(successor)
                             : branch.getEntrySuccessorOperands(successor);
    ValueRange inputs = successor.getSuccessorInputs();
    if (sent.empty() || use.getOperandNumber() < sent.getBeginOperandIndex())
      continue;
    unsigned position = use.getOperandNumber() - sent.getBeginOperandIndex();
    if (position < sent.size() && position < inputs.size())
      receivers.push_back(inputs[position]);
  }
  return receivers;
}

SmallVector<Value> tile::getSenders(Value value) {
  SmallVector<Value> senders;
  auto argument = dyn_cast<BlockArgument>(value);
  if (argument && !argument.getOwner()->isEntryBlock()) {
    Block *block = argument.getOwner();
    for (auto it = block->pred_begin(); it != block->pred_end(); ++it) {
      auto branch = dyn_cast<BranchOpInterface>((*it)->getTerminator());
      Value sender = branch
                         ? branch.getSuccessorOperands(
                               it.getSuccessorIndex())[argument.getArgNumber()]
                         : Value();
      if (!sender)
        return {};
      senders.push_back(sender);
    }
    return senders;
  }
  Operation *owner =
      argument ? argument.getOwner()->getParentOp() : value.getDefiningOp();
  if (auto branch = dyn_cast<RegionBranchOpInterface>(owner)) {
    RegionBranchInverseSuccessorMapping sent;
    branch.getSuccessorInputOperandMapping(sent);
    for (OpOperand *use : sent.lookup(value))
      senders.push_back(use->get());
  }
  return senders;
}

// `RegionBranchOpInterface` cannot answer this: `scf.forall` implements it, yet
// reports that its body does not repeat.
bool tile::runsOneRegionOnce(Operation *op) {
  return isa<scf::IfOp, scf::IndexSwitchOp, scf::ExecuteRegionOp,
             affine::AffineIfOp, memref::AllocaScopeOp, PrivatizeOp>(op);
}

bool tile::isInLoop(Operation *op) {
  for (Operation *body = getEnclosingBody(op); op != body;
       op = op->getParentOp()) {
    Block *block = op->getBlock();
    if (!block || block->isReachable(block) ||
        (op->getParentOp() != body && !runsOneRegionOnce(op->getParentOp())))
      return true;
  }
  return false;
}

CallSites::CallSites(Operation *module) {
  module->walk([&](CallOpInterface call) {
    if (FunctionOpInterface callee = getVisibleCallee(call))
      calls[callee].push_back(call);
  });
}

ArrayRef<CallOpInterface> CallSites::of(Operation *function) const {
  auto found = calls.find(function);
  return found == calls.end() ? ArrayRef<CallOpInterface>() : found->second;
}

bool CallSites::isRecursive(Operation *function) const {
  llvm::SmallSetVector<Operation *, 8> callers;
  callers.insert(function);
  for (size_t i = 0; i < callers.size(); ++i)
    for (CallOpInterface call : of(callers[i])) {
      if (getEnclosingBody(call) == function)
        return true;
      callers.insert(getEnclosingBody(call));
    }
  return false;
}

bool tile::canRunAgain(Operation *op, const CallSites *calls) {
  while (!isInLoop(op)) {
    Operation *body = getEnclosingBody(op);
    if (isKernel(body))
      return false;
    if (!calls || calls->of(body).size() != 1 || calls->isRecursive(body))
      return true;
    op = calls->of(body).front();
  }
  return true;
}
