// Each way of tiling gives what the untiled program gives, which runs on the host.

// REQUIRES: runner
// DEFINE: %{tile} = tile-opt %s --transform-preload-library=transform-library-paths=%S/Inputs/tiling.mlir --transform-interpreter
// DEFINE: %{rest} = --tile-bufferize --convert-linalg-to-loops --tile-program-to-llvm="chip=sm_90 format=source" | %{run_host} | grep -v base@
// RUN: tile-opt %s %{rest} > %t
// RUN: FileCheck %s < %t
// RUN: %{tile} %{rest} | diff - %t
// RUN: %{tile} --canonicalize --cse %{rest} | diff - %t
// RUN: %{tile} --tile-bufferize --convert-linalg-to-loops --tile-program-to-llvm=chip=sm_90 | FileCheck %s --check-prefix=KERNELS
// KERNELS-COUNT-4: gpu.binary

!Matrix = tensor<?x?xf32>

func.func @chain(%x: !Matrix, %y: !Matrix, %out: tensor<?xf32>) -> tensor<?xf32> {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %rows = tensor.dim %x, %c0 : !Matrix
  %width = tensor.dim %y, %c1 : !Matrix
  %one = arith.constant 1.0 : f32
  %empty = tensor.empty(%rows, %width) : !Matrix
  %ones = linalg.fill ins(%one : f32) outs(%empty : !Matrix) -> !Matrix
  %product = linalg.matmul ins(%x, %y : !Matrix, !Matrix) outs(%ones : !Matrix) -> !Matrix
  %square = linalg.square ins(%product : !Matrix) outs(%empty : !Matrix) -> !Matrix
  %less = linalg.sub ins(%product, %square : !Matrix, !Matrix) outs(%empty : !Matrix) -> !Matrix
  %peak = linalg.reduce { arith.maximumf } ins(%less : !Matrix) outs(%out : tensor<?xf32>) dimensions = [1]
  return %peak : tensor<?xf32>
}

func.func @numbers(%rows: index, %width: index) -> !Matrix {
  %numbers = tensor.generate %rows, %width {
  ^bb0(%i: index, %j: index):
    %index = affine.apply affine_map<(i, j) -> ((3 * i + j) mod 7 + 1)>(%i, %j)
    %integer = arith.index_cast %index : index to i32
    %number = arith.sitofp %integer : i32 to f32
    tensor.yield %number : f32
  } : !Matrix
  return %numbers : !Matrix
}

func.func @main() {
  %rows = arith.constant 11 : index
  %depth = arith.constant 21 : index
  %width = arith.constant 19 : index
  %lowest = arith.constant -1.0e9 : f32
  %x = call @numbers(%rows, %depth) : (index, index) -> !Matrix
  %y = call @numbers(%depth, %width) : (index, index) -> !Matrix
  %out = tensor.splat %lowest[%rows] : tensor<?xf32>
  %peak = call @chain(%x, %y, %out) : (!Matrix, !Matrix, tensor<?xf32>) -> tensor<?xf32>
  %any = tensor.cast %peak : tensor<?xf32> to tensor<*xf32>
  // CHECK: [-{{[1-9][0-9]+}},
  call @printMemrefF32(%any) : (tensor<*xf32>) -> ()
  return
}

func.func private @printMemrefF32(tensor<*xf32> {bufferization.access = "read"}) attributes {llvm.emit_c_interface}
