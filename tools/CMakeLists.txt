add_subdirectory(tile-compile)
add_subdirectory(tile-opt)
add_subdirectory(tile-run)
