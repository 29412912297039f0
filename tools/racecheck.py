#!/usr/bin/env python3
"""Run GPU kernels before and after the passes under NVIDIA's racecheck, and compare their results.

    tools/racecheck.py compile kernels.json examples/workgroup_*.mlir
    tools/racecheck.py run kernels.json

`compile` needs this package and no GPU. `run` needs a GPU, compute-sanitizer and CuPy, and not this
package. Each file holds one `gpu.func` with `known_block_size`, whose arguments are static memrefs.
It runs as one workgroup, on small random integers. A control, the output without its barriers,
shows that racecheck sees the kernel's workgroup memory.
"""

import argparse
import hashlib
import json
import re
import subprocess
import sys
from pathlib import Path

PASSES = "memopt-atomic-mutex,memopt-pipeline"
TO_PTX = """convert-linalg-to-loops, expand-strided-metadata, lower-affine, convert-scf-to-cf,
    nvvm-attach-target{chip=sm_80 features=+ptx80},
    gpu.module(convert-gpu-to-nvvm{use-bare-ptr-memref-call-conv}), reconcile-unrealized-casts,
    gpu-module-to-binary{format=isa}"""
NUMPY_TYPES = {"f16": "f2", "f32": "f4", "f64": "f8", "i16": "i2", "i32": "i4", "i64": "i8"}


def compile_kernel(path):
    from mlir import ir
    from mlir.dialects import gpu

    from mlir_memopt import run_pipeline

    def to_ptx(text):
        module = ir.Module.parse(text)
        run_pipeline(module, TO_PTX)
        [binary] = module.body.operations
        return gpu.ObjectAttr(binary.attributes["objects"][0]).object.decode()

    with ir.Context():
        module = ir.Module.parse(path.read_text())
        before = str(module)
        run_pipeline(module, PASSES)
        after = str(module)
        kernel = module.body.operations[0].regions[0].blocks[0].operations[0]
        types = kernel.attributes["function_type"].value.inputs
        versions = {"before": before, "after": after, "control": after.replace("gpu.barrier", "")}
        return {
            "name": kernel.attributes["sym_name"].value,
            "block": list(kernel.attributes["known_block_size"]),
            "arguments": [(type.shape, NUMPY_TYPES[str(type.element_type)]) for type in types],
            "ptx": {version: to_ptx(text) for version, text in versions.items()},
        }


def launch(kernel, version):
    """Print the bytes of workgroup memory, and a digest of all arguments after one run."""
    import cupy
    import numpy as np

    numbers = np.random.default_rng(0)
    arrays = [
        cupy.asarray(numbers.integers(-4, 5, shape).astype(type))
        for shape, type in kernel["arguments"]
    ]
    module = cupy.cuda.function.Module()
    module.load(kernel["ptx"][version].encode())
    function = module.get_function(kernel["name"])
    function((1, 1, 1), tuple(kernel["block"]), tuple(arrays))
    digest = hashlib.sha256(b"".join(array.get().tobytes() for array in arrays)).hexdigest()
    driver = cupy.cuda.driver
    shared = driver.funcGetAttribute(driver.CU_FUNC_ATTRIBUTE_SHARED_SIZE_BYTES, function.ptr)
    print(f"shared={shared} digest={digest[:12]}")


def check(path, name, version):
    """The number of races, the bytes of workgroup memory and the digest."""
    script = [sys.executable, __file__, "launch", path, name, version]
    command = ["compute-sanitizer", "--tool=racecheck", *script]
    output = subprocess.run(command, capture_output=True, text=True, check=False)
    summary = re.search(r"RACECHECK SUMMARY: (\d+) hazard", output.stdout)
    result = re.search(r"shared=(\d+) digest=(\w+)", output.stdout)
    if not (summary and result):
        sys.exit(f"{name} did not run:\n{output.stdout}{output.stderr}")
    return int(summary[1]), int(result[1]), result[2]


def run(path):
    """Whether every output is free of races, and equals its input if that is free of them too."""
    all_hold = True
    for name in json.loads(path.read_text()):
        found = {version: check(path, name, version) for version in ("before", "after", "control")}
        for version, (races, shared, digest) in found.items():
            print(f"{name:32} {version:8} {races:3} races {shared:6} bytes shared  {digest}")
        before, after, control = found.values()
        all_hold &= not after[0] and bool(control[0]) and (bool(before[0]) or before[2] == after[2])
    return all_hold


def main():
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("action", choices=["compile", "run", "launch"])
    parser.add_argument("kernels", type=Path, help="the JSON file that `compile` writes")
    parser.add_argument("rest", nargs="*", help="MLIR files; for `launch`, a kernel and a version")
    arguments = parser.parse_args()
    if arguments.action == "compile":
        kernels = {Path(file).name: compile_kernel(Path(file)) for file in arguments.rest}
        arguments.kernels.write_text(json.dumps(kernels))
    elif arguments.action == "launch":
        name, version = arguments.rest
        launch(json.loads(arguments.kernels.read_text())[name], version)
    elif not run(arguments.kernels):
        sys.exit("racecheck: failed")


if __name__ == "__main__":
    main()
