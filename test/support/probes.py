"""Kernels of one op each, for tests that read what the compiler makes of them."""

from dataclasses import dataclass

from elements import I1, I8, Element
from kernel import WORKGROUP, clauses, memref
from operations import Operation

SPACES = ("global", "workgroup", "generic", "global pointer", "workgroup pointer")


def module(probes):
    """Probe N is the kernel `kN`."""
    return "gpu.module @probes {\n" + "".join(probe.kernel(f"k{n}") for n, probe in enumerate(probes)) + "}\n"


def _kernel(name, parameters, lines, threads, attribution=""):
    known = threads and f"attributes {{known_block_size = array<i32: {threads}, 1, 1>}}"
    header = clauses(f"gpu.func @{name}({', '.join(parameters)})", attribution, "kernel", known)
    body = ["%c0 = arith.constant 0 : index", "%tid = gpu.thread_id x", *filter(None, lines), "gpu.return"]
    return f"  {header} {{\n" + "".join(f"    {line}\n" for line in body) + "  }\n"


def _read(name, element, width):
    """Lines that load each thread's %name from %data, and `_write` the reverse."""
    type = memref(element, "??")
    if width is None:
        return f"%{name} = memref.load %data[%tid, %c0] : {type}"
    return f"%{name} = vector.load %data[%tid, %c0] : {type}, {element.vector(width)}"


def _write(name, element, width):
    type = memref(element, "??")
    if width is None:
        return f"memref.store %{name}, %data[%tid, %c0] : {type}"
    return f"vector.store %{name}, %data[%tid, %c0] : {type}, {element.vector(width)}"


@dataclass(frozen=True)
class Atomic:
    """`op` is rmw, cas, load, store or fence. `after_store` leaves a plain store in flight before it."""

    op: str
    element: Element
    operation: Operation | None = None
    width: int | None = None
    order: str = "relaxed"
    scope: str = "device"
    space: str = "global"
    used: bool = True
    masked: bool = False
    promises: str = ""
    after_store: bool = False

    def __str__(self):
        words = (self.op, self.operation, self.element.vector(self.width), self.order, self.scope, self.space)
        flags = [name for name in ("used", "masked", "after_store") if getattr(self, name)]
        return clauses(*(str(word) for word in words if word), *flags, self.promises)

    def kernel(self, name):
        element, width, type = self.element, self.width, self.element.vector(self.width)
        parameters = [f"%data: {memref(element, '??')}", "%flag: memref<?xi32>", "%i: index", "%mask: i1"]
        pointers = {"generic": "!llvm.ptr", "global pointer": "!llvm.ptr<1>", "workgroup pointer": "!llvm.ptr<3>"}
        lines, attribution = [_read("v", element, width), "%j = arith.addi %i, %tid : index"], ""
        if self.space in pointers:
            destination, address = pointers[self.space], "%p"
            lines += ["%bits = arith.index_cast %j : index to i64", f"%p = llvm.inttoptr %bits : i64 to {destination}"]
        else:
            shared = self.space == "workgroup"
            destination, address = memref(element, [64], WORKGROUP) if shared else memref(element, "?"), "%m[%j]"
            attribution = f"workgroup(%m : {destination})" * shared
            parameters += [] if shared else [f"%m: {destination}"]
        if self.after_store:
            lines += ["%one = arith.constant 1 : i32", "memref.store %one, %flag[%tid] : memref<?xi32>"]
        ordering = f"order({self.order}) scope({self.scope})"
        policy = self.operation and self.operation.policy
        rest = (
            f"{clauses(address, self.masked and 'if %mask', ordering, policy, self.promises)} : {type}, {destination}"
        )
        if self.op == "cas":
            lines += [_read("new", element, width).replace("%tid", "%j"), f"%r, %ok = tile.atomic_cas %v, %new, {rest}"]
        elif self.op == "rmw":
            lines.append(f"%r = tile.atomic_rmw {self.operation.kind} %v, {rest}")
        else:
            ops = {"load": f"%r = tile.atomic_load {rest}", "store": f"tile.atomic_store %v, {rest}"}
            lines.append(ops.get(self.op, f"tile.fence {ordering}"))
        if self.op == "load" or (self.used and self.op in ("rmw", "cas")):
            lines.append(_write("r", element, width))
        if attribution:
            # LLVM deletes a buffer that is only read or only written, unless its address gets out.
            lines += [
                f"%start = memref.extract_aligned_pointer_as_index %m : {destination} -> index",
                "%escapes = arith.index_cast %start : index to i32",
                "memref.store %escapes, %flag[%c0] : memref<?xi32>",
            ]
        return _kernel(name, parameters, lines, None, attribution)


@dataclass(frozen=True)
class Collective:
    """`op` takes %v to %r, of the same type unless `result` is given."""

    op: str
    element: Element
    width: int | None = None
    threads: int | None = 256
    result: Element | None = None

    def __str__(self):
        return f"{self.op} on {self.element.vector(self.width)} in {self.threads or 'any number of'} threads"

    def kernel(self, name):
        element, width, result = self.element, self.width, self.result or self.element
        result_width = None if self.result else width
        stored, kept = I8 if element is I1 else element, I8 if result is I1 else result
        lines = [_read("byte" if element is I1 else "v", stored, width)]
        if element is I1:
            lines.append(f"%v = arith.trunci %byte : {I8.vector(width)} to {I1.vector(width)}")
        lines.append(f"%r = {self.op}")
        if result is I1:
            lines.append(f"%wide = arith.extui %r : {I1.vector(result_width)} to {I8.vector(result_width)}")
        lines.append(_write("wide" if result is I1 else "r", kept, result_width).replace("%data", "%out"))
        parameters = [f"%data: {memref(stored, '??')}", f"%out: {memref(kept, '??')}", "%lanes: i64", "%offset: i32"]
        return _kernel(name, parameters, lines, self.threads)
