add_subdirectory(IR)
add_subdirectory(Target)
add_subdirectory(Transforms)
add_subdirectory(Conversion)
add_subdirectory(Compiler)
# A plugin shares its MLIR with the tool that loads it.
if(MLIR_LINK_MLIR_DYLIB)
  add_subdirectory(Plugin)
endif()

if(NOT TILE_ENABLE_RUNTIME)
  return()
endif()
add_subdirectory(Runtime)
