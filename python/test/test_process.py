"""Signals, forks, crashes and exits while the package works. Each test is a program of its own."""

import signal
import subprocess
import sys
import textwrap

import pytest

PRELUDE = """
import faulthandler, itertools, os, signal, sys, threading, time
import numpy as np
import tile_mlir as T

@T.kernel(threads=32)
def fill(out, *, value):
    T.store(out, T.cumsum(T.full(64, value, T.int32)))

@T.kernel(threads=1)
def count(counter, step):
    def turn():
        T.atomic_add(counter, step.astype(T.int64), memory_order="relaxed")
    T.while_loop(lambda: T.atomic_load(counter, memory_order="relaxed") >= 0, turn)

counter = np.zeros(1, np.int64)

def launch(value):
    out = np.zeros(64, np.int32)
    fill.launch(out, grid=1, value=value)
    assert out[-1] == 64 * value

def fail(_):
    try:
        T.compile("not MLIR", "sm_90")
    except T.CompileError:
        pass

def interrupt():
    while not counter[0]:
        time.sleep(0.001)
    os.kill(os.getpid(), signal.SIGINT)

def in_background(work):
    '''Returns when `work` has run once, or the counter has moved.'''
    def repeat():
        for turn in itertools.count():
            work(turn)
            counter[0] += 1
    threading.Thread(target=repeat, daemon=True).start()
    while not counter[0]:
        time.sleep(0.001)
"""


def run(program, *options):
    command = [sys.executable, *options, "-c", PRELUDE + textwrap.dedent(program)]
    return subprocess.run(command, capture_output=True, text=True, timeout=120)


def test_ctrl_c_stops_the_cpu_device():
    done = run("""
        signal.signal(signal.SIGINT, signal.default_int_handler)
        threading.Thread(target=interrupt).start()
        try:
            count.launch(counter, 1, grid=1)
        except KeyboardInterrupt:
            counter[0] = 5
            count.launch(counter, -1, grid=1)
            print(counter[0])
    """)
    assert (done.stdout, done.returncode) == ("-1\n", 0), done.stderr


def test_a_handler_that_returns_lets_the_launch_go_on():
    done = run("""
        def finish(*_):
            count.launch(np.array([3]), -1, grid=1)  # the module that is running
            counter[0] = -1 << 62
        signal.signal(signal.SIGINT, finish)
        threading.Thread(target=interrupt).start()
        count.launch(counter, 1, grid=1)
        print(counter[0] < 0)
    """)
    assert (done.stdout, done.returncode) == ("True\n", 0), done.stderr


@pytest.mark.parametrize(
    "work", ["lambda _: launch(1)", "launch", "fail", "lambda _: count.launch(counter, 1, grid=1)"]
)
def test_exit_while_a_daemon_thread_works(work):
    done = run(f"in_background({work})")
    assert (done.stderr, done.returncode) == ("", 0)


def test_fork_while_a_thread_compiles():
    done = run("""
        in_background(launch)
        for _ in range(6):
            time.sleep(0.005)
            if not (child := os.fork()):
                signal.alarm(60)
                launch(int(counter[0]))  # the very module that the other thread was working on
                os._exit(0)
            print(os.waitpid(child, 0)[1], end="")
    """)
    assert (done.stdout, done.returncode) == ("000000", 0), done.stderr


def test_fork_while_a_thread_runs_an_endless_kernel():
    done = run("""
        in_background(lambda _: count.launch(counter, 1, grid=1))
        if not (child := os.fork()):
            signal.alarm(60)
            count.launch(np.array([3]), -1, grid=1)
            sys.exit(7)
        print(os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]))
    """)
    assert (done.stdout, done.returncode) == ("7\n", 0), done.stderr


OVERFLOW = "faulthandler._stack_overflow()"


@pytest.mark.parametrize(
    "program",
    [f"launch(1); {OVERFLOW}", "launch(1); faulthandler._read_null()", f"in_background(fail); {OVERFLOW}"],
)
def test_faulthandler_reports_a_crash(program):
    done = run(program, "-X", "faulthandler")
    assert done.returncode == -signal.SIGSEGV and "Fatal Python error: Segmentation fault" in done.stderr


def test_faulthandler_may_start_after_the_import():
    done = run(f"launch(1); faulthandler.enable(); launch(2); {OVERFLOW}")
    assert done.returncode == -signal.SIGSEGV and "Fatal Python error: Segmentation fault" in done.stderr
