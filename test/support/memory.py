"""A memref of any layout in any memory space, cut from a larger buffer whose other elements must not change."""

import math

import numpy as np
from checks import exact, require_equal
from elements import I1
from kernel import GLOBAL, WORKGROUP, junk, memref

DENSE_LAYOUTS = ("static", "dynamic")
LAYOUTS = (*DENSE_LAYOUTS, "inset", "strided", "transposed", "opaque")
# The generic ones choose between the two spaces at run time, so that the compiler can prove nothing.
SPACES = ("default", "global", "workgroup", "generic-global", "generic-workgroup")


def _row_major(shape):
    return [math.prod(shape[axis + 1 :]) for axis in range(len(shape))]


class Memory:
    """Once opened, %name has `type` and `shape`. Each block has a copy of its own of workgroup memory.

    Elements are numbered as cells: in row-major order, copy after copy.
    """

    def __init__(self, case, name, element, shape, layout="static", space="default"):
        self.case, self.name, self.element, self.shape = case, name, element, tuple(shape)
        self.layout, self.space = layout if shape else "static", space
        self.per_block = space.endswith("workgroup")
        self.copies = case.launch.grid if self.per_block else 1
        self.size = self.copies * math.prod(shape)
        self.address_space = {"global": GLOBAL, "workgroup": WORKGROUP}.get(space)

        self.origin, self.steps, self.whole = [0] * len(shape), [1] * len(shape), list(shape)
        if self.layout in ("inset", "opaque"):
            # At most two axes get a border, which keeps the buffer small.
            self.origin[-2:] = [1] * len(shape[-2:])
            self.whole = [extent + 2 * start for extent, start in zip(shape, self.origin, strict=True)]
        elif self.layout == "strided":
            self.steps[-1], self.whole[-1] = 2, 2 * shape[-1]
        self.offset = int(np.dot(self.origin, _row_major(self.whole)))
        self.strides = [step * stride for step, stride in zip(self.steps, _row_major(self.whole), strict=True)]
        if self.layout == "transposed":
            self.strides = _row_major(shape[::-1])[::-1]
        places = self.offset + sum(
            index * stride for index, stride in zip(np.indices(shape), self.strides, strict=True)
        )
        self.places = (np.arange(self.copies)[:, None] * math.prod(self.whole) + np.ravel(places)).ravel()

    def __str__(self):
        return f"%{self.name}"

    def cells(self, block, *indices):
        """The cell that `block` reaches with `indices`, or -1 outside the memref."""
        block, *indices = np.broadcast_arrays(block, *indices)
        cell, inside = (block if self.per_block else np.zeros_like(block)), True
        for index, extent in zip(indices, self.shape, strict=True):
            cell, inside = cell * extent + index, inside & (index >= 0) & (index < extent)
        return np.where(inside, cell, -1)

    def open(self, contents, written=True, alignment=None):
        case, name, element = self.case, self.name, self.element
        self.initial = element.array(contents).ravel()
        self.backing = junk(element, self.copies * math.prod(self.whole))
        self.backing[self.places] = self.initial
        whole = memref(element, self.whole, self.address_space)
        base = f"%{name}.buffer"
        if self.per_block:
            self.buffer = case.buffer(f"{name}.buffer", element, self.backing.reshape(self.copies, -1), written)
        else:
            dynamic = self.layout == "dynamic" and self.space != "generic-global"
            shaped = self.backing.reshape(self.whole)
            self.buffer = case.buffer(f"{name}.buffer", element, shaped, written, dynamic, self.address_space)
            whole = self.buffer.type
        if self.per_block or self.space == "generic-global":
            self.shared_type = case.workgroup(f"{name}.shared", element, self.whole, alignment)
        if self.per_block:
            self._copy(into_workgroup=True)
            base = f"%{name}.shared"
        if self.space.startswith("generic"):
            other = case.buffer(f"{name}.decoy", element, junk(element, self.whole)) if self.per_block else self.buffer
            choice = case.buffer(f"{name}.choice", I1, [self.per_block])
            case.emit(f"""
                %{name}.is_shared = memref.load {choice}[%c0] : {choice.type}
                %{name}.cast = memref.memory_space_cast %{name}.shared : {self.shared_type} to {whole}
                %{name}.generic = arith.select %{name}.is_shared, %{name}.cast, {other} : {whole}""")
            base = f"%{name}.generic"
        self._view(base, whole)
        return self

    def _view(self, base, whole):
        element, space, rank = self.element, self.address_space, len(self.shape)
        strided = memref(element, self.shape, f"strided<{self.strides}, offset: {self.offset}>", space)
        if self.layout in DENSE_LAYOUTS:
            self.type = memref(element, "?" * rank if self.layout == "dynamic" else self.shape, space)
            self.case.emit(f"{self} = memref.cast {base} : {whole} to {self.type}")
        elif self.layout == "transposed":
            self.type = strided
            view = f"offset: [0], sizes: {list(self.shape)}, strides: {self.strides}"
            self.case.emit(f"{self} = memref.reinterpret_cast {base} to {view} : {whole} to {strided}")
        else:
            unknown = f"strided<[{', '.join('?' * rank)}], offset: ?>"
            self.type = memref(element, "?" * rank, unknown, space) if self.layout == "opaque" else strided
            self.case.emit(f"""
                {self}.view = memref.subview {base}{self.origin} {list(self.shape)} {self.steps} : {whole} to {strided}
                {self} = memref.cast {self}.view : {strided} to {self.type}""")

    def _copy(self, into_workgroup):
        size = math.prod(self.whole)
        flat_type = memref(self.element, [size], WORKGROUP)
        flat = f"{self}.flat.{'in' if into_workgroup else 'out'}"
        ends = [f"{self.buffer}[%bid, {self}.i] : {self.buffer.type}", f"{flat}[{self}.i] : {flat_type}"]
        source, destination = ends if into_workgroup else ends[::-1]
        view = f"offset: [0], sizes: [{size}], strides: [1]"
        self.case.emit(f"""
            {flat} = memref.reinterpret_cast {self}.shared to {view} : {self.shared_type} to {flat_type}
            gpu.barrier
            scf.for {self}.i = %tid to %c{size} step %threads {{
              {self}.x = memref.load {source}
              memref.store {self}.x, {destination}
            }}
            gpu.barrier""")

    def close(self):
        """Follows the last access, if the contents are to be read."""
        if self.per_block:
            self._copy(into_workgroup=False)

    def final(self, results):
        """The cells after the run."""
        got = results[self.buffer.name].ravel()
        surroundings = got.copy()
        surroundings[self.places] = self.initial
        require_equal(f"the buffer around {self}", surroundings, self.backing, exact)
        return got[self.places]

    def pointer(self, name, indices):
        """Defines %name as the address of an element, and returns its type."""
        type = {GLOBAL: "!llvm.ptr<1>", WORKGROUP: "!llvm.ptr<3>"}.get(self.address_space, "!llvm.ptr")
        self.case.emit(f"""
            %{name}.base = memref.extract_aligned_pointer_as_index {self} : {self.type} -> index
            %{name}.0 = arith.addi %{name}.base, %c{self.offset * self.element.size} : index""")
        for axis, (index, stride) in enumerate(zip(indices, self.strides, strict=True)):
            self.case.emit(f"""
                %{name}.step{axis} = arith.muli {index}, %c{stride * self.element.size} : index
                %{name}.{axis + 1} = arith.addi %{name}.{axis}, %{name}.step{axis} : index""")
        self.case.emit(f"""
            %{name}.bits = arith.index_cast %{name}.{len(indices)} : index to i64
            %{name} = llvm.inttoptr %{name}.bits : i64 to {type}""")
        return type
