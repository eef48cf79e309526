//===- LibraryModels.cpp - Library calls that take pointers ---------------===//

#include "Models.h"

#include "tile/Analysis/Footprint.h"
#include "llvm/ADT/SmallString.h"
#include "llvm/Support/Format.h"
#include "llvm/Support/Regex.h"

#include <cmath>

using namespace mlir::tile;
using namespace mlir::tile::cpu;
using llvm::StringRef;

/// Strings of a usual length stay on the stack, which a fault abandons.
using Text = llvm::SmallString<256>;

static Text readString(Thread &thread, Space space, uint64_t address) {
  Text text;
  while (char next = *load(thread, {space, 1, llvm::Align(1)}, address++))
    text.push_back(next);
  return text;
}

/// Prints one conversion, and steps `arguments` over its naturally aligned
/// value.
static void printConversion(Thread &thread, const Text &conversion,
                            uint64_t &arguments, llvm::raw_ostream &os) {
  std::string format(conversion);
  char kind = conversion.back();
  bool isReal = StringRef("aAeEfFgG").contains(kind);
  bool isWide =
      isReal || kind == 's' || kind == 'p' || conversion.count('l') != 0;
  llvm::Align size(isWide ? 8 : 4);
  arguments = llvm::alignTo(arguments, size);
  uint64_t bits = 0;
  std::memcpy(&bits,
              load(thread, {Space::Generic, size.value(), size}, arguments),
              size.value());
  arguments += size.value();

  if (kind == 's')
    os << llvm::format(format.c_str(),
                       readString(thread, Space::Generic, bits).c_str());
  else if (isReal)
    os << llvm::format(format.c_str(), kF64.decode(bits));
  else if (isWide)
    os << llvm::format(format.c_str(), bits);
  else
    os << llvm::format(format.c_str(), uint32_t(bits));
}

/// CUDA's `vprintf(format, arguments)`.
static void print(Thread &thread) {
  static const llvm::Regex conversion(
      "^%[-+ "
      "#0]*[0-9]{0,3}(\\.[0-9]{0,3})?((h|l|ll)?[diouxX]|l?[aAeEfFgG]|[csp])");
  Text format = readString(thread, Space::Generic, thread.in[0]);
  uint64_t arguments = thread.in[1];
  Text line;
  llvm::raw_svector_ostream os(line);
  thread.out[0] = 0;
  for (StringRef rest = format; !rest.empty();) {
    llvm::SmallVector<StringRef, 4> groups;
    if (rest.front() == '%' && conversion.match(rest, &groups)) {
      printConversion(thread, groups[0], arguments, os);
      rest = rest.drop_front(groups[0].size());
      ++thread.out[0];
    } else {
      os << rest.front();
      rest = rest.drop_front(rest.starts_with("%%") ? 2 : 1);
    }
  }
  (llvm::outs() << line).flush();
}

/// libdevice's `sincos(x, &sine, &cosine)`.
static Model sineAndCosine(Number format) {
  return [format](Thread &thread) {
    double x = format.decode(thread.in[0]);
    llvm::Align size(format.bits / 8);
    for (unsigned operand : {1, 2}) {
      uint64_t bits = format.encode(operand == 1 ? std::sin(x) : std::cos(x));
      store(thread, {Space::Generic, size.value(), size}, thread.in[operand],
            reinterpret_cast<const char *>(&bits));
    }
  };
}

static Footprint readFootprint(Thread &thread, uint64_t address) {
  auto next = [&] {
    int64_t word = 0;
    std::memcpy(
        &word,
        load(thread, {Space::Generic, sizeof(word), llvm::Align(1)}, address),
        sizeof(word));
    address += sizeof(word);
    return word;
  };
  int64_t rank = next();
  Footprint footprint = {next(), next(), {}};
  for (; rank > 0; --rank)
    footprint.axes.push_back({next(), next()});
  return footprint;
}

Model cpu::findLibraryModel(const llvm::CallInst &call, const Chip &chip) {
  StringRef name = call.getCalledOperand()->getName();
  if (name == kAssertionHandler && call.arg_size() == 1 &&
      call.getArgOperand(0)->getType()->isPointerTy())
    if (auto space =
            spaceOf(call.getArgOperand(0)->getType()->getPointerAddressSpace()))
      return [space = *space](Thread &thread) {
        thread.fail(readString(thread, space, thread.in[0]));
      };
  if (name == kIntersectFunction && call.arg_size() == 2)
    return reading([](Thread &thread) {
      return intersect(readFootprint(thread, thread.in[0]),
                       readFootprint(thread, thread.in[1]))
          .value_or(false);
    });
  if (chip.vendor != Vendor::NVIDIA)
    return nullptr;
  if (name == "vprintf")
    return print;
  if (name == "__nv_sincos")
    return sineAndCosine(kF64);
  if (name == "__nv_sincosf" || name == "__nv_fast_sincosf")
    return sineAndCosine(kF32);
  return nullptr;
}
