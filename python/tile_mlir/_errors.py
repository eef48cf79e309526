"""Turns the compiler's diagnostics into exceptions and warnings."""

import linecache
import warnings
from dataclasses import dataclass, field

MAX_QUOTED_CHARACTERS = 300


class Error(Exception):
    """The base of the errors that the compiler and the runtime report."""


class CompileError(Error):
    """A kernel cannot be compiled."""


class LaunchError(Error):
    """A kernel cannot be launched as asked, or failed as it ran."""


@dataclass
class Reporter:
    """Quotes the line of each diagnostic: from `source` if it is in the file `name`, and else from the disk."""

    name: str = ""
    source: bytes = b""
    remarks: list[str] = field(default_factory=list)
    has_warned: bool = False

    def quote(self, file: str, line: int) -> str:
        if file == self.name:
            text = b"".join(self.source.split(b"\n")[line - 1 : line]).decode("utf-8-sig", "replace")
        else:
            text = linecache.getline(file, line)
        return f"\n    {text.strip()[:MAX_QUOTED_CHARACTERS]}" if text.strip() else ""

    def __call__(self, diagnostics: list[tuple[str, str, int, int, str]], launching: bool) -> None:
        lines: list[str] = []
        for severity, file, line, column, message in diagnostics:
            if not message.startswith("see current operation"):
                located = f"{file}:{line}:{column}: {severity}: {message}{self.quote(file, line)}" if line else message
                (self.remarks if severity == "remark" else lines).append(located)
        text = "\n".join(lines)
        severities = {severity for severity, *_ in diagnostics}
        if "error" in severities:
            raise (LaunchError if launching else CompileError)(text)
        if "warning" in severities:
            self.has_warned = True
            warnings.warn(text, stacklevel=2)
