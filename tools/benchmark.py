#!/usr/bin/env python3
"""Measure the pipeline on models, and print a Markdown table.

The models are tensor programs with a function @main, as tools/export_model.py writes them.

    tools/benchmark.py memory models/*.mlir.gz --peers tools/peers.json
    tools/benchmark.py int8 models/*.tflite --peers tools/peers.json
    tools/benchmark.py shares models/*.mlir.gz
    tools/benchmark.py in-place models/roberta.mlir.gz
    tools/benchmark.py run-time examples/encoder.mlir
    tools/benchmark.py compile-time models/*.mlir.gz
"""

import argparse
import gzip
import json
import subprocess
import sys
import tempfile
import time
from itertools import pairwise
from pathlib import Path
from statistics import geometric_mean

from mlir import ir
from mlir.dialects import bufferization

from mlir_memopt import analyze, compile_model, run_pipeline
from mlir_memopt.execution import Settings, measure
from mlir_memopt.toolchain import find_tool

BUFFERIZE_ONLY = (
    "one-shot-bufferize{bufferize-function-boundaries"
    " function-boundary-type-conversion=identity-layout-map},canonicalize,cse,canonicalize"
)
FREE_EARLY = "buffer-deallocation-pipeline,func.func(optimize-allocation-liveness)"
BUFFERIZE = f"{BUFFERIZE_ONLY},buffer-deallocation-pipeline"
UPSTREAM_BEST = f"{BUFFERIZE_ONLY},{FREE_EARLY}"
PEERS = ("LLVM 24", "IREE", "XLA", "ExecuTorch")
FUSE = "linalg-fuse-elementwise-ops,canonicalize,cse"
AS_LOOPS = "func.func(convert-linalg-to-affine-loops),memopt-pipeline"
STAGES = {
    "split": "memopt-split-lifetimes",
    "shrink": "memopt-shrink",
    "fold": "memopt-fold-views{keep-packing=true}",
    "in place": "memopt-inplace",
    "schedule": "memopt-schedule",
    "recompute": "memopt-rematerialize{min-bytes=1024}",
    "slice": "memopt-slice",
    "plan": "memopt-plan",
}
DYNAMIC_SIZE = 24
REPEATS = 3


def read(path):
    with (gzip.open if path.suffix == ".gz" else open)(path, "rt") as file:
        return file.read()


def transformed(text, pipeline):
    module = ir.Module.parse(text, ir.Context())
    run_pipeline(module, pipeline)
    return module.operation.get_asm(enable_debug_info=True)


def dry_run(text):
    return measure(text, settings=Settings(dry=True, size=DYNAMIC_SIZE))


def mebibytes(count):
    return "" if count is None else f"{count / 2**20:.2f}"


def memory(path, peers):
    text = read(path)
    bufferized = transformed(text, BUFFERIZE)
    upstream = (transformed(text, first + UPSTREAM_BEST) for first in ("", f"{FUSE},"))
    others = {
        "upstream best": min(dry_run(each).peak for each in upstream),
        **{peer: peers.get(peer) for peer in PEERS},
    }
    ours = dry_run(transformed(bufferized, "memopt-pipeline"))
    return {
        "bufferized": mebibytes(dry_run(bufferized).peak),
        **{peer: mebibytes(peak) for peer, peak in others.items()},
        "memopt": mebibytes(ours.peak),
        "from loops": mebibytes(dry_run(transformed(bufferized, AS_LOOPS)).peak),
        "mallocs": ours.mallocs,
        "of upstream": ours.peak / others["upstream best"],
        "of the best": ours.peak / min(filter(None, others.values())),
    }


def int8(path, peers):
    """The arena of a library for the Cortex-M4, which holds the input and output as theirs do."""
    with tempfile.TemporaryDirectory() as folder:
        library = compile_model(path, folder, target="cortex-m4")
    return {
        **{peer: f"{size:,}" for peer, size in peers.items()},
        "memopt": f"{library.arena_bytes:,}",
        "stack": f"{library.stack_bytes:,}",
        "of the best": library.arena_bytes / min(peers.values()),
    }


def shares(path, peers):
    """The reported peak after each pass, over the peak before it."""
    module = ir.Module.parse(read(path), ir.Context())
    run_pipeline(module, BUFFERIZE)
    shapes = {
        index: [DYNAMIC_SIZE if size < 0 else size for size in argument.type.shape]
        for index, argument in enumerate(ir.SymbolTable(module.operation)["main"].arguments)
    }
    peaks = []
    for pipeline in ("", *STAGES.values()):
        run_pipeline(module, pipeline)
        peaks.append(analyze(module, shapes=shapes)["main"].peak_requested_bytes)
    return dict(zip(STAGES, (after / before for before, after in pairwise(peaks)), strict=True))


def in_place(path, peers):
    """What memopt-inplace alone removes, once each linalg op that can has its own allocation."""
    module = ir.Module.parse(read(path), ir.Context())
    for op in all_ops(module):
        if op.name.startswith("linalg.") and op.regions and len(op.results) == 1:
            init = op.operands[-1]
            if init.type.has_static_shape and not any(op.regions[0].blocks[0].arguments[-1].uses):
                with ir.InsertionPoint(op), op.location:
                    op.operands[len(op.operands) - 1] = bufferization.alloc_tensor(init.type, [])
    run_pipeline(module, BUFFERIZE)
    before = allocations(module)
    elementwise = sum(map(is_elementwise_result, before))
    size = dry_run(str(module)).allocated
    run_pipeline(module, "memopt-inplace")
    removed = len(before) - len(allocations(module))
    return {
        "allocations": len(before),
        "element-wise results": elementwise,
        "removed": removed,
        "of those": removed / elementwise,
        "of all": removed / len(before),
        "of bytes": 1 - dry_run(str(module)).allocated / size,
    }


def all_ops(module):
    ops = []
    module.operation.walk(lambda op: ops.append(op) or ir.WalkResult.ADVANCE)
    return ops


def allocations(module):
    return [op.result for op in all_ops(module) if op.name == "memref.alloc"]


def is_elementwise_result(buffer):
    """Whether an all-parallel generic writes it, and has an input of the same type."""
    for use in buffer.uses:
        op = use.owner.operation
        if op.name == "linalg.generic" and use.operand_number == len(op.operands) - 1:
            is_parallel = "reduction" not in str(op.attributes["iterator_types"])
            return is_parallel and buffer.type in [value.type for value in op.operands][:-1]
    return False


def run_time(path, peers):
    programs = [transformed(read(path), BUFFERIZE + last) for last in ("", ",memopt-pipeline")]
    settings = Settings(opt_level=2, size=DYNAMIC_SIZE)
    runs = [[measure(each, settings=settings).seconds for each in programs] for _ in range(REPEATS)]
    before, after = map(min, zip(*runs, strict=True))
    return {"before": f"{before:.2f} s", "after": f"{after:.2f} s", "ratio": after / before}


def compile_time(path, peers):
    text = read(path)

    def seconds(*command):
        start = time.perf_counter()
        subprocess.run(command, input=text.encode(), stdout=subprocess.DEVNULL, check=True)
        return time.perf_counter() - start

    commands = (
        (find_tool("mlir-opt"), f"--pass-pipeline=builtin.module({UPSTREAM_BEST})"),
        (Path(sys.executable).with_name("memopt-opt"), "--memopt-pipeline"),
    )
    theirs, ours = (min(seconds(*command) for _ in range(REPEATS)) for command in commands)
    return {"mlir-opt": f"{theirs:.2f} s", "memopt-opt": f"{ours:.2f} s", "ratio": ours / theirs}


def print_row(*cells):
    texts = (f"{cell:.2f}" if isinstance(cell, float) else str(cell) for cell in cells)
    print("|", " | ".join(texts), "|", flush=True)


def main():
    kinds = memory, int8, shares, in_place, run_time, compile_time
    tables = {kind.__name__.replace("_", "-"): kind for kind in kinds}
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("table", choices=tables)
    parser.add_argument("models", nargs="+", type=Path)
    parser.add_argument("--peers", type=Path, help="JSON: other tools' peak bytes, by model")
    arguments = parser.parse_args()
    peers = json.loads(arguments.peers.read_text()) if arguments.peers else {}

    rows = []
    for path in arguments.models:
        name = path.name.partition(".")[0]
        rows.append(tables[arguments.table](path, peers.get(name, {})))
        if len(rows) == 1:
            print_row("Model", *rows[0])
            print("|---|" + "--:|" * len(rows[0]))
        print_row(name, *rows[-1].values())
    columns = zip(*(row.values() for row in rows), strict=True)
    print_row(
        "geometric mean", *(geometric_mean(c) if isinstance(c[0], float) else "" for c in columns)
    )


if __name__ == "__main__":
    main()
