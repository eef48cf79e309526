"""Times kernels written in `tile` beside their peers. Run `python3 -m benchmarks --help`."""
