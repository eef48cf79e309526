//===- Program.h - Kernels lowered for one chip -----------------*- C++ -*-===//

#ifndef TILE_COMPILER_PROGRAM_H
#define TILE_COMPILER_PROGRAM_H

#include "mlir/IR/BuiltinOps.h"
#include "mlir/IR/OwningOpRef.h"
#include "tile/IR/Workspace.h"
#include "tile/Target/Chip.h"

#include <array>
#include <memory>
#include <optional>
#include <string>
#include <vector>

namespace llvm {
class LLVMContext;
class Module;
} // namespace llvm

namespace mlir::tile {

class ProgramParts;
struct Promises;

struct CompileOptions {
  /// Pass each memref as one pointer. Needs static shapes and layouts.
  bool barePointers = false;
  /// Build for the CPU device: test the kernel's promises, report a failed
  /// `cf.assert` by calling `kAssertionHandler`, keep source locations as debug
  /// locations, and leave libdevice's functions as declarations.
  bool simulate = false;
};

/// `void(const char *message)`, which does not return.
constexpr StringLiteral kAssertionHandler = "__tile_assertion_failed";

/// What a launch needs to know of a kernel. Types are those before lowering.
struct KernelSignature {
  std::string name;
  Location loc;
  SmallVector<Type> argumentTypes;
  std::optional<std::array<unsigned, 3>> knownBlockSize;
  std::optional<std::array<unsigned, 3>> knownGridSize;
  /// The bits in an `index`, and in a memref's offset, sizes and strides.
  unsigned indexWidth = 64;
  /// The blocks in a cluster. It divides the grid of every launch.
  std::optional<std::array<unsigned, 3>> knownClusterSize = std::nullopt;
  /// The static workgroup memory of the kernel's buffers and scratch.
  uint64_t staticWorkgroupBytes = 0;
  /// Whether a launch must give the size of `gpu.dynamic_shared_memory`.
  bool usesDynamicWorkgroupMemory = false;
  /// The dynamic workgroup memory that holds the buffers and scratch if they
  /// exceed the static limit. `Kernel::launch` supplies it. A host that calls
  /// the driver itself adds it to the size of `gpu.dynamic_shared_memory`.
  uint64_t dynamicWorkgroupBytes = 0;
  /// Those of each argument, which `CallingConvention::pack` checks.
  SmallVector<std::shared_ptr<const Promises>, 0> promises = {};
  /// Set if the last argument is the workspace of grid ops. `Kernel::launch`
  /// supplies it if the arguments end before it.
  std::optional<WorkspaceSize> workspace = std::nullopt;
};

/// What each thread of a kernel takes.
struct RegisterUse {
  /// Of 32 bits each. On AMD, the vector registers.
  unsigned registers;
  /// What its code stores to memory for lack of registers, counting each
  /// instruction once.
  unsigned spilledBytes;
};

/// What a launcher hands to the CUDA driver.
struct DriverPTX {
  std::string text;
  /// Whether its kernels wait for earlier ones by themselves, and so may be
  /// launched with programmatic stream serialization.
  bool mayStartEarly = false;
};

/// Each kernel under `source`, and its name in a program. That is its own,
/// unless an earlier `gpu.module` has a kernel of that name: `k` then becomes
/// the first of `k_0`, `k_1` and so on that is free.
std::vector<std::pair<Operation *, std::string>>
getKernelNames(ModuleOp source);

/// LLVM ends the process on some errors, such as an intrinsic that the chip
/// lacks. After this call, emitting a program reports them as diagnostics, and
/// elsewhere they are exit status 1. It takes LLVM's one fatal error handler
/// and the signals of a crash, so it is for the process's owner to call.
void recoverFromLLVMErrors();

/// Every failure is reported as a diagnostic in the source's context, which
/// must outlive the program.
class Program {
public:
  /// Lowers a copy of every `gpu.module` in `source`. Host code is left out.
  /// The options of the modules' targets for `chip` apply.
  static FailureOr<Program> lower(ModuleOp source, const Chip &chip,
                                  const CompileOptions &options = {});

  /// The lowered program and the code that it has emitted so far, for a cache.
  FailureOr<std::string> save() const;
  /// Gives what `lower` would, but skips the work that `saved` holds. That must
  /// come from the same build of this library, and the same other arguments.
  static FailureOr<Program> restore(ModuleOp source, const Chip &chip,
                                    const CompileOptions &options,
                                    StringRef saved);

  const Chip &chip() const { return *target; }
  const CompileOptions &options() const { return settings; }
  ArrayRef<KernelSignature> kernels() const { return signatures; }

  /// The conversion's output as one unoptimised LLVM module, or null.
  std::unique_ptr<llvm::Module> translate(llvm::LLVMContext &context) const;
  /// The same after the optimiser that the GPU's code gets. It has debug
  /// locations, and libdevice's functions stay declarations.
  std::unique_ptr<llvm::Module>
  translateAndOptimize(llvm::LLVMContext &context) const;

  /// Optimised LLVM IR.
  FailureOr<std::string> emitLLVM() const;
  /// PTX or AMDGCN text. PTX has the oldest version that the kernels need,
  /// unless their target states one.
  FailureOr<std::string> emitAssembly() const;
  /// The best PTX for a driver that reads versions up to `newestVersion`, such
  /// as 82 for 8.2.
  FailureOr<DriverPTX> emitPTXForDriver(unsigned newestVersion) const;
  /// A cubin, which needs ptxas, or an hsaco, which needs ld.lld.
  FailureOr<std::string> emitBinary() const;

  /// Needs ptxas for NVIDIA's chips.
  FailureOr<RegisterUse> countRegisters(const KernelSignature &kernel) const;

private:
  Program(const Chip &chip, const CompileOptions &options);

  /// Leaves a copy of the kernels in `lowered`, ready for the pipeline.
  LogicalResult prepare(ModuleOp source);

  const Chip *target;
  CompileOptions settings;
  std::vector<KernelSignature> signatures;
  /// The `#nvvm.target` or `#rocdl.target` with the options of the source.
  Attribute targetOptions;
  /// Kept for NVIDIA's chips, to lower again for an older driver.
  OwningOpRef<ModuleOp> unlowered;
  OwningOpRef<ModuleOp> lowered;
  std::shared_ptr<ProgramParts> parts;
};

} // namespace mlir::tile

#endif // TILE_COMPILER_PROGRAM_H
