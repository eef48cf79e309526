//===- WarpgroupModels.cpp - `wgmma`, after the PTX ISA -------------------===//

#include "WarpgroupModels.h"

#include "PTXStatement.h"
#include "llvm/ADT/StringMap.h"
#include "llvm/IR/Instruction.h"

using namespace mlir::tile;
using namespace mlir::tile::cpu;
using llvm::StringRef;

namespace {
/// A matrix descriptor with no swizzle, whose start is added to a pointer.
struct Descriptor {
  unsigned pointer = 0;
  uint64_t bits = 0;

  uint64_t bytesAt(unsigned bit) const { return (bits >> bit & 0x3FFF) << 4; }
};

struct Factor {
  Descriptor descriptor;
  bool isTransposed;
};

/// One instruction, which is 16 deep.
struct Step {
  Number element;
  std::array<Factor, 2> factors;
};

/// Eight rows of A or columns of B.
using Lines = std::array<std::array<double, 16>, 8>;
} // namespace

/// The leading offset leads along the depth, and the stride across it.
static Lines readLines(Thread &thread, const Step &step, unsigned side,
                       unsigned group) {
  using Row = std::array<uint16_t, 8>;
  auto [descriptor, isTransposed] = step.factors[side];
  uint64_t address = thread.in[descriptor.pointer] + descriptor.bytesAt(0) +
                     (group * descriptor.bytesAt(32));
  Lines lines;
  for (unsigned deep : {0, 8}) {
    std::array<Row, 8> matrix;
    std::memcpy(matrix.data(),
                load(thread,
                     {Space::Workgroup, sizeof(matrix), llvm::Align(16)},
                     address),
                sizeof(matrix));
    for (unsigned line = 0; line < 8; ++line)
      for (unsigned k = 0; k < 8; ++k)
        lines[line][deep + k] = step.element.decode(
            isTransposed ? matrix[k][line] : matrix[line][k]);
    address += descriptor.bytesAt(16);
  }
  return lines;
}

/// Warp w of the four has rows `16 * w` on, as `mma.sync` would hold them. To
/// the race checker it is each warp's first lane that reads the factors.
static Model multiplyColumns(const std::vector<Step> &steps, unsigned group) {
  return [=](Thread &caller) {
    caller.meet(0xFFFF'FFFF, llvm::Instruction::Call, [&](Lanes lanes) {
      Thread &first = lanes.first();
      unsigned warp = first.rank() / 32 % 4;
      for (Thread &thread : lanes)
        std::copy_n(&thread.in[2], 4, thread.out.begin());
      for (const Step &step : steps) {
        Lines columns = readLines(first, step, 1, group);
        for (unsigned half : {0, 1}) {
          Lines rows = readLines(first, step, 0, (2 * warp) + half);
          for (Thread &thread : lanes)
            for (unsigned i : {0, 1}) {
              uint64_t &sum = thread.out[(2 * half) + i];
              const auto &row = rows[thread.lane / 4];
              sum = kF32.encode(
                  std::inner_product(row.begin(), row.end(),
                                     columns[(thread.lane % 4 * 2) + i].begin(),
                                     kF32.decode(sum)));
            }
        }
      }
    });
  };
}

namespace {
/// What the statements of one piece of assembly amount to.
struct Product {
  /// These return whether the statement is one that they know.
  bool readDescriptor(const Statement &statement);
  bool readStep(const Statement &statement);

  llvm::StringMap<Descriptor> registers;
  std::vector<Step> steps;
  unsigned columns = 0;
};
} // namespace

bool Product::readDescriptor(const Statement &statement) {
  llvm::ArrayRef<StringRef> in = statement.operands;
  if (statement.has("bfe") && in.size() == 4 && in[2] == "4" && in[3] == "14") {
    unsigned pointer = registers.size();
    return pointer < 2 &&
           registers.try_emplace(in[0], Descriptor{pointer}).second;
  }
  uint64_t addend = 0;
  if (!statement.has("add") || in.size() != 3 || in[0] != in[1] ||
      !registers.contains(in[0]) || in[2].getAsInteger(0, addend))
    return false;
  registers[in[0]].bits += addend;
  return true;
}

/// Only one that adds to its sums, and negates neither factor.
bool Product::readStep(const Statement &statement) {
  llvm::ArrayRef<StringRef> words = statement.words, in = statement.operands;
  if (!statement.has("mma_async") || words.size() != 8 || in.size() != 8)
    return false;
  StringRef shape = words[4];
  if (!shape.consume_front("m64n") || shape.consumeInteger(10, columns) ||
      shape != "k16" || words[5] != "f32" || !registers.contains(in[1]) ||
      !registers.contains(in[2]) ||
      !llvm::all_equal({in[3], in[4], in[5], StringRef("1")}))
    return false;
  steps.push_back({statement.has("bf16") ? kBF16 : kF16,
                   {Factor{registers[in[1]], in[6] == "1"},
                    Factor{registers[in[2]], in[7] == "1"}}});
  return true;
}

std::vector<Model> cpu::findWarpgroupModels(StringRef text, const Chip &chip) {
  std::vector<Statement> statements = parseStatements(text);
  if (!chip.has(WarpgroupMma) || statements.size() < 2 ||
      !statements.back().has("wait_group") ||
      !statements[statements.size() - 2].has("commit_group"))
    return {};
  Product product;
  bool isFenced = false;
  for (const Statement &statement : llvm::drop_end(statements, 2)) {
    if (statement.has("wgmma") && statement.has("fence"))
      isFenced = true;
    else if (!product.readDescriptor(statement) &&
             !(isFenced && product.readStep(statement)))
      return {};
  }
  std::vector<Model> models(product.columns / 8);
  for (auto [group, model] : llvm::enumerate(models))
    model = multiplyColumns(product.steps, group);
  return models;
}
