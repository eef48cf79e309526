//===- PTXVersion.cpp - The PTX version that a kernel needs ---------------===//
//
// For its own instructions LLVM selects what the version has: without the
// one-way fences of PTX 8.6 it emits `fence.acq_rel`. So only inline PTX,
// NVIDIA's intrinsics and long parameter lists can need a version. This file
// knows those that `tile` emits.
//
//===----------------------------------------------------------------------===//

#include "KernelsToLLVM/PTXVersion.h"

#include "mlir/Dialect/LLVMIR/NVVMDialect.h"
#include "tile/Target/MailboxPTX.h"
#include "tile/Target/ModuleTargets.h"
#include "tile/Target/WarpgroupPTX.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/ADT/StringSet.h"
#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;
using namespace mlir::tile;

/// A version, 0 for any, or nothing if it is not known.
using Need = std::optional<unsigned>;

static Need anyVersionIf(bool isKnown) {
  return isKnown ? Need(0) : std::nullopt;
}

static Need findNeedOfOpcode(StringRef opcode) {
  static const llvm::StringSet<> kQualifiers = {"relaxed",
                                                "acquire",
                                                "release",
                                                "acq_rel",
                                                "cta",
                                                "cluster",
                                                "gpu",
                                                "sys",
                                                "global",
                                                "shared",
                                                "L1::no_allocate",
                                                "add",
                                                "min",
                                                "max",
                                                "and",
                                                "or",
                                                "xor",
                                                "inc",
                                                "dec",
                                                "exch",
                                                "cas",
                                                "noftz",
                                                "v2",
                                                "v4",
                                                "v8",
                                                "b8",
                                                "b16",
                                                "b32",
                                                "b64",
                                                "b128",
                                                "s32",
                                                "s64",
                                                "u32",
                                                "u64",
                                                "f16",
                                                "f16x2",
                                                "bf16",
                                                "bf16x2",
                                                "f32",
                                                "f64"};
  if (opcode.empty() || opcode == ".reg" || opcode == "mov.b16" ||
      opcode == "mov.b32" || opcode == "mov.b128" || opcode == "mapa.u64" ||
      opcode.starts_with("fence.sc.") || opcode == "prefetch.L1" ||
      opcode == "prefetch.L2")
    return 0;
  auto [name, qualifiers] = opcode.split('.');
  bool isUpdate = name == "atom" || name == "red";
  if ((!isUpdate && name != "ld" && name != "st") ||
      !llvm::all_of(llvm::split(qualifiers, '.'),
                    [](StringRef one) { return kQualifiers.contains(one); }))
    return std::nullopt;
  if (opcode.ends_with(".b128"))
    return opcode.contains(".sys") ? 84 : 83;
  return isUpdate && opcode.contains(".v") ? 81 : 0;
}

static Need findNeedOfInlinePTX(StringRef text) {
  if (llvm::is_contained({kOpenMailboxPTX, kSendToMailboxPTX, kPollMailboxPTX},
                         text))
    return kPTXWithMailboxes;
  if (text.starts_with(kWarpgroupProloguePTX) || text == kFactorFencePTX)
    return kPTXWithWarpgroups;
  unsigned version = 0;
  for (StringRef statement : llvm::split(text, ';')) {
    Need need =
        findNeedOfOpcode(statement.ltrim("{} \t\n").take_until(llvm::isSpace));
    if (!need)
      return std::nullopt;
    version = std::max(version, *need);
  }
  return version;
}

static Need findNeedOfIntrinsic(StringRef name) {
  if (!name.consume_front("llvm.nvvm."))
    return 0;
  if (name.starts_with("prefetch.L"))
    return 80;
  if (name.contains("e4m3x2.") || name.contains("e5m2x2."))
    return kPTXWithFloat8;
  return anyVersionIf(name.contains(".approx") || name == "activemask" ||
                      name == "read.ptx.sreg.dynamic_smem_size");
}

static bool isOldNVVMOp(Operation *op) {
  StringRef name = op->getName().stripDialect();
  if (name.starts_with("read.ptx.sreg."))
    return !name.contains("smem");
  return isa<NVVM::Barrier0Op, NVVM::BarrierOp, NVVM::ClusterArriveOp,
             NVVM::ClusterWaitOp, NVVM::MatchSyncOp, NVVM::PMEventOp,
             NVVM::ReduxOp, NVVM::ShflOp, NVVM::SyncWarpOp, NVVM::VoteSyncOp>(
      op);
}

uint64_t tile::countParameterBytes(FunctionOpInterface kernel) {
  DataLayout layout = DataLayout::closest(kernel);
  uint64_t bytes = 0;
  for (auto [position, declared] : llvm::enumerate(kernel.getArgumentTypes())) {
    auto byValue = kernel.getArgAttrOfType<TypeAttr>(
        position, LLVM::LLVMDialect::getByValAttrName());
    Type type = byValue ? byValue.getValue() : declared;
    uint64_t size = layout.getTypeSize(type);
    bytes = llvm::alignTo(
                bytes, std::clamp<uint64_t>(llvm::PowerOf2Ceil(size), 1, 16)) +
            size;
  }
  return bytes;
}

static Need findNeedOfFunction(LLVM::LLVMFuncOp function) {
  if (function.isExternal())
    return anyVersionIf(function.getName() == "vprintf");
  if (!function->hasAttr(NVVM::NVVMDialect::getKernelFuncAttrName()))
    return 0;
  return countParameterBytes(function) > kMaxParameterBytesBefore81 ? 81 : 0;
}

static Need findNeed(Operation *op) {
  return TypeSwitch<Operation *, Need>(op)
      .Case([](LLVM::InlineAsmOp inlined) {
        return findNeedOfInlinePTX(inlined.getAsmString());
      })
      .Case([](LLVM::CallIntrinsicOp call) {
        return findNeedOfIntrinsic(call.getIntrin());
      })
      .Case([](LLVM::LLVMFuncOp function) {
        return findNeedOfFunction(function);
      })
      .Case([](NVVM::ClusterArriveRelaxedOp) { return Need(80); })
      .Case<LLVM::LoadOp, LLVM::StoreOp>([](auto access) {
        return anyVersionIf(access.getOrdering() ==
                            LLVM::AtomicOrdering::not_atomic);
      })
      .Case<LLVM::AtomicRMWOp, LLVM::AtomicCmpXchgOp>(
          [](Operation *) { return Need(); })
      .Default([](Operation *other) {
        return anyVersionIf(!isa<NVVM::NVVMDialect>(other->getDialect()) ||
                            isOldNVVMOp(other));
      });
}

PTXNeeds tile::findPTXNeeds(gpu::GPUModuleOp module) {
  PTXNeeds needs;
  module.walk([&](Operation *op) {
    Need need = findNeed(op);
    needs.hasUnknownCode |= !need;
    if (need > needs.version) {
      needs.version = *need;
      needs.cause = op;
    }
  });
  return needs;
}
