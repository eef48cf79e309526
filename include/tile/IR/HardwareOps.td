//===- HardwareOps.td - Ops that map to one instruction ----*- tablegen -*-===//

#ifndef TILE_IR_HARDWAREOPS_TD
#define TILE_IR_HARDWAREOPS_TD

include "tile/IR/TileBase.td"

def Tile_HwAddressOp : Tile_Op<"hw.address", [Pure]> {
  let summary = "The address of a memref's element";
  let description = [{
    The indices may lie outside the memref. The pointer's address space is the
    one proved: 1 for global, 3 for workgroup, 0 if unknown.
  }];
  let arguments = (ins AnyMemRef:$base, Variadic<Index>:$indices);
  let results = (outs Tile_Pointer:$result);
  let assemblyFormat = "$base `[` $indices `]` attr-dict `:` type($base) `->` type($result)";
  let hasVerifier = 1;
}

class Tile_HwAtomicOp<string mnemonic, dag values, string valueSyntax,
                      list<Trait> traits = [], dag extras = (ins)>
    : Tile_SharedOp<"hw." # mnemonic, traits> {
  let description = "The address is aligned to the whole value, and the chip has the instruction.";
  let arguments = !con(values,
      (ins Tile_Pointer:$address, Tile_OrderAttr:$order, Tile_ScopeAttr:$scope), extras);
  let assemblyFormat = valueSyntax #
      "$address $order $scope attr-dict `:` type($value) `,` type($address)";
}

def Tile_HwRMWOp : Tile_HwAtomicOp<"rmw", (ins Tile_KindAttr:$kind, AnyType:$value),
    "$kind $value `,` ", [AllTypesMatch<["value", "result"]>],
    (ins UnitAttr:$coarse_grained, UnitAttr:$update_only)> {
  let summary = "The chip's read-modify-write, with its own ways with NaN and subnormals";
  let results = (outs AnyType:$result);
}

def Tile_HwCASOp : Tile_HwAtomicOp<"cas",
    (ins AnySignlessInteger:$expected, AnySignlessInteger:$value),
    "$expected `,` $value `,` ", [AllTypesMatch<["value", "expected", "result"]>]> {
  let summary = "The chip's compare-and-swap";
  let results = (outs AnySignlessInteger:$result);
}

def Tile_HwLoadOp : Tile_HwAtomicOp<"load", (ins), ""> {
  let summary = "The chip's atomic load";
  let results = (outs SignlessIntegerLike:$value);
}

def Tile_HwStoreOp
    : Tile_HwAtomicOp<"store", (ins SignlessIntegerLike:$value), "$value `,` "> {
  let summary = "The chip's atomic store";
}

def Tile_HwNontemporalLoadOp : Tile_Op<"hw.nontemporal_load"> {
  let summary = "A plain load that does not stay in the nearest cache";
  let description = "The address is aligned to the whole value.";
  let arguments = (ins Arg<Tile_Pointer, "", [MemRead]>:$address);
  let results = (outs AnyTypeOf<[I8, I16, I32,
      FixedVectorOfLengthAndType<[2, 4], [I32]>]>:$value);
  let assemblyFormat = "$address attr-dict `:` type($value) `,` type($address)";
}

def Tile_HwNontemporalStoreOp : Tile_Op<"hw.nontemporal_store"> {
  let summary = "A plain store whose line the caches evict first";
  let description = "The address is aligned to the whole value.";
  let arguments = (ins AnyTypeOf<[I8, I16, I32, FixedVectorOfLengthAndType<[2, 4], [I32]>]>:$value,
                       Arg<Tile_Pointer, "", [MemWrite]>:$address);
  let assemblyFormat = "$value `,` $address attr-dict `:` type($value) `,` type($address)";
}

def Tile_HwShuffleOp : Tile_SharedOp<"hw.shuffle"> {
  let summary = "Moves 32 bits between lanes";
  let description = [{
    `up` and `down` take an offset below `width`, and keep the lane's own value
    outside the segment. `xor` takes an offset below `width`, and `idx` a place
    in the segment. Reading a lane that does not take part gives junk.
    `uniform` says that all active lanes pass the same offset.
  }];
  let arguments = (ins Tile_ShuffleKindAttr:$kind, I32:$value, I32:$offset,
                       I32Attr:$width, Optional<I64>:$lanes, UnitAttr:$uniform);
  let results = (outs I32:$result);
  let assemblyFormat = [{
    $kind $value `,` $offset `width` `(` $width `)` (`mask` `(` $lanes^ `)`)?
    (`uniform` $uniform^)? attr-dict
  }];
}

def Tile_HwCarryOp : Tile_SharedOp<"hw.carry"> {
  let summary = "Passes a half segment's last value to the next half";
  let description = [{
    The upper half of each segment of `width` lanes, 32 or 64, reads the last
    lane of the lower half. The lower half gets junk.
  }];
  let arguments = (ins I32:$value, I32Attr:$width);
  let results = (outs I32:$result);
  let assemblyFormat = "$value `width` `(` $width `)` attr-dict";
}

def Tile_HwEarlierOp : Tile_SharedOp<"hw.earlier"> {
  let summary = "What a lane takes in at one step of a scan by rows";
  let description = [{
    At `step` 1, 2, 4 or 8, a lane reads the lane that many before it in its row of
    16. At 16 or 32, it reads as `tile.hw.carry` of twice that width does. A lane
    that has none to read gets `neutral`.
  }];
  let arguments = (ins I32:$value, I32:$neutral, I32Attr:$step);
  let results = (outs I32:$result);
  let assemblyFormat = "$value `,` $neutral `step` `(` $step `)` attr-dict";
}

def Tile_HwReduxOp : Tile_SharedOp<"hw.redux", [AllTypesMatch<["value", "result"]>]> {
  let summary = "Reduces across a warp in one instruction";
  let description = "Floats have a NaN policy, and rank -0 below +0.";
  let arguments = (ins Tile_KindAttr:$kind, AnyTypeOf<[I32, F32]>:$value,
                       OptionalAttr<Tile_NanPolicyAttr>:$nan, Optional<I64>:$lanes);
  let results = (outs AnyTypeOf<[I32, F32]>:$result);
  let assemblyFormat = [{
    $kind $value oilist(`nan` `` custom<Keyword>($nan) | `mask` `(` $lanes `)`) attr-dict `:` type($value)
  }];
}

def Tile_HwFloatToIntOp : Tile_Op<"hw.float_to_int", [Pure]> {
  let summary = "Converts a float to the nearest integer that fits, towards zero";
  let description = "A NaN gives 0.";
  let arguments = (ins AnyTypeOf<[F32, F64]>:$value, UnitAttr:$is_unsigned);
  let results = (outs AnySignlessInteger:$result);
  let assemblyFormat = "(`unsigned` $is_unsigned^)? $value attr-dict `:` type($value) `to` type($result)";
}

def Tile_HwAllocOp : Tile_Op<"hw.alloc"> {
  let summary = "A buffer in workgroup memory";
  let description = [{
    ```mlir
    %table = tile.hw.alloc align(16) : memref<256xi32, #gpu.address_space<workgroup>>
    ```

    All threads of a block get the same buffer, whose contents are undefined.
    `tile-allocate-scratch` gives it an address, which it may share with buffers
    that are in use at other times.

    Running the op again ends the previous buffer's life, and a barrier must
    separate the accesses to the two. Ops with the same `id` and type count as
    one op, so that inlining a function does not multiply its buffers.
  }];
  let arguments = (ins I64Attr:$alignment, OptionalAttr<AnyAttr>:$id);
  let results = (outs Res<AnyStaticShapeMemRef, "", [MemAlloc]>:$result);
  let assemblyFormat = [{
    `align` `(` $alignment `)` (`id` `(` $id^ `)`)? attr-dict `:` type($result)
  }];
  let hasVerifier = 1;
}

def Tile_HwScratchOp : Tile_SharedOp<"hw.scratch"> {
  let summary = "Workgroup memory for one exchange";
  let description = [{
    The whole block reaches this op, writes the memory, passes a barrier, and
    reads it before the next `tile.hw.scratch`. The address is a multiple of 16.
    All of a function's exchanges become parts of one `tile.hw.alloc`.
  }];
  let arguments = (ins ConfinedAttr<I64Attr, [IntPositive]>:$bytes);
  let results = (outs Tile_Pointer:$result);
  let assemblyFormat = "$bytes attr-dict `:` type($result)";
}

def Tile_HwBarrierOp : Tile_SharedOp<"hw.barrier"> {
  let summary = "A block barrier that orders workgroup memory only";
  let description = "On AMD it does not wait for outstanding global accesses.";
  let assemblyFormat = "attr-dict";
}

def Tile_HwScheduleBarrierOp : Tile_SharedOp<"hw.schedule_barrier"> {
  let summary = "A point that NVIDIA's assembler moves no instruction across";
  let description = "It waits for nothing, and changes only speed.";
  let assemblyFormat = "attr-dict";
}

def Tile_HwClusterScratchOp : Tile_SharedOp<"hw.cluster_scratch"> {
  let summary = "Workgroup memory for one exchange between blocks";
  let description = [{
    As `tile.hw.scratch`, but the whole cluster reaches it, its barrier is a
    `tile.sync_cluster`, and peers may access it.
  }];
  let arguments = (ins ConfinedAttr<I64Attr, [IntPositive]>:$bytes);
  let results = (outs Tile_Pointer:$result);
  let assemblyFormat = "$bytes attr-dict `:` type($result)";
}

def Tile_HwClusterArriveOp : Tile_SharedOp<"hw.cluster_arrive"> {
  let summary = "Signals the cluster's barrier, and orders no memory";
  let description = "A `tile.hw.cluster_wait` follows before any other cluster barrier.";
  let assemblyFormat = "attr-dict";
}

def Tile_HwClusterWaitOp : Tile_SharedOp<"hw.cluster_wait"> {
  let summary = "Waits until all threads of the cluster have signalled its barrier";
  let assemblyFormat = "attr-dict";
}

def Tile_HwMailboxOpenOp : Tile_SharedOp<"hw.mailbox_open"> {
  let summary = "Prepares to receive a number of bytes from the cluster's blocks";
  let description = [{
    A mailbox is 8 aligned bytes of workgroup memory that count what arrives. It serves
    once. One thread opens it, before a cluster barrier that comes before every send.
  }];
  let arguments = (ins Tile_Pointer:$mailbox, ConfinedAttr<I32Attr, [IntPositive]>:$bytes);
  let assemblyFormat = "$mailbox `expect` $bytes attr-dict `:` type($mailbox)";
}

def Tile_HwMailboxSendOp : Tile_SharedOp<"hw.mailbox_send"> {
  let summary = "Stores a word in a block of the cluster, and counts it in that block's mailbox";
  let description = "The word goes `offset` bytes past the mailbox. No other memory is ordered.";
  let arguments = (ins Tile_Pointer:$mailbox, I32:$offset, I32:$rank, I32:$word);
  let assemblyFormat = "$word `,` $mailbox `[` $offset `]` `to` $rank attr-dict `:` type($mailbox)";
}

def Tile_HwMailboxPollOp : Tile_SharedOp<"hw.mailbox_poll"> {
  let summary = "Whether all that a mailbox expects has arrived, and may be read";
  let arguments = (ins Tile_Pointer:$mailbox);
  let results = (outs I1:$result);
  let assemblyFormat = "$mailbox attr-dict `:` type($mailbox)";
}

#endif // TILE_IR_HARDWAREOPS_TD
