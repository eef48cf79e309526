# The notices of what a wheel bundles. They come from the packages that it is built with, so they match its contents.

set(TILE_LLVM_NOTICES
  /usr/share/doc/llvm-${LLVM_VERSION_MAJOR}-dev/copyright /usr/share/common-licenses/Apache-2.0
  /usr/share/common-licenses/BSD
  CACHE STRING "The files with LLVM's and MLIR's notices and licences, for the wheel")

function(tile_copy_notices destination)
  set(text "")
  foreach(source IN LISTS ARGN)
    if(EXISTS ${source})
      file(READ ${source} part)
      string(APPEND text "${part}\n")
    elseif(SKBUILD)
      message(WARNING "${source} is missing, so the wheel lacks a notice that must go with it")
    endif()
  endforeach()
  file(WRITE ${destination} "${text}")
endfunction()

# Some code inside LLVM has terms of its own, in a comment of its header that starts with `start`.
function(tile_copy_comment destination header start)
  find_file(path ${header} PATHS ${LLVM_INCLUDE_DIRS} NO_DEFAULT_PATH NO_CACHE REQUIRED)
  file(READ ${path} text)
  string(FIND "${text}" "${start}" first)
  string(SUBSTRING "${text}" ${first} -1 text)
  string(FIND "${text}" "*/" length)
  string(SUBSTRING "${text}" 0 ${length} text)
  file(WRITE ${destination} "${text}\n")
endfunction()

function(tile_write_notices folder)
  tile_copy_notices(${folder}/LLVM.txt ${TILE_LLVM_NOTICES})
  tile_copy_comment(${folder}/xxHash.txt llvm/Support/xxhash.h "   xxHash - ")
  tile_copy_comment(${folder}/Unicode.txt llvm/Support/ConvertUTF.h " * Copyright ")
  file(GLOB licence ${nanobind_DIR}/../../nanobind-*.dist-info/licenses/LICENSE)
  tile_copy_notices(${folder}/nanobind.txt ${licence})
  file(WRITE ${folder}/README.txt [[
This package holds compiled code from these projects.

LLVM and MLIR    Apache 2.0 with LLVM exceptions; LLVM.txt also covers their regular expressions and MD5
xxHash           BSD 2-Clause, inside LLVM; xxHash.txt
ConvertUTF       Unicode's terms, inside LLVM; Unicode.txt
BLAKE3           CC0 1.0, inside LLVM
nanobind         BSD 3-Clause; nanobind.txt
Boost.Context    Boost Software License 1.0, which asks for no notice beside compiled code
]])
endfunction()
