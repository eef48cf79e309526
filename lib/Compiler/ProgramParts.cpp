//===- ProgramParts.cpp - The results that a program keeps ----------------===//

#include "ProgramParts.h"

#include "llvm/BinaryFormat/MsgPackDocument.h"

using namespace mlir;
using namespace mlir::tile;

FailureOr<std::string>
ProgramParts::get(const std::string &name,
                  function_ref<FailureOr<std::string>()> make) {
  std::scoped_lock lock(mutex);
  if (auto known = parts.find(name); known != parts.end())
    return known->second;
  FailureOr<std::string> made = make();
  if (succeeded(made))
    parts.emplace(name, *made);
  return made;
}

std::string ProgramParts::serialize() {
  std::scoped_lock lock(mutex);
  llvm::msgpack::Document document;
  llvm::msgpack::MapDocNode map = document.getRoot().getMap(/*Convert=*/true);
  for (const auto &[name, part] : parts)
    map[name] = StringRef(part);
  std::string bytes;
  document.writeToBlob(bytes);
  return bytes;
}

LogicalResult ProgramParts::deserialize(StringRef bytes) {
  std::scoped_lock lock(mutex);
  llvm::msgpack::Document document;
  if (!document.readFromBlob(bytes, /*Multi=*/false) ||
      !document.getRoot().isMap())
    return failure();
  for (auto &[name, part] : document.getRoot().getMap()) {
    if (!name.isString() || !part.isString())
      return failure();
    parts.emplace(name.getString(), part.getString());
  }
  return success();
}
