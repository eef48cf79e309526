add_library(TileStandInDriver MODULE Inputs/driver.c)
set_target_properties(TileStandInDriver PROPERTIES
  OUTPUT_NAME cuda SUFFIX .so.1 LIBRARY_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR}/driver)

if(TARGET TilePython)
  add_dependencies(check-tile TilePython TileStandInDriver)
endif()
