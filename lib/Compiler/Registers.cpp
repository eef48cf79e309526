//===- Registers.cpp - How many registers a kernel's code takes -----------===//

#include "ProgramTarget.h"
#include "Toolchain.h"
#include "tile/Compiler/Program.h"

using namespace mlir;
using namespace mlir::tile;

/// The number that follows each of `marks` in turn.
static std::optional<unsigned> findNumber(StringRef text,
                                          ArrayRef<std::string> marks) {
  for (const std::string &mark : marks)
    text = text.split(mark).second;
  unsigned number = 0;
  if (text.ltrim().consumeInteger(10, number))
    return std::nullopt;
  return number;
}

FailureOr<RegisterUse>
Program::countRegisters(const KernelSignature &kernel) const {
  FailureOr<std::string> text = emitAssembly();
  if (failed(text))
    return failure();
  std::optional<unsigned> registers, spills;
  unsigned bytesPerSpill = 1;
  if (chip().vendor == Vendor::NVIDIA) {
    text = reportOnPTX(*text, chip(),
                       getPtxasOptions(*ModuleTarget::get(targetOptions)),
                       kernel.loc);
    if (failed(text))
      return failure();
    std::string start = "Function properties for " + kernel.name + "\n";
    registers = findNumber(*text, {start, "Used"});
    spills = findNumber(*text, {start, "stack frame,"});
  } else {
    // The keys of the metadata are sorted, so the counts follow the symbol.
    std::string symbol = kernel.name + ".kd";
    registers =
        findNumber(*text, {".amdgpu_metadata", " " + symbol, ".vgpr_count:"});
    spills = findNumber(
        *text, {".amdgpu_metadata", " " + symbol, ".vgpr_spill_count:"});
    bytesPerSpill = 4;
  }
  if (!registers || !spills)
    return emitError(kernel.loc,
                     "the assembler did not report the registers of '")
           << kernel.name << "'";
  return RegisterUse{*registers, *spills * bytesPerSpill};
}
