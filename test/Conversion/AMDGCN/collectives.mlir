// Every instruction that crosses threads is listed. Values come as arguments, so that they vary by lane.

// DEFINE: %{check} = FileCheck %s --implicit-check-not='{{_dpp|permlane|readlane|ds_(bpermute|swizzle)|s_barrier}}'
// RUN: tile-compile %s --target=gfx942 | %{check} --check-prefixes=CHECK,CDNA,GFX942
// RUN: tile-compile %s --target=gfx950 | %{check} --check-prefixes=CHECK,CDNA,GFX950
// RUN: tile-compile %s --target=gfx1100 | %{check} --check-prefixes=CHECK,RDNA

#block = array<i32: 256, 1, 1>

gpu.module @m {
  // CHECK-LABEL: {{^}}sum:
  func.func @sum(%v: f32) -> f32 attributes {gpu.known_block_size = #block} {
    // CHECK: v_add_f32_dpp {{.*}} quad_perm:[1,0,3,2]
    // CHECK: v_add_f32_dpp {{.*}} quad_perm:[2,3,0,1]
    // CDNA: v_add_f32_dpp {{.*}} row_half_mirror
    // CDNA: v_add_f32_dpp {{.*}} row_ror:8
    // CDNA: v_add_f32_dpp {{.*}} row_bcast:15
    // CDNA: v_add_f32_dpp {{.*}} row_bcast:31
    // CDNA: v_readlane_b32 {{.*}}, 63
    // RDNA: v_add_f32_dpp {{.*}} row_xmask:4
    // RDNA: v_add_f32_dpp {{.*}} row_xmask:8
    // RDNA: v_permlanex16
    // RDNA: v_readlane_b32
    %r = tile.group_reduce add %v over(warp) : f32
    return %r : f32
  }

  // Integers that rank as the floats do combine in one instruction, under either policy.
  // CHECK-LABEL: {{^}}maximum_of_keys:
  func.func @maximum_of_keys(%v: f32) -> f32 attributes {gpu.known_block_size = #block} {
    // CHECK-COUNT-2: v_max_i32_dpp
    %r = tile.group_reduce max %v over(warp) size(4) nan(propagate) : f32
    return %r : f32
  }

  // CHECK-LABEL: {{^}}pairs_combine_packed:
  func.func @pairs_combine_packed(%v: vector<2xf16>) -> vector<2xf16> attributes {gpu.known_block_size = #block} {
    // CHECK: v_mov_b32_dpp
    // CHECK: v_pk_min_i16
    %r = tile.group_reduce min %v over(warp) size(2) nan(ignore) : vector<2xf16>
    return %r : vector<2xf16>
  }

  // CHECK-LABEL: {{^}}scan:
  func.func @scan(%v: i32) -> i32 attributes {gpu.known_block_size = #block} {
    // CHECK: v_add{{(_nc)?}}_u32_dpp {{.*}} row_shr:1
    // CHECK: v_add{{(_nc)?}}_u32_dpp {{.*}} row_shr:2
    // CHECK: v_add{{(_nc)?}}_u32_dpp {{.*}} row_shr:4
    // CHECK: v_add{{(_nc)?}}_u32_dpp {{.*}} row_shr:8
    // CDNA: v_add_u32_dpp {{.*}} row_bcast:15 row_mask:0xa
    // CDNA: v_add_u32_dpp {{.*}} row_bcast:31 row_mask:0xc
    // RDNA: v_permlanex16
    // RDNA: v_add_nc_u32_dpp {{.*}} row_mask:0xa
    %r = tile.group_scan add %v over(warp) : i32
    return %r : i32
  }

  // CHECK-LABEL: {{^}}across_rows:
  func.func @across_rows(%v: i32) -> i32 attributes {gpu.known_block_size = #block} {
    %by = arith.constant 16 : i32
    // GFX942: ds_swizzle_b32 {{.*}} offset:swizzle(SWAP,16)
    // GFX950: v_permlane16_swap
    // RDNA: v_permlanex16
    %r = tile.shuffle xor %v, %by : i32
    return %r : i32
  }

  // CHECK-LABEL: {{^}}within_a_row:
  func.func @within_a_row(%v: i32) -> i32 attributes {gpu.known_block_size = #block} {
    %by = arith.constant 3 : i32
    // CHECK: v_mov_b32_dpp {{.*}} row_shl:3
    %r = tile.shuffle down %v, %by width(16) : i32
    return %r : i32
  }

  // CHECK-LABEL: {{^}}from_one_lane:
  func.func @from_one_lane(%v: i32) -> i32 attributes {gpu.known_block_size = #block} {
    %by = arith.constant 5 : i32
    // CHECK: v_readlane_b32 {{.*}}, 5
    %r = tile.shuffle idx %v, %by : i32
    return %r : i32
  }

  // CHECK-LABEL: {{^}}from_any_lane:
  func.func @from_any_lane(%v: i32) -> i32 attributes {gpu.known_block_size = #block} {
    // CHECK: ds_bpermute_b32
    %r = tile.shuffle idx %v, %v : i32
    return %r : i32
  }
}
