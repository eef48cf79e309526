//===- Uniformity.h - Which threads agree on a value ------------*- C++ -*-===//

#ifndef TILE_ANALYSIS_UNIFORMITY_H
#define TILE_ANALYSIS_UNIFORMITY_H

#include "mlir/IR/Dominance.h"
#include "mlir/Interfaces/FunctionInterfaces.h"
#include "llvm/ADT/DenseSet.h"

#include <deque>
#include <map>

namespace mlir::tile {

/// The threads in which a value is the same. An op's result has the worst level
/// of its operands, unless the op communicates between threads.
enum class Uniformity : uint8_t {
  /// Proved the same in the whole launch.
  Grid,
  /// Proved the same within each block.
  Block,
  /// Neither proved uniform nor seen to vary, as is a load from a uniform
  /// address, which another thread may be writing.
  Unknown,
  /// Depends on the warp.
  Warp,
  /// Depends on the thread.
  Thread,
};

/// For an optimisation, which needs a proof.
inline bool isProvedUniformInBlock(Uniformity level) {
  return level <= Uniformity::Block;
}

/// For a diagnostic, which needs evidence.
inline bool variesInBlock(Uniformity level) {
  return level >= Uniformity::Warp;
}

/// What a value that `variesInBlock` depends on, for a diagnostic.
inline StringRef describeDependence(Uniformity level) {
  return level == Uniformity::Warp ? "warp" : "thread";
}

/// The levels of one function's values and control flow. Calls are followed,
/// separately for each combination of their arguments' levels.
///
/// This is a sparse forward analysis, but not on MLIR's framework, which has no
/// control dependence: the result of `scf.if %varying` varies, even if both
/// branches yield constants.
class UniformityAnalysis {
public:
  /// `body` is a function or a `gpu.launch`. Without `warpSize`, the answers
  /// hold for every chip.
  UniformityAnalysis(Operation *body, std::optional<int64_t> warpSize);

  /// The analysis of the function that `call` calls, as entered from there.
  UniformityAnalysis analyzeCallee(CallOpInterface call) const;

  Uniformity get(Value value) const;
  /// The levels of the arguments of `call`.
  std::vector<Uniformity> getArguments(CallOpInterface call) const;

  struct Control {
    Uniformity level = Uniformity::Grid;
    /// The branch or loop that gives this level.
    Operation *cause = nullptr;
  };
  /// Which of the threads that enter the function agree on reaching `op`.
  Control getControl(Operation *op) const;
  /// Which of the threads that enter `op` take one path through its regions.
  Uniformity getBranching(Operation *op) const;

  struct BlockShape {
    /// Empty if not known.
    ArrayRef<int32_t> extents;
    std::optional<int64_t> threads;
    /// The narrowest and widest warp that may run the code.
    int64_t minWarpSize, maxWarpSize;
  };

private:
  using Levels = std::vector<Uniformity>;
  struct CallSummary {
    Levels results;
    /// For each argument, the level of what the callee writes through it.
    Levels written;
  };
  using CallSummaries = std::map<std::pair<Operation *, Levels>, CallSummary>;

  UniformityAnalysis(FunctionOpInterface callee, const Levels &arguments,
                     const UniformityAnalysis &caller);

  void solve();
  void enqueue(Operation *op);
  void visit(Operation *op);
  void visitControlFlow(Operation *op);
  const CallSummary &summarizeCall(CallOpInterface call);
  /// The level of what `op` leaves in the buffer `root`, which it writes.
  Uniformity getWritten(Operation *op, Value root);
  Uniformity getWorst(ValueRange values) const;
  void raise(ValueRange values, Uniformity level);
  void raise(Block *block, Control control);
  void branchRegions(Operation *op, Uniformity level);
  void branchBlocks(Operation *branch, Uniformity level);

  Operation *body;
  BlockShape shape;
  DenseMap<Value, Uniformity> levels;
  DenseMap<Block *, Control> controls;
  std::deque<Operation *> worklist;
  DenseSet<Operation *> queued;
  std::unique_ptr<PostDominanceInfo> postDominance;
  /// Shared with the analyses of all callees.
  std::shared_ptr<CallSummaries> callSummaries;
};

} // namespace mlir::tile

#endif // TILE_ANALYSIS_UNIFORMITY_H
