# RUN: %python %s %{device}
"""Kernels of upstream's dialects alone, which need more than upstream's conversions to run."""

import numpy as np
import suite
from elements import F32, FLOATS, I32, I64
from kernel import Case, Launch

ONE, WARP = Launch((1,)), Launch((32,))
MATRIX = np.arange(48).reshape(6, 8) - 20.0


def on_matrix(name, text, wanted):
    """`text` reads %in, and writes %out, which starts as zeros. Both have the type $M."""
    case = Case(name, ONE)
    case.buffer("in", F32, MATRIX, dynamic=True)
    case.buffer("out", F32, np.zeros_like(wanted), written=True, dynamic=True)
    case.emit("%pad = arith.constant 0.5 : f32")
    case.emit(text.replace("$M", "memref<?x?xf32>").replace("$V", "vector<4x4xf32>"))
    case.expect("out", wanted)
    return case


def copies(draw):
    yield on_matrix("copy", "memref.copy %in, %out : $M to $M", MATRIX)
    view = "memref<3x4xf32, strided<[?, 2], offset: ?>>"
    text = f"""
        %view = memref.subview %in[1, 0] [3, 4] [2, 2] : $M to {view}
        memref.copy %view, %out : {view} to $M"""
    yield on_matrix("strided copy", text, MATRIX[1::2, ::2])


def matrices(draw):
    corner, read = MATRIX[:4, :4], "%a = vector.load %in[%c0, %c0] : $M, $V\n"
    maps = ", ".join(f"affine_map<(i, j, k) -> ({pair})>" for pair in ("i, k", "k, j", "i, j"))
    product = f'{{indexing_maps = [{maps}], iterator_types = ["parallel", "parallel", "reduction"]}}'
    swapped = "{permutation_map = affine_map<(i, j) -> (j, i)>}"
    edge = np.pad(MATRIX[3:, 6:], ((0, 1), (0, 2)), constant_values=0.5)
    masked = np.pad(MATRIX[:2, :3], ((0, 2), (0, 1)), constant_values=0.5)
    cases = {
        "transfer past the edge": ("%r = vector.transfer_read %in[%c3, %c6], %pad : $M, $V", edge),
        "transposed transfer": (f"%r = vector.transfer_read %in[%c3, %c6], %pad {swapped} : $M, $V", edge.T),
        "masked transfer": (
            """%mask = vector.create_mask %c2, %c3 : vector<4x4xi1>
            %r = vector.mask %mask { vector.transfer_read %in[%c0, %c0], %pad : $M, $V } : vector<4x4xi1> -> $V""",
            masked,
        ),
        "contract": (read + f"%r = vector.contract {product} %a, %a, %a : $V, $V into $V", corner @ corner + corner),
        "math on rows": (read + "%b = arith.constant dense<7.0> : $V\n%r = arith.remf %a, %b : $V", np.fmod(corner, 7)),
        "scan": (
            read
            + """%zeros = arith.constant dense<0.0> : vector<4xf32>
            %r, %last = vector.scan <add>, %a, %zeros {inclusive = true, reduction_dim = 1} : $V, vector<4xf32>""",
            corner.cumsum(axis=1),
        ),
        "reduction, step and outer product": (
            read
            + """%steps = vector.step : vector<4xindex>
            %whole = arith.index_cast %steps : vector<4xindex> to vector<4xi32>
            %real = arith.sitofp %whole : vector<4xi32> to vector<4xf32>
            %peaks = vector.multi_reduction <maximumf>, %a, %real [1] : $V to vector<4xf32>
            %r = vector.outerproduct %peaks, %real : vector<4xf32>, vector<4xf32>""",
            np.outer(np.maximum(corner.max(axis=1), np.arange(4)), np.arange(4)),
        ),
    }
    for name, (text, wanted) in cases.items():
        yield on_matrix(name, text + "\nvector.store %r, %out[%c0, %c0] : $M, $V", wanted)


def control_flow(draw):
    case, n = Case("loops, a switch and a scope of allocations", WARP), np.arange(32)
    case.emit("""
        %sum = scf.parallel (%i) = (%c0) to (%tid) step (%c1) init(%c0) -> index {
          %term = memref.alloca_scope -> index {
            %pair = memref.alloca() : memref<2xindex>
            affine.for %j = 0 to 2 {
              %value = affine.apply affine_map<(j)[i] -> (i * 3 + j)>(%j)[%i]
              affine.store %value, %pair[%j] : memref<2xindex>
            }
            %parity = index.remu %i, %c2
            %picked = memref.load %pair[%parity] : memref<2xindex>
            memref.alloca_scope.return %picked : index
          }
          scf.reduce(%term : index) {
          ^bb0(%a: index, %b: index):
            %both = index.add %a, %b
            scf.reduce.return %both : index
          }
        }
        %chosen = scf.index_switch %tid -> index
        case 2 { scf.yield %c99 : index }
        default { scf.yield %sum : index }
        %r = arith.index_cast %chosen : index to i64""")
    terms = 3 * n + n % 2
    case.result("r", I64, np.where(n == 2, 99, terms.cumsum() - terms))
    yield case

    case = Case("recursion", WARP)
    case.function(
        "@triangle(%n: i32) -> i32 attributes {no_inline}",
        """
        %done = arith.cmpi eq, %n, %c0_i32 : i32
        cf.cond_br %done, ^end(%n : i32), ^more
        ^more:
        %less = arith.subi %n, %c1_i32 : i32
        %rest = func.call @triangle(%less) : (i32) -> i32
        %sum = arith.addi %rest, %n : i32
        cf.br ^end(%sum : i32)
        ^end(%result: i32):
        return %result : i32""",
    )
    case.input("n", I32, n % 8)
    case.emit("%r = func.call @triangle(%n) : (i32) -> i32")
    case.result("r", I32, (n % 8) * (n % 8 + 1) // 2)
    yield case


def extrema(draw):
    x, y = (each.ravel() for each in np.meshgrid(*[[np.nan, -1, 2, np.inf]] * 2))
    for element in FLOATS:
        case = Case(f"extrema of {element}", Launch((16,)))
        case.input("x", element, x)
        case.input("y", element, y)
        references = {"maximumf": np.maximum, "minimumf": np.minimum, "maxnumf": np.fmax, "minnumf": np.fmin}
        for name, reference in references.items():
            case.emit(f"%{name} = arith.{name} %x, %y : {element}")
            case.result(name, element, reference(x, y))
        yield case


GENERATORS = (copies, matrices, control_flow, extrema)
if __name__ == "__main__":
    suite.main(*GENERATORS)
