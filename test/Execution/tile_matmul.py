# RUN: %python %s %{device}
# RUN: %if !on-gpu %{ %python %s --pieces=2 --target=sm_90 --way=lowered --only='^(product|chain)' %}
# RUN: %if !on-gpu %{ %python %s --target=sm_90a --only='^(warpgroups|chain)' %}
"""`tile.matmul` for every type, at any extents and block size, alone and in chains."""

import numpy as np
import suite
from checks import any_nan_or_zero
from elements import BF16, F8E4M3FN, F16, F32, F64, I8, I16, I32, I64
from kernel import Launch, clauses
from tiles import TileCase, describe, launches

HALVES = [(F16, F32), (BF16, F32)]
OTHERS = [(F32, F32), (F16, F64), (F64, F64), (I8, I32), (I16, I16), (I32, I64)]
EXTENTS = (1, 3, 8, 16, 17, 24, 32, 40, 64)
FORMS = ("plain", "transposed", "column-major", "computed")


def small(draw, *shape):
    """Sums of these are exact, however they are grouped."""
    return draw.rng.integers(-3, 4, shape)


def factor(case, name, element, values, form):
    """Defines %name in one of FORMS, and returns its type."""
    shape = values.shape[1:]
    type = element.tensor(shape)
    if form == "transposed":
        source = case.load(f"{name}.t", element, values.swapaxes(1, 2), case.layout(shape[::-1]))
        case.emit(f"%{name} = tile.transpose %{name}.t [1, 0] : {source} -> {type}")
    elif form == "column-major":
        buffer = case.buffer(f"{name}.in", element, values)
        buffer.type = f"memref<{element.shaped(values.shape)}, strided<[{values[0].size}, 1, {shape[0]}]>>"
        case.emit(f"%{name} = tile.load {buffer}[%bid, %c0, %c0] : {type}, {buffer.type}")
    elif form == "computed" and element.is_float:
        # Padding is loaded as 0, and so becomes NaN.
        case.load(f"{name}.x", element, values)
        case.load(f"{name}.one", element, np.ones(values.shape))
        case.emit(f"%{name} = arith.divf %{name}.x, %{name}.one : {type}")
    else:
        type = case.load(name, element, values, case.layout(shape))
    return type


def product(draw, name, element, wide, launch, extents, forms=("plain", "plain"), explicit=0.0, values=None):
    rows, depth, columns = extents
    case = TileCase(clauses(name, f"{element} in {wide}", describe(extents), *forms), launch, draw, explicit)
    a, b = values or (small(draw, launch.grid, rows, depth), small(draw, launch.grid, depth, columns))
    c = small(draw, launch.grid, rows, columns) * (values is None)
    types = factor(case, "a", element, a, forms[0]), factor(case, "b", element, b, forms[1])
    layout = case.layout((rows, columns))
    sums = case.load("c", wide, c, layout)
    case.emit(f"%d = tile.matmul %a, %b, %c : {', '.join(types)}, {sums}")
    terms = a[..., None] * b[:, None]
    case.tile_result("d", wide, (rows, columns), wide.array(c + terms.sum(2)), layout, any_nan_or_zero)
    return case


def random_shapes(draw):
    whole_warps = [Launch(draw.pick(sizes), 2) for sizes in ([(64,), (128,), (16, 16)], [(192,), (8, 4, 6)])]
    plans = (HALVES * 3, whole_warps), (draw.share(HALVES + OTHERS, 2), launches(draw, 3, grid=2)[::2])
    for rows, sizes in plans:
        for types, form in draw.covering(rows, launch=sizes, lhs=FORMS, rhs=FORMS, explicit=(0, 0, 0.7)):
            extents = [draw.pick(EXTENTS) for _ in range(3)]
            forms = form["lhs"], form["rhs"]
            yield product(draw, "product", *types, form["launch"], extents, forms, form["explicit"])


def warpgroups(draw):
    """Extents that `wgmma` can take, where the chip has it."""
    sizes = [Launch(size, 2) for size in ((128,), (16, 16))]
    for types, form in draw.covering(HALVES, launch=sizes, lhs=FORMS, rhs=FORMS, explicit=(0, 0, 0.7)):
        extents = draw.pick([64, 128]), draw.pick([16, 48]), draw.pick([8, 24, 64])
        yield product(draw, "warpgroups", *types, form["launch"], extents, (form["lhs"], form["rhs"]), form["explicit"])


def special_values(draw):
    """Subnormal factors count, and an infinity or a NaN reaches only its own row or column."""
    for element, wide in draw.share(HALVES, 2):
        a, b = small(draw, 1, 20, 21) * float(element.limits.smallest_subnormal), small(draw, 1, 21, 12) * 1024.0
        a[0, 19, 20], a[0, 3, 0], b[0, 20, 11], b[0, 16, 2] = np.nan, np.inf, -np.inf, np.nan
        yield product(draw, "special values", element, wide, Launch((64,)), (20, 21, 12), values=(a, b))


def large(draw):
    """A loop along the depth, factors past the registers, and factors past the workgroup memory."""
    forms = [(F16, 64, (32, 600, 40)), (BF16, 64, (24, 1100, 8)), (F32, 512, (40, 850, 40)), (F16, 64, (200, 20, 100))]
    for element, threads, extents in draw.share(forms, 4):
        case = product(draw, "large", element, F32, Launch((threads,)), extents)
        case.workgroup_bytes = suite.MAX_WORKGROUP_BYTES
        yield case


def linalg_forms(draw):
    """The types of the operands, their loops and the cast."""
    forms = [
        ("matmul", (F16, F16, F32), "mk,kn,mn", "signed"),
        ("matmul", (BF16, BF16, BF16), "km,nk,mn", "signed"),
        ("matmul", (F8E4M3FN, F16, F32), "mk,nk,mn", "signed"),
        ("matmul", (I8, I16, I32), "mk,kn,mn", "unsigned"),
        ("contract", (I8, BF16, F32), "mjk,knj,nm", "signed"),
        ("contract", (F32, F16, F16), "bikm,bnk,imbn", "signed"),
    ]
    extents = {"m": 20, "n": 9, "k": 6, "i": 2, "j": 3, "b": 1}
    for op, elements, loops, cast in draw.share(forms, 2):
        case = TileCase(f"linalg.{op} {loops} of {' '.join(map(str, elements))}", Launch((64,)))
        axes = loops.split(",")
        arrays = [small(draw, 1, *(extents[loop] for loop in each)) for each in axes]
        types = [case.load(*each) for each in zip("abc", elements, arrays, strict=True)]
        order = ", ".join(loop for loop in extents if loop in loops)
        maps = ", ".join(f"affine_map<({order}) -> ({', '.join(each)})>" for each in axes)
        case.emit(
            f"%d = linalg.{op} indexing_maps = [{maps}] {{cast = #linalg.type_fn<cast_{cast}>}}"
            f" ins(%a, %b : {types[0]}, {types[1]}) outs(%c : {types[2]}) -> {types[2]}"
        )
        if cast == "unsigned":
            arrays[:2] = (array % 256**element.size for array, element in zip(arrays[:2], elements, strict=False))
        wanted = arrays[2] + np.einsum("...{},...{}->...{}".format(*axes), *arrays[:2])
        case.tile_result("d", elements[2], wanted.shape[1:], elements[2].array(wanted), equality=any_nan_or_zero)
        yield case


def chains(draw):
    """As in attention: one product's sums are a factor of the next, in a loop, and feed a reduction and an atomic."""
    for side in (0, 1):
        element, launch = draw.pick([F16, BF16]), Launch((draw.lanes * draw.pick([1, 2, 4]),), 2)
        rows, keys, width = draw.pick([(64, 32, 16), (64, 24, 8), (20, 9, 5)])
        case = TileCase(f"chain of {element} {rows}x{keys}x{width} on side {side}", launch)
        q, k = np.sign(small(draw, 2, rows, width)), np.sign(small(draw, 2, keys, width))
        kept = (rows, width) if side == 0 else (keys, width)
        queries, values = case.load("q", element, q), case.load("k", element, k)
        scores, weights, sums = F32.tensor((rows, keys)), element.tensor((rows, keys)), F32.tensor(kept)
        turned = element.tensor((width, keys)), element.tensor((keys, rows))
        second = f"%p, %k, %old : {weights}, {values}" if side == 0 else f"%pt, %q, %old : {turned[1]}, {queries}"
        total = case.buffer("total", F32, np.ones(kept), written=True)
        case.emit(f"""
            %none = arith.constant dense<0.0> : {scores}
            %start = arith.constant dense<0.0> : {sums}
            %kt = tile.transpose %k [1, 0] : {values} -> {turned[0]}
            %o, %last = scf.for %i = %c0 to %c3 step %c1 iter_args(%old = %start, %s0 = %none) -> ({sums}, {scores}) {{
              %s = tile.matmul %q, %kt, %s0 : {queries}, {turned[0]}, {scores}
              %p = arith.truncf %s : {scores} to {weights}
              %pt = tile.transpose %p [1, 0] : {weights} -> {turned[1]}
              %new = tile.matmul {second}, {sums}
              scf.yield %new, %s : {sums}, {scores}
            }}
            %peak = tile.reduce max %last axis(1) nan(propagate) : {scores} -> {F32.tensor((rows,))}
            tile.atomic_rmw add %o, {total}[%c0, %c0] order(relaxed) : {sums}, {total.type}""")
        s = q @ k.swapaxes(1, 2)
        case.tile_result("peak", F32, (rows,), F32.array(3 * s.max(2)), equality=any_nan_or_zero)
        case.expect("total", F32.array(1 + 6 * (s @ k if side == 0 else s.swapaxes(1, 2) @ q).sum(0)), any_nan_or_zero)
        yield case


suite.main(random_shapes, warpgroups, special_values, large, linalg_forms, chains)
