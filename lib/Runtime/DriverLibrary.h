//===- DriverLibrary.h - A vendor's library, loaded at run time -*- C++ -*-===//

#ifndef TILE_LIB_RUNTIME_DRIVERLIBRARY_H
#define TILE_LIB_RUNTIME_DRIVERLIBRARY_H

#include "tile/Runtime/Device.h"

#include <dlfcn.h>

namespace mlir::tile {

/// The base of a struct of function pointers, each initialised by `find`. The
/// library stays loaded, since drivers leave threads running. Its symbols stay
/// local, unlike `llvm::sys::DynamicLibrary`'s: HIP brings an LLVM of its own.
class DriverLibrary {
public:
  /// Opens the first of `names` that exists.
  explicit DriverLibrary(ArrayRef<std::string> names) : name(names.front()) {
    for (const std::string &candidate : names)
      if (!handle)
        handle = dlopen(candidate.c_str(), RTLD_LAZY | RTLD_LOCAL);
  }

  /// Says whether the library and all its functions were found.
  llvm::Error status() const {
    if (!handle)
      return llvm::make_error<NoGPUError>(name + Twine(" cannot be loaded"));
    if (missing)
      return llvm::make_error<NoGPUError>(name + Twine(" lacks ") + missing);
    return llvm::Error::success();
  }

protected:
  struct Symbol {
    void *address;
    template <typename Function>
    operator Function *() const {
      return reinterpret_cast<Function *>(address);
    }
  };

  /// Null if the library is too old to have it.
  Symbol findOptional(const char *symbol) const {
    return {handle ? dlsym(handle, symbol) : nullptr};
  }

  Symbol find(const char *symbol) {
    Symbol found = findOptional(symbol);
    if (!found.address)
      missing = symbol;
    return found;
  }

private:
  std::string name;
  void *handle = nullptr;
  const char *missing = nullptr;
};

} // namespace mlir::tile

#endif // TILE_LIB_RUNTIME_DRIVERLIBRARY_H
