//===- Support.h - What the C API's headers share -----------------*- C -*-===//

#ifndef TILE_C_SUPPORT_H
#define TILE_C_SUPPORT_H

/// C lets a caller pass any integer as an enum. C++ can only read one that is
/// out of range, to refuse it, if the enum's type is fixed.
#ifdef __cplusplus
#define MLIR_TILE_ENUM_BASE : unsigned
#else
#define MLIR_TILE_ENUM_BASE
#endif

#endif // TILE_C_SUPPORT_H
