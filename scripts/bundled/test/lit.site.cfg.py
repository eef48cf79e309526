"""Where a bundle keeps what the tests need."""

from pathlib import Path

bundle = Path(__file__).resolve().parent.parent
config.test_exec_root = str(bundle / "results")
config.tool_dirs = [str(bundle / "bin")]
config.python_dir = str(bundle / "python")

lit_config.load_config(config, str(bundle / "test/lit.cfg.py"))
