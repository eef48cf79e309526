//===- Stats.td - A dialect with one type and one op -------*- tablegen -*-===//

include "mlir/IR/AttrTypeBase.td"
include "mlir/IR/OpBase.td"
include "mlir/Interfaces/SideEffectInterfaces.td"
include "tile/IR/TileAttrs.td"

def Stats_Dialect : Dialect {
  let name = "stats";
  let cppNamespace = "::stats";
  let dependentDialects = ["::mlir::tile::TileDialect"];
  let useDefaultTypePrinterParser = 1;
}

def Stats_Counter : TypeDef<Stats_Dialect, "Counter"> {
  let mnemonic = "counter";
  let summary = "a 32-bit counter in global memory";
}

def Stats_TallyOp
    : Op<Stats_Dialect, "tally", [MemoryEffects<[MemRead, MemWrite]>]> {
  let summary = "Counts the threads of a block whose flag is set";
  let arguments = (ins Stats_Counter:$counter, I1:$flag, Tile_ScopeAttr:$scope);
  let assemblyFormat = "$counter `if` $flag `scope` $scope attr-dict";
}
