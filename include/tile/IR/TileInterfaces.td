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

#endif // TILE_IR_TILEINTERFACES_TD
