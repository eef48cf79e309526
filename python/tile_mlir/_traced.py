"""The module of a traced kernel. Its source is all that it depends on, so its code can be kept on disk."""

import json
from dataclasses import dataclass
from typing import Any

from . import _disk, _native
from ._module import Module


@dataclass(frozen=True)
class Options:
    """What a module takes beside its source."""

    target: str
    seed: int
    check_races: bool


class TracedModule(Module):
    def __init__(self, text: str, options: Options) -> None:
        super().__init__(text, options.target, seed=options.seed, check_races=options.check_races)
        self._options = options
        self._saved_bytes: dict[bool, int] = {}

    def __reduce__(self) -> tuple[object, ...]:
        return TracedModule, (self.source.decode(), self._options)

    def _entry(self, simulate: bool) -> object:
        return "program", self.target, simulate, self.source

    def _lower(self, simulate: bool) -> _native.Program:
        if (data := _disk.read(self._entry(simulate))) is None:
            return super()._lower(simulate)
        remarks, _, saved = data.partition(b"\n")
        self._reporter.remarks.extend(json.loads(remarks))
        self._saved_bytes[simulate] = len(saved)
        return _native.Program(self._parsed, self.target, self._bare_pointers, simulate, saved)

    def _note_output(self, simulate: bool) -> None:
        # A warning comes only from compiling, and the next process should see it too.
        if self._reporter.has_warned or _disk.path_of(self._entry(simulate)) is None:
            return
        saved = self._programs[simulate].save()
        if self._saved_bytes.get(simulate) != len(saved):
            self._saved_bytes[simulate] = len(saved)
            _disk.write(self._entry(simulate), json.dumps(self._remarks[simulate]).encode() + b"\n" + saved)

    def launch(self, name: str, /, *arguments: object, **options: Any) -> None:
        """As the kernel's own `launch` does, this leaves out the arguments that are None."""
        super().launch(name, *_native.without_none(arguments), **options)
