# Installs a package that can be moved: headers, .td files, libraries, tools and TileConfig.cmake.

include(CMakePackageConfigHelpers)

get_property(libraries GLOBAL PROPERTY TILE_LIBRARIES)
get_property(shared GLOBAL PROPERTY TILE_SHARED_LIBRARIES)
get_property(tools GLOBAL PROPERTY TILE_TOOLS)
set(folder lib/cmake/tile)

install(TARGETS TileHeaders ${libraries} ${shared} ${tools} EXPORT TileTargets
  RUNTIME DESTINATION bin COMPONENT Tile
  LIBRARY DESTINATION lib COMPONENT Tile
  ARCHIVE DESTINATION lib COMPONENT Tile)
install(DIRECTORY ${TILE_INCLUDE_DIRS} DESTINATION . COMPONENT Tile
  FILES_MATCHING PATTERN *.h PATTERN *.h.inc PATTERN *.td PATTERN CMakeFiles EXCLUDE)
install(EXPORT TileTargets DESTINATION ${folder} COMPONENT Tile)

configure_package_config_file(${CMAKE_CURRENT_LIST_DIR}/TileConfig.cmake.in package/TileConfig.cmake
  INSTALL_DESTINATION ${folder} NO_SET_AND_CHECK_MACRO NO_CHECK_REQUIRED_COMPONENTS_MACRO)
write_basic_package_version_file(package/TileConfigVersion.cmake COMPATIBILITY SameMinorVersion)
install(DIRECTORY ${PROJECT_BINARY_DIR}/package/ DESTINATION ${folder} COMPONENT Tile)
