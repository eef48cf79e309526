//===- Compiler.cpp - C API for passes and compilation --------------------===//

#include "ProgramHandle.h"
#include "mlir/CAPI/IR.h"
#include "mlir/CAPI/Pass.h"
#include "mlir/CAPI/Support.h"
#include "mlir/Dialect/GPU/IR/GPUDialect.h"
#include "mlir/IR/Verifier.h"
#include "tile/Compiler/Pipelines.h"
#include "tile/Compiler/Source.h"
#include "tile/IR/Nesting.h"
#include "llvm/Support/SourceMgr.h"

using namespace mlir;
using namespace mlir::tile;

void mlirTileRegisterPasses() { registerTilePasses(); }

void mlirTileRecoverFromLLVMErrors() { recoverFromLLVMErrors(); }

intptr_t mlirTileGetNumChips() { return allChips().size(); }

MlirStringRef mlirTileGetChipName(intptr_t position) {
  return wrap(allChips()[position].name);
}

static CompileOptions unwrap(MlirTileCompileOptions options) {
  CompileOptions result;
  result.barePointers = options.barePointers;
  result.simulate = options.simulate;
  return result;
}

MlirLogicalResult mlirTileAddPipeline(MlirOpPassManager manager,
                                      MlirTileCompileOptions options,
                                      MlirLocation loc) {
  const Chip *chip = findChip(unwrap(options.chip), unwrap(loc));
  if (chip)
    buildTilePipeline(*unwrap(manager), *chip, unwrap(options));
  return wrap(success(chip));
}

/// The parser drops `%names`, but locates each argument where its name stands.
static void keepName(BlockArgument argument, llvm::SourceMgr &sources) {
  auto loc = dyn_cast<FileLineColLoc>(argument.getLoc());
  const llvm::MemoryBuffer &file =
      *sources.getMemoryBuffer(sources.getMainFileID());
  if (!loc || loc.getFilename() != file.getBufferIdentifier())
    return;
  SMLoc start = sources.FindLocForLineAndColumn(sources.getMainFileID(),
                                                loc.getLine(), loc.getColumn());
  if (!start.isValid())
    return;
  StringRef rest(start.getPointer(), file.getBufferEnd() - start.getPointer());
  if (!rest.consume_front("%"))
    return;
  StringRef name = rest.take_while(
      [](char c) { return llvm::isAlnum(c) || StringRef("$._-").contains(c); });
  argument.setLoc(NameLoc::get(StringAttr::get(loc.getContext(), name), loc));
}

MlirModule mlirTileModuleCreateParse(MlirContext context, MlirStringRef source,
                                     MlirStringRef name) {
  llvm::SourceMgr sources;
  sources.AddNewSourceBuffer(
      withoutByteOrderMark(
          llvm::MemoryBuffer::getMemBufferCopy(unwrap(source), unwrap(name))),
      SMLoc());
  OwningOpRef<ModuleOp> module = parseKernels(sources, *unwrap(context));
  if (!module)
    return {nullptr};
  for (auto &[kernel, itsName] : getKernelNames(*module))
    for (BlockArgument argument : kernel->getRegion(0).getArguments())
      keepName(argument, sources);
  return wrap(module.release());
}

static MlirTileProgram createProgram(MlirModule source,
                                     MlirTileCompileOptions options,
                                     std::optional<StringRef> saved) {
  ModuleOp module = unwrap(source);
  const Chip *chip =
      findChip(unwrap(options.chip), UnknownLoc::get(module.getContext()));
  if (!chip || failed(verifyNesting(module)) || failed(verify(module)))
    return {nullptr};
  FailureOr<Program> program =
      saved ? Program::restore(module, *chip, unwrap(options), *saved)
            : Program::lower(module, *chip, unwrap(options));
  if (failed(program))
    return {nullptr};
  Location loc =
      program->kernels().empty() ? module.getLoc() : program->kernels()[0].loc;
  auto *handle = new ProgramHandle{std::move(*program), loc, {}};
  for (auto &[kernel, name] : getKernelNames(module))
    handle->uses[name] = findArgumentUses(kernel);
  for (const KernelSignature &kernel : handle->program.kernels())
    describeWorkspace(kernel, handle->uses[kernel.name]);
  return wrap(handle);
}

MlirTileProgram mlirTileProgramCreate(MlirModule source,
                                      MlirTileCompileOptions options) {
  return createProgram(source, options, std::nullopt);
}

MlirTileProgram mlirTileProgramCreateFromSaved(MlirModule source,
                                               MlirTileCompileOptions options,
                                               MlirStringRef saved) {
  return createProgram(source, options, unwrap(saved));
}

static MlirLogicalResult deliver(const FailureOr<std::string> &bytes,
                                 MlirStringCallback callback, void *userData) {
  if (succeeded(bytes))
    callback(wrap(*bytes), userData);
  return wrap(LogicalResult(bytes));
}

MlirLogicalResult mlirTileProgramSave(MlirTileProgram program,
                                      MlirStringCallback callback,
                                      void *userData) {
  return deliver(unwrap(program)->program.save(), callback, userData);
}

void mlirTileProgramDestroy(MlirTileProgram program) { delete unwrap(program); }

intptr_t mlirTileProgramGetNumKernels(MlirTileProgram program) {
  return unwrap(program)->program.kernels().size();
}

static const KernelSignature &getKernel(MlirTileProgram program,
                                        intptr_t kernel) {
  return unwrap(program)->program.kernels()[kernel];
}

MlirStringRef mlirTileProgramGetKernelName(MlirTileProgram program,
                                           intptr_t kernel) {
  return wrap(getKernel(program, kernel).name);
}

intptr_t mlirTileProgramGetNumArguments(MlirTileProgram program,
                                        intptr_t kernel) {
  return getKernel(program, kernel).argumentTypes.size();
}

MlirType mlirTileProgramGetArgumentType(MlirTileProgram program,
                                        intptr_t kernel, intptr_t position) {
  return wrap(getKernel(program, kernel).argumentTypes[position]);
}

static const ArgumentUse &getUse(MlirTileProgram program, intptr_t kernel,
                                 intptr_t position) {
  return unwrap(program)->uses.at(getKernel(program, kernel).name)[position];
}

MlirStringRef mlirTileProgramGetArgumentName(MlirTileProgram program,
                                             intptr_t kernel,
                                             intptr_t position) {
  return wrap(getUse(program, kernel, position).name);
}

bool mlirTileProgramIsArgumentWritten(MlirTileProgram program, intptr_t kernel,
                                      intptr_t position) {
  return getUse(program, kernel, position).written;
}

MlirTileWorkgroupMemory
mlirTileProgramGetWorkgroupMemory(MlirTileProgram program, intptr_t kernel) {
  const KernelSignature &signature = getKernel(program, kernel);
  return {signature.staticWorkgroupBytes, signature.dynamicWorkgroupBytes};
}

MlirTileWorkspaceSize mlirTileProgramGetWorkspaceSize(MlirTileProgram program,
                                                      intptr_t kernel) {
  WorkspaceSize size =
      getKernel(program, kernel).workspace.value_or(WorkspaceSize());
  return {size.fixedBytes, size.bytesPerBlock};
}

static LogicalResult checkIsForGPU(const ProgramHandle &handle) {
  if (handle.program.options().simulate)
    return emitError(handle.loc)
           << "a program built with 'simulate' is only for the CPU device";
  return success();
}

MlirLogicalResult mlirTileProgramCountRegisters(MlirTileProgram program,
                                                intptr_t kernel,
                                                MlirTileRegisterUse *use) {
  if (failed(checkIsForGPU(*unwrap(program))))
    return mlirLogicalResultFailure();
  FailureOr<RegisterUse> counted =
      unwrap(program)->program.countRegisters(getKernel(program, kernel));
  if (succeeded(counted))
    *use = {counted->registers, counted->spilledBytes};
  return wrap(LogicalResult(counted));
}

static FailureOr<std::string> emit(const ProgramHandle &handle,
                                   MlirTileFormat format) {
  if (failed(checkIsForGPU(handle)))
    return failure();
  switch (format) {
  case MlirTileFormatAssembly:
    return handle.program.emitAssembly();
  case MlirTileFormatBinary:
    return handle.program.emitBinary();
  case MlirTileFormatLLVM:
    return handle.program.emitLLVM();
  }
  return emitError(handle.loc) << "unknown format " << static_cast<int>(format);
}

MlirLogicalResult mlirTileProgramEmit(MlirTileProgram program,
                                      MlirTileFormat format,
                                      MlirStringCallback callback,
                                      void *userData) {
  return deliver(emit(*unwrap(program), format), callback, userData);
}
