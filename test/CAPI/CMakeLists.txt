find_package(Threads REQUIRED)

foreach(name dialect compile cpu float8 threads)
  add_executable(tile-capi-${name}-test ${name}.c)
  target_link_libraries(tile-capi-${name}-test PRIVATE TileC Threads::Threads)
  target_compile_options(tile-capi-${name}-test PRIVATE -Wall -Wextra $<$<BOOL:${TILE_ENABLE_WERROR}>:-Werror>)
  set_target_properties(tile-capi-${name}-test PROPERTIES C_STANDARD 11)
  add_dependencies(check-tile tile-capi-${name}-test)
endforeach()
