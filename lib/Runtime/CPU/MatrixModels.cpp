//===- MatrixModels.cpp - Matrix instructions, after the PTX and CDNA ISAs ===//
//
// Neither manual says how the sums are grouped or rounded. Here each is rounded
// once.
//
//===----------------------------------------------------------------------===//

#include "MatrixModels.h"

#include "llvm/IR/Constants.h"
#include "llvm/IR/IntrinsicsAMDGPU.h"
#include "llvm/IR/IntrinsicsNVPTX.h"

using namespace mlir::tile;
using namespace mlir::tile::cpu;
namespace Intrinsic = llvm::Intrinsic;

constexpr uint64_t kAllOfWarp = 0xFFFF'FFFF;

/// No instruction here has more than 16 rows, columns or terms.
using Matrix = std::array<std::array<double, 16>, 16>;

static double dot(double sum, const std::array<double, 16> &row,
                  const std::array<double, 16> &column, unsigned depth) {
  for (unsigned k = 0; k < depth; ++k)
    sum += row[k] * column[k];
  return sum;
}

/// Operands: the pairs of A, the pairs of B and four sums. Each four lanes hold
/// two rows of A and of the sums, and a column of B.
static Model mmaSync(Number element, unsigned depth, unsigned opcode) {
  return [=](Thread &caller) {
    caller.meet(kAllOfWarp, opcode, [&](Lanes lanes) {
      unsigned firstOfB = depth / 4, firstSum = firstOfB + (depth / 8);
      auto read = [&](unsigned quad, unsigned operand, unsigned k) {
        uint64_t pair = lanes[(4 * quad) + (k % 8 / 2)].in[operand];
        return element.decode(pair >> (k % 2 * 16) & 0xFFFF);
      };
      Matrix rows, columns;
      for (unsigned k = 0; k < depth; ++k)
        for (unsigned quad = 0; quad < 8; ++quad) {
          rows[quad][k] = read(quad, k / 8 * 2, k);
          rows[quad + 8][k] = read(quad, (k / 8 * 2) + 1, k);
          columns[quad][k] = read(quad, firstOfB + (k / 8), k);
        }
      for (Thread &thread : lanes)
        for (unsigned i = 0; i < 4; ++i)
          thread.out[i] =
              kF32.encode(dot(kF32.decode(thread.in[firstSum + i]),
                              rows[(thread.lane / 4) + (i / 2 * 8)],
                              columns[(thread.lane % 4 * 2) + (i % 2)], depth));
    });
  };
}

/// Lane `8 * i + r` gives the address of row r of matrix i. To the race checker
/// it is that lane which reads the row.
static Model loadMatrices(unsigned count, bool transposes, Space space,
                          unsigned opcode) {
  return [=](Thread &caller) {
    using Row = std::array<uint16_t, 8>;
    // The row waits for the other lanes in the slots after the address.
    if (caller.lane < 8 * count)
      std::memcpy(&caller.in[1],
                  load(caller, {space, sizeof(Row), llvm::Align(sizeof(Row))},
                       caller.in[0]),
                  sizeof(Row));
    caller.meet(kAllOfWarp, opcode, [&](Lanes lanes) {
      for (unsigned i = 0; i < count; ++i) {
        std::array<Row, 8> rows;
        for (unsigned r = 0; r < 8; ++r)
          std::memcpy(&rows[r], &lanes[(8 * i) + r].in[1], sizeof(Row));
        for (Thread &thread : lanes) {
          auto at = [&, line = thread.lane / 4](unsigned place) -> uint64_t {
            return transposes ? rows[place][line] : rows[line][place];
          };
          unsigned first = thread.lane % 4 * 2;
          thread.out[i] = at(first) | at(first + 1) << 16;
        }
      }
    });
  };
}

Model cpu::findMmaModel(const llvm::CallInst &call, const Chip &chip) {
  Intrinsic::ID id = call.getIntrinsicID();
  auto multiply = [&](Feature feature, Number element, unsigned depth) {
    return chip.has(feature) ? mmaSync(element, depth, id) : nullptr;
  };
  switch (id) {
  case Intrinsic::nvvm_mma_m16n8k8_row_col_f32_f32:
    return multiply(MmaSync8, kF16, 8);
  case Intrinsic::nvvm_mma_m16n8k16_row_col_f32_f32:
    return multiply(MmaSync16, kF16, 16);
  case Intrinsic::nvvm_mma_m16n8k16_row_col_bf16:
    return multiply(MmaSync16, kBF16, 16);
  default:
    break;
  }
  llvm::StringRef form = call.getCalledOperand()->getName();
  if (!id || !form.consume_front("llvm.nvvm.ldmatrix.sync.aligned.m8n8.x"))
    return nullptr;
  std::optional<Space> space =
      spaceOf(call.getArgOperand(0)->getType()->getPointerAddressSpace());
  return space ? loadMatrices(form.front() - '0', form.contains(".trans"),
                              *space, id)
               : nullptr;
}

/// A 16x16 MFMA. Lane `16 * g + i` holds `terms` neighbours, the gth such run,
/// of row i of A and of column i of B. It gets four such of the sums' column i.
static Model mfma(Number element, unsigned terms, bool flushes) {
  return [=](Thread &caller) {
    caller.converge([&](Lanes lanes) {
      if (lanes.mask() != ~uint64_t{0})
        lanes.first().fail("an MFMA needs all 64 lanes");
      auto decode = [&](Number format, uint64_t bits) {
        return format.decode(flushes ? format.flush(bits) : bits);
      };
      Matrix rows, columns;
      for (Thread &thread : lanes)
        for (unsigned i = 0; i < terms; ++i) {
          unsigned line = thread.lane % 16, k = (thread.lane / 16 * terms) + i;
          rows[line][k] = decode(element, thread.in[i]);
          columns[line][k] = decode(element, thread.in[terms + i]);
        }
      for (Thread &thread : lanes)
        for (unsigned i = 0; i < 4; ++i) {
          uint64_t sum =
              kF32.encode(dot(decode(kF32, thread.in[(2 * terms) + i]),
                              rows[(thread.lane / 16 * 4) + i],
                              columns[thread.lane % 16], 4 * terms));
          thread.out[i] = flushes ? kF32.flush(sum) : sum;
        }
    });
  };
}

Model cpu::findMfmaModel(const llvm::CallInst &call, const Chip &chip) {
  // CDNA2's 16-bit forms flush subnormal inputs and results.
  bool flushes = chip.family == CDNA2;
  Model model;
  switch (call.getIntrinsicID()) {
  case Intrinsic::amdgcn_mfma_f32_16x16x16f16:
    model = mfma(kF16, 4, flushes);
    break;
  case Intrinsic::amdgcn_mfma_f32_16x16x16bf16_1k:
    model = mfma(kBF16, 4, flushes);
    break;
  case Intrinsic::amdgcn_mfma_f32_16x16x4f32:
    model = mfma(kF32, 1, /*flushes=*/false);
    break;
  default:
    return nullptr;
  }
  // The operands after the sums broadcast or rotate lanes.
  bool isPlain =
      llvm::all_of(llvm::drop_begin(call.args(), 3), [](const llvm::Use &use) {
        return llvm::cast<llvm::ConstantInt>(use.get())->isZero();
      });
  return chip.has(Mfma) && isPlain ? model : nullptr;
}
