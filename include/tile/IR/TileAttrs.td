//===- TileAttrs.td - Attributes of the tile dialect -------*- tablegen -*-===//

#ifndef TILE_IR_TILEATTRS_TD
#define TILE_IR_TILEATTRS_TD

include "mlir/IR/EnumAttr.td"
include "mlir/IR/TensorEncoding.td"
include "tile/IR/TileDialect.td"

class Tile_Case<string symbol, int value, string keyword = !tolower(symbol)>
    : I32EnumCase<symbol, value, keyword>;

class Tile_Enum<string name, string summary, list<EnumCase> cases>
    : I32Enum<name, summary, cases> {
  let cppNamespace = "::mlir::tile";
}

class Tile_EnumAttr<EnumInfo info, string mnemonic>
    : EnumAttr<Tile_Dialect, info, mnemonic>;

def Tile_Kind : Tile_Enum<"Kind", "how two values combine", [
  Tile_Case<"Add", 0>, Tile_Case<"Sub", 1>, Tile_Case<"Mul", 2>,
  Tile_Case<"Min", 3>, Tile_Case<"Max", 4>, Tile_Case<"UMin", 5>,
  Tile_Case<"UMax", 6>, Tile_Case<"And", 7>, Tile_Case<"Or", 8>,
  Tile_Case<"Xor", 9>, Tile_Case<"Xchg", 10>, Tile_Case<"Inc", 11>,
  Tile_Case<"Dec", 12>, Tile_Case<"AbsSum", 13>, Tile_Case<"AbsMax", 14>]>;
def Tile_KindAttr : Tile_EnumAttr<Tile_Kind, "kind">;

def Tile_Order : Tile_Enum<"Order", "memory order, as in C++", [
  Tile_Case<"Relaxed", 0>, Tile_Case<"Acquire", 1>, Tile_Case<"Release", 2>,
  Tile_Case<"AcqRel", 3, "acq_rel">, Tile_Case<"SeqCst", 4, "seq_cst">]>;
def Tile_OrderAttr : Tile_EnumAttr<Tile_Order, "order">;

def Tile_Scope : Tile_Enum<"Scope", "the threads that an atomic is atomic to", [
  Tile_Case<"Block", 0>, Tile_Case<"Cluster", 1>, Tile_Case<"Device", 2>,
  Tile_Case<"System", 3>]>;
def Tile_ScopeAttr : Tile_EnumAttr<Tile_Scope, "scope">;

def Tile_NanPolicy : Tile_Enum<"NanPolicy", "what a NaN does to a result", [
  Tile_Case<"Propagate", 0>, Tile_Case<"Ignore", 1>]>;
def Tile_NanPolicyAttr : Tile_EnumAttr<Tile_NanPolicy, "nan">;

def Tile_Denormal : Tile_Enum<"Denormal", "what may happen to subnormals", [
  Tile_Case<"Flush", 0>]>;
def Tile_DenormalAttr : Tile_EnumAttr<Tile_Denormal, "denormal">;

def Tile_AccessKind : Tile_Enum<"AccessKind", "what an access does", [
  Tile_Case<"Load", 0>, Tile_Case<"Store", 1>,
  Tile_Case<"AtomicLoad", 2, "atomic_load">, Tile_Case<"AtomicStore", 3, "atomic_store">,
  Tile_Case<"AtomicRMW", 4, "atomic_rmw">, Tile_Case<"AtomicCAS", 5, "atomic_cas">]>;
def Tile_AccessKindAttr : Tile_EnumAttr<Tile_AccessKind, "access">;

def Tile_Level : Tile_Enum<"Level", "the threads that groups are cut from", [
  Tile_Case<"Warp", 0>, Tile_Case<"Block", 1>, Tile_Case<"Cluster", 2>]>;
def Tile_LevelAttr : Tile_EnumAttr<Tile_Level, "level">;

def Tile_VoteKind : Tile_Enum<"VoteKind", "what a vote asks", [
  Tile_Case<"Any", 0>, Tile_Case<"All", 1>, Tile_Case<"Uniform", 2>]>;
def Tile_VoteKindAttr : Tile_EnumAttr<Tile_VoteKind, "vote">;

def Tile_ShuffleKind : Tile_Enum<"ShuffleKind", "which lane a shuffle reads", [
  Tile_Case<"Xor", 0>, Tile_Case<"Up", 1>, Tile_Case<"Down", 2>,
  Tile_Case<"Idx", 3>]>;
def Tile_ShuffleKindAttr : Tile_EnumAttr<Tile_ShuffleKind, "shuffle">;

def Tile_RangeAttr : AttrDef<Tile_Dialect, "Range"> {
  let mnemonic = "range";
  let summary = "The values that an argument, a size or a stride may have";
  let description = [{
    Both ends are signed and included. `#tile.range<768 to 768>` is one value, and
    `#tile.range<0 to 4096 multiple 16>` has the multiples of 16 up to 4,096.
  }];
  let parameters = (ins "int64_t":$lowest, "int64_t":$highest,
                        DefaultValuedParameter<"int64_t", "1">:$multiple);
  let assemblyFormat = "`<` $lowest `to` $highest (`multiple` $multiple^)? `>`";
  let genVerifyDecl = 1;
  let extraClassDeclaration = [{
    bool contains(int64_t value) const {
      return getLowest() <= value && value <= getHighest() && value % getMultiple() == 0;
    }
  }];
}

def Tile_LayoutParameter : AttrParameter<"::mlir::tile::Layout", "the digits of each axis"> {
  let cppAccessorType = "const ::mlir::tile::Layout &";
}

def Tile_LayoutAttr : AttrDef<Tile_Dialect, "Layout",
    [DeclareAttrInterfaceMethods<VerifiableTensorEncoding>]> {
  let mnemonic = "layout";
  let summary = "Which thread and register hold each element of a tile";
  let description = [{
    Each axis lists the digits of its coordinate, least significant first.
    `tE:S` is the digit `(thread rank / S) % E`, and `rE:S` is
    `(register / S) % E`. This is the 16x8 accumulator of `mma.sync`:

    ```mlir
    #tile.layout<[t8:4, r2:2], [r2:1, t4:1]>
    ```

    The register digits number a thread's registers with no gap. The thread
    digits nest, and the largest `S * E` divides the block size; threads that
    differ in no digit hold copies. Coordinates past the tile's extent are
    padding.

    Matrix accumulators have a short form, which names the instruction
    (`mma_sync`, `wgmma`, `mfma_16x16` or `mfma_32x32`), the tile's shape and
    the grid of warps: `#tile.layout<mma_sync 64x32 warps 2x2>`.
  }];
  let parameters = (ins Tile_LayoutParameter:$value);
  let hasCustomAssemblyFormat = 1;
  let extraClassDeclaration = [{
    /// Whether `digits`, which a user wrote, obey the rules above.
    static LogicalResult verifyDigits(function_ref<InFlightDiagnostic()> emitError,
                                      unsigned rank, ArrayRef<Digit> digits);
  }];
}

#endif // TILE_IR_TILEATTRS_TD
