//===- HostArguments.cpp - Arguments from text and files, and back --------===//

#include "tile/Runtime/HostRun.h"

#include "llvm/Support/FileSystem.h"
#include "llvm/Support/MemoryBuffer.h"
#include "llvm/Support/Path.h"

using namespace mlir;
using namespace mlir::tile;
using llvm::Error;
using llvm::Expected;

static std::optional<llvm::APSInt> parseInteger(StringRef text) {
  if (text == "true" || text == "false")
    return llvm::APSInt::get(text == "true");
  bool negative = text.consume_front("-");
  if (!negative)
    text.consume_front("+");
  unsigned radix = text.consume_front_insensitive("0x") ? 16 : 10;
  APInt magnitude;
  if (text.getAsInteger(radix, magnitude))
    return std::nullopt;
  magnitude = magnitude.zext(magnitude.getBitWidth() + 1);
  return llvm::APSInt(negative ? -magnitude : magnitude, /*isUnsigned=*/false);
}

static FailureOr<HostArgument> readNumber(const CallingConvention &convention,
                                          unsigned position, StringRef text) {
  auto type = dyn_cast<FloatType>(convention.parameters()[position].element);
  if (!type) {
    if (std::optional<llvm::APSInt> integer = parseInteger(text))
      return HostArgument(std::move(*integer));
    return convention.emitArgumentError(position)
           << "needs an integer, but got '" << text << "'";
  }
  // Parsing in the parameter's own format rounds only once.
  APFloat value(type.getFloatSemantics());
  std::optional<APFloat::opStatus> status =
      llvm::expectedToOptional(value.convertFromString(
          text.ltrim('+').lower(), APFloat::rmNearestTiesToEven));
  if (!status)
    return convention.emitArgumentError(position)
           << "needs a number, but got '" << text << "'";
  if (*status & APFloat::opOverflow)
    return convention.emitArgumentError(position) << "cannot hold " << text;
  return HostArgument(std::move(value));
}

static FailureOr<HostArgument> readArray(const CallingConvention &convention,
                                         unsigned position, StringRef path) {
  auto refuse = [&](const std::string &reason) {
    return convention.emitArgumentError(position)
           << "needs a .npy file, but cannot read '" << path << "': " << reason;
  };
  auto file = llvm::MemoryBuffer::getFile(path, /*IsText=*/false,
                                          /*RequiresNullTerminator=*/false);
  if (!file)
    return refuse(file.getError().message());
  Expected<HostArray> array = parseNpy((*file)->getBuffer());
  if (!array)
    return refuse(llvm::toString(array.takeError()));
  if (failed(convention.checkArray(
          position, array->dtypeFor(convention.parameters()[position]),
          array->shape)))
    return failure();
  return HostArgument(std::move(*array));
}

FailureOr<std::vector<HostArgument>>
tile::readArguments(const CallingConvention &convention,
                    ArrayRef<std::string> texts) {
  if (failed(convention.checkCount(texts.size())))
    return failure();
  std::vector<HostArgument> arguments;
  for (auto [position, text] : llvm::enumerate(texts)) {
    FailureOr<HostArgument> argument =
        convention.parameters()[position].kind == Parameter::Scalar
            ? readNumber(convention, position, text)
            : readArray(convention, position, text);
    if (failed(argument))
      return failure();
    arguments.push_back(std::move(*argument));
  }
  return arguments;
}

void tile::printArrays(const CallingConvention &convention,
                       ArrayRef<HostArgument> arguments, raw_ostream &os) {
  for (auto [position, argument] : llvm::enumerate(arguments)) {
    if (const auto *array = std::get_if<HostArray>(&argument)) {
      os << "arg" << position << " = ";
      array->print(os, array->dtypeFor(convention.parameters()[position]));
      os << '\n';
    }
  }
}

static Error writeArray(const HostArray &array, int descriptor) {
  llvm::raw_fd_ostream os(descriptor, /*shouldClose=*/false);
  writeNpy(array, os);
  os.flush();
  Error error = llvm::errorCodeToError(os.error());
  os.clear_error();
  return error;
}

Error tile::saveArrays(ArrayRef<HostArgument> arguments, StringRef directory) {
  namespace fs = llvm::sys::fs;
  std::vector<std::pair<fs::TempFile, std::string>> files;
  auto writeAll = [&]() -> Error {
    if (std::error_code code = fs::create_directories(directory))
      return llvm::createFileError(directory, code);
    for (auto [position, argument] : llvm::enumerate(arguments)) {
      const auto *array = std::get_if<HostArray>(&argument);
      if (!array)
        continue;
      SmallString<128> path(directory);
      llvm::sys::path::append(path, "arg" + Twine(position) + ".npy");
      if (fs::is_directory(path))
        return llvm::createFileError(
            path, std::make_error_code(std::errc::is_a_directory));
      Expected<fs::TempFile> file = fs::TempFile::create(path + ".%%%%%%");
      if (!file)
        return llvm::createFileError(path, file.takeError());
      files.emplace_back(std::move(*file), path);
      if (Error error = writeArray(*array, files.back().first.FD))
        return llvm::createFileError(path, std::move(error));
    }
    return Error::success();
  };

  Error error = writeAll();
  for (auto &[file, path] : files) {
    Error next = error ? file.discard() : file.keep(path);
    error = llvm::joinErrors(std::move(error), std::move(next));
  }
  return error;
}
