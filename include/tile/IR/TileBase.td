//===- TileBase.td - Base classes and constraints for ops --*- tablegen -*-===//

#ifndef TILE_IR_TILEBASE_TD
#define TILE_IR_TILEBASE_TD

include "mlir/IR/OpBase.td"
include "mlir/Interfaces/ControlFlowInterfaces.td"
include "mlir/Interfaces/InferTypeOpInterface.td"
include "mlir/Interfaces/SideEffectInterfaces.td"
include "tile/IR/TileAttrs.td"
include "tile/IR/TileInterfaces.td"

class Tile_Op<string mnemonic, list<Trait> traits = []>
    : Op<Tile_Dialect, mnemonic, traits>;

// The traits of an op that accesses memory, at either level.
defvar Tile_AccessTraits = [
  AttrSizedOperandSegments, Tile_AccessOpInterface,
  DeclareOpInterfaceMethods<Tile_LayoutOpInterface, ["getPrimaryType"]>];

// An op through which threads communicate. MLIR has no notion of convergence,
// so only effects on all of memory keep it from being moved, merged or dropped.
class Tile_SharedOp<string mnemonic, list<Trait> traits = []>
    : Tile_Op<mnemonic, traits # [MemoryEffects<[MemRead, MemWrite]>]>;

def Tile_Pointer : Type<CPred<"::mlir::tile::isPointer($_self)">, "!llvm.ptr">;
def Tile_Memory : AnyTypeOf<[AnyMemRef, Tile_Pointer]>;
def Tile_IntegerTile : RankedTensorOf<[AnySignlessIntegerOrIndex]>;
def Tile_Mask : AnyTypeOf<[I1, FixedVectorOfNonZeroRankOf<[I1]>, RankedTensorOf<[I1]>],
                          "a mask of i1, or of i1 in the value's shape">;
def Tile_Index : AnyTypeOf<[Index, Tile_IntegerTile], "index or, for a tile, a tile of integers">;

// The verifier asks for these, with a better message than the parser's.
defvar Tile_RequiredOrder = OptionalAttr<Tile_OrderAttr>;
defvar Tile_RequiredLevel = OptionalAttr<Tile_LevelAttr>;
defvar Tile_RequiredAxis = OptionalAttr<I64Attr>;

defvar Tile_DeviceScope =
    DefaultValuedOptionalAttr<Tile_ScopeAttr, "::mlir::tile::Scope::Device">;

#endif // TILE_IR_TILEBASE_TD
