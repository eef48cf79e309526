// What the verifier refuses of the promises on a kernel's arguments.

// RUN: tile-opt %s --split-input-file --verify-diagnostics

// expected-error@+1 {{'tile.aligned' of argument 0 is not one of tile.align, tile.distinct}}
func.func private @misspelt(%m: memref<?xf32> {tile.aligned = 16}) attributes {gpu.kernel}

// -----

// expected-error@+1 {{is allowed only on a kernel}}
func.func private @no_launcher_checks_it(%m: memref<?xf32> {tile.align = 16})

// -----

// expected-error@+1 {{belongs on a kernel's argument}}
func.func private @on_the_kernel(%m: memref<?xf32>) attributes {gpu.kernel, tile.distinct}

// -----

// expected-error@+1 {{must be a power of two of bytes}}
func.func private @odd_alignment(%m: memref<?xf32> {tile.align = 12}) attributes {gpu.kernel}

// -----

// expected-error@+1 {{is allowed only on a strided memref}}
func.func private @pointer(%p: !llvm.ptr {tile.align = 16}) attributes {gpu.kernel}

// -----

// expected-error@+1 {{takes no value}}
func.func private @valued(%m: memref<?xf32> {tile.distinct = false}) attributes {gpu.kernel}

// -----

// expected-error@+1 {{must list one #tile.range for each of the 2 dimensions}}
func.func private @too_few(%m: memref<?x?xf32> {tile.sizes = [#tile.range<1 to 8>]}) attributes {gpu.kernel}

// -----

// expected-error@+1 {{excludes the 1 of its type}}
func.func private @against_the_type(%m: memref<?xf32> {tile.strides = [#tile.range<2 to 8>]}) attributes {gpu.kernel}

// -----

// expected-error@+1 {{must be a #tile.range, on an integer or an index}}
func.func private @range_of_a_float(%x: f32 {tile.range = #tile.range<0 to 1>}) attributes {gpu.kernel}

// -----

// expected-error@+1 {{the range is empty}}
func.func private @no_multiple(%n: index {tile.range = #tile.range<1 to 15 multiple 16>}) attributes {gpu.kernel}

// -----

// expected-error@+1 {{multiple must be positive}}
func.func private @zero_multiple(%n: index {tile.range = #tile.range<0 to 15 multiple 0>}) attributes {gpu.kernel}
