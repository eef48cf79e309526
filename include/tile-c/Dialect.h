//===- Dialect.h - C API for the dialect and its attributes -------*- C -*-===//

#ifndef TILE_C_DIALECT_H
#define TILE_C_DIALECT_H

#include "mlir-c/IR.h"
#include "tile-c/Support.h"

#ifdef __cplusplus
extern "C" {
#endif

MLIR_DECLARE_CAPI_DIALECT_REGISTRATION(Tile, tile);

/// Registers `tile`, the dialects that kernels mix it with, and what compiling
/// them needs.
MLIR_CAPI_EXPORTED void
mlirTileRegisterKernelDialects(MlirDialectRegistry registry);

typedef enum MlirTileKind MLIR_TILE_ENUM_BASE {
  MlirTileKindAdd,
  MlirTileKindSub,
  MlirTileKindMul,
  MlirTileKindMin,
  MlirTileKindMax,
  MlirTileKindUMin,
  MlirTileKindUMax,
  MlirTileKindAnd,
  MlirTileKindOr,
  MlirTileKindXor,
  MlirTileKindXchg,
  MlirTileKindInc,
  MlirTileKindDec,
  MlirTileKindAbsSum,
  MlirTileKindAbsMax,
} MlirTileKind;

typedef enum MlirTileOrder MLIR_TILE_ENUM_BASE {
  MlirTileOrderRelaxed,
  MlirTileOrderAcquire,
  MlirTileOrderRelease,
  MlirTileOrderAcqRel,
  MlirTileOrderSeqCst,
} MlirTileOrder;

typedef enum MlirTileScope MLIR_TILE_ENUM_BASE {
  MlirTileScopeBlock,
  MlirTileScopeCluster,
  MlirTileScopeDevice,
  MlirTileScopeSystem,
} MlirTileScope;

typedef enum MlirTileNanPolicy MLIR_TILE_ENUM_BASE {
  MlirTileNanPolicyPropagate,
  MlirTileNanPolicyIgnore,
} MlirTileNanPolicy;

typedef enum MlirTileDenormal MLIR_TILE_ENUM_BASE {
  MlirTileDenormalFlush,
} MlirTileDenormal;

typedef enum MlirTileLevel MLIR_TILE_ENUM_BASE {
  MlirTileLevelWarp,
  MlirTileLevelBlock,
  MlirTileLevelCluster,
} MlirTileLevel;

typedef enum MlirTileVoteKind MLIR_TILE_ENUM_BASE {
  MlirTileVoteKindAny,
  MlirTileVoteKindAll,
  MlirTileVoteKindUniform,
} MlirTileVoteKind;

typedef enum MlirTileShuffleKind MLIR_TILE_ENUM_BASE {
  MlirTileShuffleKindXor,
  MlirTileShuffleKindUp,
  MlirTileShuffleKindDown,
  MlirTileShuffleKindIdx,
} MlirTileShuffleKind;

/// Each enum has an attribute. Its `Get` loads the dialect, and gives null for
/// a value that is not in the enum.
#define MLIR_TILE_DECLARE_ENUM_ATTR(Name)                                      \
  MLIR_CAPI_EXPORTED bool mlirAttributeIsATile##Name(MlirAttribute attribute); \
  MLIR_CAPI_EXPORTED MlirAttribute mlirTile##Name##AttrGet(                    \
      MlirContext context, MlirTile##Name value);                              \
  MLIR_CAPI_EXPORTED MlirTile##Name mlirTile##Name##AttrGetValue(              \
      MlirAttribute attribute)

MLIR_TILE_DECLARE_ENUM_ATTR(Kind);
MLIR_TILE_DECLARE_ENUM_ATTR(Order);
MLIR_TILE_DECLARE_ENUM_ATTR(Scope);
MLIR_TILE_DECLARE_ENUM_ATTR(NanPolicy);
MLIR_TILE_DECLARE_ENUM_ATTR(Denormal);
MLIR_TILE_DECLARE_ENUM_ATTR(Level);
MLIR_TILE_DECLARE_ENUM_ATTR(VoteKind);
MLIR_TILE_DECLARE_ENUM_ATTR(ShuffleKind);

#undef MLIR_TILE_DECLARE_ENUM_ATTR

/// One digit of a tile coordinate: `(source / stride) % extent`, where the
/// source is the thread's rank or the register's number.
typedef struct MlirTileDigit {
  unsigned axis;
  bool isThread;
  int64_t extent;
  int64_t stride;
} MlirTileDigit;

MLIR_CAPI_EXPORTED bool mlirAttributeIsATileLayout(MlirAttribute attribute);

/// The digits of each axis come least significant first. Null after an error
/// at `loc`.
MLIR_CAPI_EXPORTED MlirAttribute
mlirTileLayoutAttrGetChecked(MlirLocation loc, unsigned rank,
                             intptr_t numDigits, const MlirTileDigit *digits);

MLIR_CAPI_EXPORTED unsigned mlirTileLayoutAttrGetRank(MlirAttribute layout);
MLIR_CAPI_EXPORTED intptr_t
mlirTileLayoutAttrGetNumDigits(MlirAttribute layout);
MLIR_CAPI_EXPORTED MlirTileDigit
mlirTileLayoutAttrGetDigit(MlirAttribute layout, intptr_t position);
MLIR_CAPI_EXPORTED int64_t
mlirTileLayoutAttrGetNumRegisters(MlirAttribute layout);

#ifdef __cplusplus
}
#endif

#endif // TILE_C_DIALECT_H
