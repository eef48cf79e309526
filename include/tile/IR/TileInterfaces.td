//===- TileInterfaces.td - What tile's memory ops share ----*- tablegen -*-===//

#ifndef TILE_IR_TILEINTERFACES_TD
#define TILE_IR_TILEINTERFACES_TD

include "mlir/IR/Interfaces.td"

def Tile_AccessOpInterface : OpInterface<"AccessOpInterface"> {
  let cppNamespace = "::mlir::tile";
  let description = "A masked, bounds-checked access to a memref or pointer.";
  let methods = [
    InterfaceMethod<"The memref or pointer.", "::mlir::Value", "getBase">,
    InterfaceMethod<"Scalar origins or tiles.", "::mlir::OperandRange", "getIndices">,
    InterfaceMethod<"The mask, or null.", "::mlir::Value", "getMask">,
    InterfaceMethod<"The mask, to change.", "::mlir::MutableOperandRange", "getMaskMutable">,
    InterfaceMethod<"The promised alignment.", "std::optional<uint64_t>", "getAlign">,
    InterfaceMethod<"Whether bounds are promised.", "bool", "getInBounds">,
    InterfaceMethod<"The scalar, vector or tile type accessed.", "::mlir::Type",
        "getAccessType", (ins), "return $_op.getValue().getType();">,
    InterfaceMethod<"The operands before the base, which have that type.",
        "::mlir::OperandRange", "getValueOperands", (ins), [{
      return $_op->getOperands().take_front($_op.getBaseMutable().getOperandNumber());
    }]>,
  ];
}

def Tile_AtomicOpInterface
    : OpInterface<"AtomicOpInterface", [Tile_AccessOpInterface]> {
  let cppNamespace = "::mlir::tile";
  let description = "An access with a memory order and a scope.";
  let methods = [
    InterfaceMethod<"The memory order.", "::mlir::tile::Order", "getMemoryOrder",
        (ins), "return $_op.getOrderAttr().getValue();">,
    InterfaceMethod<"The scope.", "::mlir::tile::Scope", "getScope">,
    InterfaceMethod<"Whether ordinary device memory is promised.", "bool",
        "getCoarseGrained">,
  ];
}

def Tile_LayoutOpInterface : OpInterface<"LayoutOpInterface"> {
  let cppNamespace = "::mlir::tile";
  let description = [{
    An op whose tiles do not all have one layout. It works in the layout of its
    *primary* tile, and says how each other tile's layout follows from that one, and
    the reverse. A `position` counts the operands, and then the results. All tiles
    of an op without this interface have one layout.
  }];
  let methods = [
    InterfaceMethod<"The type of the primary tile.", "::mlir::Type", "getPrimaryType",
        (ins), "", "return $_op->getResult(0).getType();">,
    InterfaceMethod<"Whether a tile has the primary tile's layout.", "bool", "isPrimary",
        (ins "unsigned":$position), "", [{
      return llvm::cast<ShapedType>(getValueAt($_op, position).getType()).getRank() ==
             llvm::cast<ShapedType>($_op.getPrimaryType()).getRank();
    }]>,
    InterfaceMethod<[{
      Whether the other tiles may have any layout, at the cost of moving elements.
      If not, they need the layouts that `deriveLayout` gives.
    }], "bool", "acceptsAnyLayouts", (ins), "", "return false;">,
    InterfaceMethod<"The layout of another tile for which the op costs least, if it has one.",
        "std::optional<::mlir::tile::Layout>", "deriveLayout",
        (ins "unsigned":$position, "const ::mlir::tile::Layout &":$primary)>,
    InterfaceMethod<"The primary layouts that suit another tile's, in a block of `threads`.",
        "::llvm::SmallVector<::mlir::tile::Layout, 0>", "derivePrimaryLayouts",
        (ins "unsigned":$position, "const ::mlir::tile::Layout &":$layout, "int64_t":$threads)>,
  ];
}

#endif // TILE_IR_TILEINTERFACES_TD
