# RUN: %python %s %{device}
"""Random kernels that mix both levels. Every chip runs the same ones, as written and after MLIR's clean-ups."""

from dataclasses import replace

import suite
from draws import Draw
from mixed_programs import mixed_program
from tiles import launches


def kernels(context):
    for number, launch in enumerate(launches(Draw(context.seed), 16 if context.on_gpu else 4, grid=2)):
        for passes in ((), ("--canonicalize", "--cse")):
            yield mixed_program(Draw(context.seed, number), replace(launch, passes=passes), length=3)


suite.main(kernels)
