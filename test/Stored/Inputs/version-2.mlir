// What version 2 of the dialect adds to every-op.mlir.

func.func @shapes(%t: tensor<8x128xf16>, %at: tensor<8x4xi32>, %i: index, %mask: tensor<8x128xi1>) {
  %groups = tile.reshape %t : tensor<8x128xf16> -> tensor<8x4x32xf16>
  %turned = tile.transpose %groups [2, 0, 1] : tensor<8x4x32xf16> -> tensor<32x8x4xf16>
  %part = tile.slice %t[%i, %i] steps [-1, 2] : tensor<8x128xf16> -> tensor<4x64xf16>
  %whole = tile.insert %part into %t[%i, %i] steps [2, 1] : tensor<4x64xf16> into tensor<8x128xf16>
  %picked = tile.gather %t[%at] axis(1) : tensor<8x128xf16>, tensor<8x4xi32>
  %best, %places = tile.top_k min %t if %mask axis(1) nan(ignore) : tensor<8x128xf16> -> tensor<8x8xf16>, tensor<8x8xi32>
  return
}
