//===- Report.h - Explaining a data race ------------------------*- C++ -*-===//

#ifndef TILE_LIB_RUNTIME_CPU_RACES_REPORT_H
#define TILE_LIB_RUNTIME_CPU_RACES_REPORT_H

#include "RaceChecker.h"

namespace mlir::tile::cpu {

/// Names the memory, both accesses and what would order them. `later` is the
/// access that `thread` is making.
Fault describeRace(const RaceChecker &checker, const Thread &thread,
                   Space space, const Shadow::Race &race, const Record &later);

} // namespace mlir::tile::cpu

#endif // TILE_LIB_RUNTIME_CPU_RACES_REPORT_H
