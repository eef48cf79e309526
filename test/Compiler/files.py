# RUN: %python %s
"""All three tools take a file as people save it, and a failure leaves the old output alone."""

import codecs
import subprocess
import tempfile
from pathlib import Path

SOURCE = """\
// Déjà vu
module attributes {gpu.container_module} {
  gpu.module @first {
    gpu.func @greet(%n: i32) kernel {
      gpu.printf "got %d\\n", %n : i32
      gpu.return
    }
    gpu.func @idle() kernel { gpu.return }
  }
  gpu.module @second {
    gpu.func @other() kernel {
      gpu.printf "other\\n"
      gpu.return
    }
  }
  func.func @host(%one: index, %n: i32) {
    gpu.launch_func @first::@greet blocks in (%one, %one, %one) threads in (%one, %one, %one) args(%n : i32)
    return
  }
}
"""
COMMANDS = {
    ("tile-opt", "--tile-to-nvvm=chip=sm_90"): [b"llvm.func @greet", b"llvm.func @other", b"func.func @host"],
    ("tile-compile", "--target=sm_90"): [b".entry greet", b".entry idle", b".entry other"],
    ("tile-run", "--device=cpu", "--kernel=greet", "--arg=7"): [b"got 7\n"],
}


def run(*command, text=b"", status=0):
    done = subprocess.run(command, input=text, capture_output=True)
    assert done.returncode == status, (command, done.stderr)
    return done.stdout if status == 0 else done.stderr


with tempfile.TemporaryDirectory(prefix="é ") as folder:
    path, clean = Path(folder, "my kernel ü.mlir"), SOURCE.encode()
    windows = SOURCE.replace("\n", "\r\n")
    forms = {
        "CRLF and a byte-order mark": codecs.BOM_UTF8 + windows.encode(),
        "Latin-1 with no last newline": SOURCE.rstrip().encode("latin-1"),
        "bytecode": run("tile-opt", "--emit-bytecode", text=clean),
    }
    for command, parts in COMMANDS.items():
        wanted = run(*command, "-", text=clean)
        assert all(part in wanted for part in parts), wanted
        for name, contents in forms.items():
            path.write_bytes(contents)
            assert run(*command, path) == wanted, (command, name)
        assert run(*command, "-", text=forms["bytecode"]) == wanted
        assert b"error" in run(*command, "-", text=forms["bytecode"][:200], status=1)
        assert b"missing.mlir" in run(*command, Path(folder, "missing.mlir"), status=1)

    for command in list(COMMANDS)[:2]:
        path.write_bytes(clean[:-9])
        run(*command, path, "-o", path, status=1)
        assert path.read_bytes() == clean[:-9] and list(Path(folder).iterdir()) == [path]
        path.write_bytes(clean)
        assert b"cannot write" in run(*command, path, "-o", Path(folder, "no", "folder"), status=1)
        run(*command, path, "-o", path)
        assert path.read_bytes() == run(*command, "-", text=clean)
