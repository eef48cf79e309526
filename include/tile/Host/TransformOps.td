//===- TransformOps.td - tile in the transform dialect -----*- tablegen -*-===//

#ifndef TILE_HOST_TRANSFORMOPS_TD
#define TILE_HOST_TRANSFORMOPS_TD

include "mlir/Dialect/Transform/IR/TransformDialect.td"
include "mlir/Dialect/Transform/Interfaces/TransformInterfaces.td"
include "mlir/Interfaces/SideEffectInterfaces.td"

class Tile_RewriteOp<string mnemonic>
    : Op<Transform_Dialect, mnemonic, [FunctionalStyleTransformOpTrait,
         MemoryEffectsOpInterface, DeclareOpInterfaceMethods<TransformOpInterface>]> {
  let results = (outs TransformHandleTypeInterface:$result);
}

def TileForallToLaunchOp : Tile_RewriteOp<"tile.forall_to_launch"> {
  let summary = "Turns loops over blocks into launches";
  let description = [{
    ```mlir
    %launch = transform.tile.forall_to_launch %loop threads = [128] : (!transform.any_op) -> !transform.any_op
    ```

    Does what `tile-forall-to-launch` does, consumes the handle, and gives the
    launches. A target that lies in another joins that one's launch. It fails
    silenceably on an op that is no `scf.forall` over blocks.
  }];
  let arguments = (ins TransformHandleTypeInterface:$target,
                       DefaultValuedOptionalAttr<DenseI64ArrayAttr, "{}">:$threads);
  let assemblyFormat = [{
    $target (`threads` `=` $threads^)? attr-dict `:` functional-type($target, $result)
  }];
}

def TileConvertToTilesOp : Tile_RewriteOp<"tile.convert_to_tiles"> {
  let summary = "Turns the ops on tensors in kernels into tile ops";
  let description = [{
    ```mlir
    %kernel = transform.tile.convert_to_tiles %launch max_extent = 4096 : (!transform.any_op) -> !transform.any_op
    ```

    Does what `convert-tensor-to-tile` does inside each target, which may be a
    `gpu.launch`. It consumes the handle, and gives the same ops.
  }];
  let arguments = (ins TransformHandleTypeInterface:$target,
                       OptionalAttr<ConfinedAttr<I64Attr, [IntPositive]>>:$max_extent);
  let assemblyFormat = [{
    $target (`max_extent` `=` $max_extent^)? attr-dict `:` functional-type($target, $result)
  }];
}

class Tile_PatternsOp<string mnemonic, Trait interface>
    : Op<Transform_Dialect, mnemonic, [interface]> {
  let arguments = (ins StrAttr:$chip);
  let assemblyFormat = "`chip` `=` $chip attr-dict";
  let hasVerifier = 1;
}

def TileApplyLegalizePatternsOp : Tile_PatternsOp<"apply_patterns.tile.legalize",
    DeclareOpInterfaceMethods<PatternDescriptorOpInterface>> {
  let summary = "The patterns that leave only the tile ops that a chip has";
  let description = [{
    Collects `populateTileLegalizePatterns`. Follow them with
    `tile-allocate-scratch`.
  }];
}

def TileApplyToLLVMPatternsOp : Tile_PatternsOp<"apply_conversion_patterns.tile.tile_to_llvm",
    DeclareOpInterfaceMethods<ConversionPatternDescriptorOpInterface, ["verifyTypeConverter"]>> {
  let summary = "The patterns that select a chip's instructions";
  let description = [{
    Collects `populateTileToNVVMPatterns` or `populateTileToROCDLPatterns`, as the
    chip needs. They take an `LLVMTypeConverter`.
  }];
}

#endif // TILE_HOST_TRANSFORMOPS_TD
