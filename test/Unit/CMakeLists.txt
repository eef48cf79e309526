find_package(GTest CONFIG)
if(NOT GTest_FOUND)
  message(STATUS "GoogleTest is missing, so the unit tests are skipped")
  return()
endif()

add_executable(tile-unit-tests FootprintTest.cpp LayoutTest.cpp MovementTest.cpp)
tile_configure_target(tile-unit-tests LINK_LIBS TileAnalysis TileIR GTest::gtest_main)
add_dependencies(check-tile tile-unit-tests)
