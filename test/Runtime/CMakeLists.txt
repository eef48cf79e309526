add_library(TileStandInHIP MODULE Inputs/hip.c)
set_target_properties(TileStandInHIP PROPERTIES
  OUTPUT_NAME amdhip64 LIBRARY_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR}/hip)
add_dependencies(check-tile TileStandInDriver TileStandInHIP)

add_executable(tile-race-oracle-test Inputs/race_oracle.cpp)
tile_configure_target(tile-race-oracle-test LINK_LIBS TileRuntime)
target_include_directories(tile-race-oracle-test PRIVATE ${PROJECT_SOURCE_DIR}/lib/Runtime)
add_dependencies(check-tile tile-race-oracle-test)
