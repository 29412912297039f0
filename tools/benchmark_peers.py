#!/usr/bin/env python3
"""Measure the bytes that other compilers need, and record them for tools/benchmark.py.

A model is a file from tools/export_model.py that keeps the model's name, or a .tflite file. Needs
this package, what the exporter needs, and iree-base-compiler, jax, executorch, ethos-u-vela and
tflite-micro. A peer that cannot take a model gets no figure.

    tools/benchmark_peers.py tools/peers.json models/*.mlir.gz models/*.tflite
"""

import argparse
import csv
import json
import re
import subprocess
import sys
import tempfile
from functools import cache
from pathlib import Path

from benchmark import BUFFERIZE_ONLY, FREE_EARLY, dry_run, read, transformed
from mlir import ir

PROGRAMS = Path(sys.executable).parent


def output_of(*command, text=None):
    return subprocess.run(command, input=text, capture_output=True, text=True, check=True)


def generic_form(text):
    """The one form that other versions of MLIR read."""
    return ir.Module.parse(text, ir.Context()).operation.get_asm(print_generic_op_form=True)


@cache
def traced(path):
    from export_model import MODELS, trace

    return trace(*MODELS[path.name.partition(".")[0]]())


def llvm_24(path):
    """Its static planner, from IREE's build. It wants the results as arguments."""
    results = "buffer-results-to-out-params{hoist-static-allocs modify-public-functions}"
    text = generic_form(transformed(read(path), f"{BUFFERIZE_ONLY},{results},{FREE_EARLY}"))
    planner = "builtin.module(func.func(static-memory-planner-analysis{algorithm=best-fit}))"
    flags = f"--pass-pipeline={planner}", "--mlir-print-op-generic"
    return dry_run(output_of(PROGRAMS / "iree-opt", *flags, text=text).stdout).peak


def iree(path):
    flags = {
        "hal-target-device": "local",
        "hal-local-target-device-backends": "llvm-cpu",
        "llvmcpu-target-cpu": "generic",
        "input-demote-f64-to-f32": "false",
        "stream-partitioning-favor": "min-peak-memory",
        "scheduling-dump-statistics-format": "json",
        "scheduling-dump-statistics-file": "-",
    }
    command = PROGRAMS / "iree-compile", "-", "--compile-to=stream", "-o=/dev/null"
    options = (f"--iree-{name}={value}" for name, value in flags.items())
    statistics = json.loads(output_of(*command, *options, text=generic_form(read(path))).stdout)
    return statistics["stream-aggregate"]["execution"]["transient-memory-size"]


def xla(path):
    from export_model import to_mlir
    from jax.extend.backend import get_backend, get_compile_options

    backend, options = get_backend("cpu"), get_compile_options(num_replicas=1, num_partitions=1)
    compiled = backend.compile_and_load(
        to_mlir(traced(path), "stablehlo"), backend.devices()[:1], options
    )
    statistics = compiled.get_compiled_memory_stats()
    return statistics.temp_size_in_bytes + statistics.output_size_in_bytes


def executorch(path):
    from executorch.exir import EdgeCompileConfig, ExecutorchBackendConfig, to_edge
    from executorch.exir.passes import MemoryPlanningPass

    edge = to_edge(traced(path), compile_config=EdgeCompileConfig(_check_ir_validity=False))
    planner = MemoryPlanningPass(alloc_graph_input=False)
    program = edge.to_executorch(ExecutorchBackendConfig(memory_planning_pass=planner))
    return sum(program.executorch_program.execution_plan[0].non_const_buffer_sizes)


def tflite_micro(path):
    """The head of its arena, which holds the activations. It prints that from C."""
    script = (
        "import sys; from tflite_micro.python.tflite_micro import runtime;"
        "runtime.Interpreter.from_file(sys.argv[1]).print_allocations()"
    )
    printed = output_of(sys.executable, "-c", script, path)
    return int(re.search(r"allocation head (\d+)", printed.stdout + printed.stderr)[1])


def vela(path):
    with tempfile.TemporaryDirectory() as folder:
        flags = "--accelerator-config=ethos-u55-128", "--optimise=Size", f"--output-dir={folder}"
        output_of(PROGRAMS / "vela", path, *flags)
        [summary] = Path(folder).glob("*summary*.csv")
        [row] = csv.DictReader(summary.read_text().splitlines())
    return round(float(row["sram_memory_used"]) * 1024)


PEERS = {
    ".gz": {"LLVM 24": llvm_24, "IREE": iree, "XLA": xla, "ExecuTorch": executorch},
    ".tflite": {"TFLite Micro": tflite_micro, "Vela": vela},
}


def main():
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("record", type=Path, help="the JSON file to update")
    parser.add_argument("models", nargs="+", type=Path)
    arguments = parser.parse_args()
    record = json.loads(arguments.record.read_text())
    for path in arguments.models:
        figures = record[path.name.partition(".")[0]] = {}
        for peer, measure in PEERS[path.suffix].items():
            try:
                figures[peer] = measure(path)
            except Exception as error:  # Each peer has its own ways to refuse a model.
                print(f"{path.name}: no figure for {peer}: {str(error)[:200]}", file=sys.stderr)
        traced.cache_clear()
        rows = (f"  {json.dumps(name)}: {json.dumps(record[name])}" for name in sorted(record))
        arguments.record.write_text("{\n" + ",\n".join(rows) + "\n}\n")


if __name__ == "__main__":
    main()
