add_library(TileStandInHIP MODULE Inputs/hip.c)
set_target_properties(TileStandInHIP PROPERTIES
  OUTPUT_NAME amdhip64 LIBRARY_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR}/hip)
add_dependencies(check-tile TileStandInDriver TileStandInHIP)
