#!/usr/bin/env python3
"""Time and memory of `memopt-opt --memopt-pipeline` on growing programs, as a Markdown table.

The yardstick is `mlir-opt` reading and printing the same file.

    tools/benchmark_scaling.py
    tools/benchmark_scaling.py --buffers 50000 layers
"""

import argparse
import os
import sys
import tempfile
import time
from pathlib import Path

from mlir_memopt.toolchain import find_tool

ROWS, WIDE = "memref<64x32xf32>", "memref<64x256xf32>"
UP, DOWN = "memref<32x256xf32>", "memref<256x32xf32>"
SIGNATURE = f"%x0: {ROWS}, %up: {UP}, %down: {DOWN}, %result: {ROWS}"


def new(name, kind, op, inputs, kinds):
    yield f"{name} = memref.alloc() : {kind}"
    if op == "matmul":
        yield f"linalg.fill ins(%zero : f32) outs({name} : {kind})"
    yield f"linalg.{op} ins({inputs} : {kinds}) outs({name} : {kind})"


def finish(value):
    yield f"linalg.mul ins({value}, %result : {ROWS}, {ROWS}) outs(%result : {ROWS})"


def elementwise(count):
    """Everything happens in place."""
    for n in range(count):
        yield from new(f"%x{n + 1}", ROWS, "exp", f"%x{n}", ROWS)
    yield from finish(f"%x{count}")


def copies(count):
    """Everything is elided."""
    for n in range(count):
        yield from new(f"%x{n + 1}", ROWS, "copy", f"%x{n}", ROWS)
    yield from finish(f"%x{count}")


def saved(count):
    """Every value is kept for a backward pass."""
    yield from elementwise(count)
    for n in reversed(range(1, count)):
        yield from finish(f"%x{n}")


def layers(count):
    """Every feed-forward block is sliced."""
    for n in range(count // 4):
        yield from new(f"%h{n}", WIDE, "matmul", f"%x{n}, %up", f"{ROWS}, {UP}")
        yield from new(f"%g{n}", WIDE, "tanh", f"%h{n}", WIDE)
        yield from new(f"%y{n}", ROWS, "matmul", f"%g{n}, %down", f"{WIDE}, {DOWN}")
        yield from new(f"%x{n + 1}", ROWS, "add", f"%x{n}, %y{n}", f"{ROWS}, {ROWS}")
    yield from finish(f"%x{count // 4}")


def parallel(count):
    """Many parallel loops, each with an arena of its own."""
    for n in range(count // 2):
        yield f"scf.forall (%i{n}) in (1) {{"
        yield from new("%h", WIDE, "matmul", "%x0, %up", f"{ROWS}, {UP}")
        yield from new("%y", ROWS, "matmul", "%h, %down", f"{WIDE}, {DOWN}")
        yield from finish("%y")
        yield "}"


def run(*command):
    """Seconds and peak resident MiB, the better of two runs."""
    figures = []
    for _ in range(2):
        start = time.perf_counter()
        _, status, usage = os.wait4(os.spawnv(os.P_NOWAIT, command[0], command), 0)
        if status:
            sys.exit(f"{command[0]} failed")
        figures.append((time.perf_counter() - start, usage.ru_maxrss / 1024))
    return min(figures)


def main():
    shapes = {shape.__name__: shape for shape in (elementwise, copies, saved, layers, parallel)}
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("shapes", nargs="*", metavar="SHAPE", help=", ".join(shapes))
    parser.add_argument("--buffers", type=int, default=20_000)
    arguments = parser.parse_args()
    memopt = str(Path(sys.executable).with_name("memopt-opt"))

    print("| Shape | mlir-opt | memopt-opt | Time | Memory | For 10x the input |")
    print("|---|--:|--:|--:|--:|--:|")
    for name in arguments.shapes or shapes:
        with tempfile.TemporaryDirectory() as directory:
            path, ours = Path(directory, "input.mlir"), []
            for count in (arguments.buffers // 10, arguments.buffers):
                body = "\n".join(["%zero = arith.constant 0.0 : f32", *shapes[name](count)])
                path.write_text(f"func.func @main({SIGNATURE}) {{\n{body}\nreturn\n}}\n")
                ours.append(run(memopt, "--memopt-pipeline", str(path), "-o", os.devnull))
            seconds, resident = run(find_tool("mlir-opt"), str(path), "-o", os.devnull)
        (small, _), (large, our_resident) = ours
        print(
            f"| {name} | {seconds:.1f} s | {large:.1f} s | {large / seconds:.1f}x "
            f"| {our_resident / resident:.1f}x | {large / small:.1f}x |",
            flush=True,
        )


if __name__ == "__main__":
    main()
