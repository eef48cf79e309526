set(Boost_USE_STATIC_LIBS ON)
find_package(Boost CONFIG COMPONENTS context)
if(NOT Boost_FOUND)
  message(FATAL_ERROR "tile's CPU device needs Boost.Context (Debian: libboost-context-dev)")
endif()

add_tile_library(TileRuntime
  SOURCES
  ArgumentPromises.cpp
  ArgumentUses.cpp
  Arguments.cpp
  CUDADevice.cpp
  Device.cpp
  DriverDevice.cpp
  HIPDevice.cpp
  HostArguments.cpp
  HostArray.cpp
  HostRun.cpp
  Npy.cpp
  WorkspacePool.cpp
  CPU/AMDModels.cpp
  CPU/AtomicModels.cpp
  CPU/BufferModels.cpp
  CPU/CPUDevice.cpp
  CPU/Float8Models.cpp
  CPU/InlinePTXModels.cpp
  CPU/LibraryModels.cpp
  CPU/Machine.cpp
  CPU/MailboxModels.cpp
  CPU/MathModels.cpp
  CPU/MatrixModels.cpp
  CPU/Memory.cpp
  CPU/NVIDIAModels.cpp
  CPU/Number.cpp
  CPU/Ordering.cpp
  CPU/PartOfWord.cpp
  CPU/PTXStatement.cpp
  CPU/Races/Clock.cpp
  CPU/Races/HappensBefore.cpp
  CPU/Races/RaceChecker.cpp
  CPU/Races/Report.cpp
  CPU/Races/Shadow.cpp
  CPU/Simplify.cpp
  CPU/Synchronization.cpp
  CPU/TranslateAccesses.cpp
  CPU/TranslateArithmetic.cpp
  CPU/TranslateCalls.cpp
  CPU/TranslateControl.cpp
  CPU/TranslateMemory.cpp
  CPU/TranslatePoison.cpp
  CPU/TranslateValues.cpp
  CPU/WarpgroupModels.cpp

  LINK_LIBS TileAnalysis TileCompiler Boost::context ${CMAKE_DL_LIBS}
  LLVM_COMPONENTS Analysis Core OrcJIT ScalarOpts TargetParser TransformUtils native)
