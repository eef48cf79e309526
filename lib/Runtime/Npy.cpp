//===- Npy.cpp - NumPy's array file format --------------------------------===//

#include "tile/Runtime/HostArray.h"

#include "llvm/Support/EndianStream.h"
#include "llvm/Support/Regex.h"

using namespace mlir;
using namespace mlir::tile;
using llvm::createStringError;
using llvm::Expected;

static constexpr StringLiteral kMagic = "\x93NUMPY";
/// A descriptor's letter for each `DType::Kind`. NumPy has no bfloat16, and
/// writes one as opaque bytes.
static constexpr StringLiteral kKindLetters = "biufVV";
/// NumPy's own limit.
static constexpr size_t kMaxRank = 64;

/// Removes everything before the elements from `file`, and returns the header.
static Expected<StringRef> takeHeader(StringRef &file) {
  if (!file.consume_front(kMagic))
    return createStringError("it is not a .npy file");
  size_t lengthBytes = file.starts_with("\x01") ? 2 : 4;
  if (file.size() < 2 + lengthBytes)
    return createStringError("its header is cut off");
  if (file[0] < 1 || file[0] > 3)
    return createStringError("its format version is not 1, 2 or 3");
  size_t length = lengthBytes == 2
                      ? llvm::support::endian::read16le(file.data() + 2)
                      : llvm::support::endian::read32le(file.data() + 2);
  file = file.drop_front(2 + lengthBytes);
  if (file.size() < length)
    return createStringError("its header is cut off");
  StringRef header = file.take_front(length);
  file = file.drop_front(length);
  return header;
}

/// The group that `pattern` captures in the value of a key of the header.
static std::optional<StringRef> findValue(StringRef header, StringRef key,
                                          StringRef pattern) {
  SmallVector<StringRef, 2> groups;
  if (!llvm::Regex(("['\"]" + key + "['\"] *: *" + pattern).str())
           .match(header, &groups))
    return std::nullopt;
  return groups[1];
}

static Expected<DType> parseDescriptor(StringRef descriptor) {
  StringRef rest = descriptor.ltrim("<>|=");
  size_t letter = rest.empty() ? StringRef::npos : kKindLetters.rfind(rest[0]);
  DType dtype = {static_cast<DType::Kind>(letter), 0};
  if (letter == StringRef::npos ||
      rest.drop_front().getAsInteger(10, dtype.bytes) ||
      !llvm::is_contained({1U, 2U, 4U, 8U}, dtype.bytes) ||
      (dtype.kind == DType::Bool && dtype.bytes != 1) ||
      (dtype.kind == DType::Float && dtype.bytes == 1))
    return createStringError("its dtype '" + descriptor +
                             "' is not a boolean, integer or real type");
  return dtype;
}

Expected<HostArray> tile::parseNpy(StringRef file) {
  Expected<StringRef> header = takeHeader(file);
  if (!header)
    return header.takeError();
  auto descriptor = findValue(*header, "descr", "['\"]([^'\"]*)['\"]");
  auto fortran = findValue(*header, "fortran_order", "(True|False)");
  auto shape = findValue(*header, "shape", "\\(([0-9, ]*)\\)");
  if (!descriptor || !fortran || !shape)
    return createStringError("its header does not describe a plain array");
  Expected<DType> dtype = parseDescriptor(*descriptor);
  if (!dtype)
    return dtype.takeError();

  HostArray array{*dtype, {}, {}};
  SmallVector<StringRef> sizes;
  shape->trim().split(sizes, ',', -1, /*KeepEmpty=*/false);
  // Counting an empty axis as 1 bounds the strides of an empty array too.
  int64_t bytes = dtype->bytes;
  for (StringRef text : sizes) {
    int64_t size = 0;
    if (text.trim().getAsInteger(10, size) || sizes.size() > kMaxRank ||
        llvm::MulOverflow(bytes, std::max<int64_t>(size, 1), bytes))
      return createStringError("its shape (" + *shape + ") is not valid");
    array.shape.push_back(size);
  }
  if (llvm::is_contained(array.shape, 0))
    bytes = 0;
  if (file.size() < static_cast<size_t>(bytes))
    return createStringError("it is cut off after " + Twine(file.size()) +
                             " of " + Twine(bytes) + " bytes of data");

  array.bytes.assign(file.begin(), file.begin() + bytes);
  if (*fortran == "True") {
    SmallVector<int64_t> strides(array.shape.size(), 1);
    for (size_t axis = 1; axis < strides.size(); ++axis)
      strides[axis] = strides[axis - 1] * array.shape[axis - 1];
    array.gather(file.begin(), strides);
  }
  if (descriptor->starts_with(">"))
    for (auto it = array.bytes.begin(); it != array.bytes.end();
         it += dtype->bytes)
      std::reverse(it, it + dtype->bytes);
  return array;
}

void tile::writeNpy(const HostArray &array, raw_ostream &os) {
  std::string header;
  llvm::raw_string_ostream text(header);
  text << "{'descr': '" << (array.dtype.bytes == 1 ? '|' : '<')
       << kKindLetters[array.dtype.kind] << array.dtype.bytes
       << "', 'fortran_order': False, 'shape': (";
  llvm::interleaveComma(array.shape, text);
  text << (array.shape.size() == 1 ? ",), }" : "), }");

  // The elements start on a multiple of 64 bytes.
  size_t length = kMagic.size() + 4 + header.size() + 1;
  text.indent(llvm::alignTo(length, 64) - length) << '\n';
  os << kMagic << '\x01' << '\x00';
  llvm::support::endian::write<uint16_t>(os, header.size(),
                                         llvm::endianness::little);
  os << header << StringRef(array.bytes.data(), array.bytes.size());
}
