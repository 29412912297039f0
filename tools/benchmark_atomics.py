#!/usr/bin/env python3
"""Times `memopt-atomic-mutex` on nested allocations, with an atomic region on each and with none.

The figures are the pass alone, best of three, beside the time that MLIR takes to parse the module.
"""

import argparse
import time

from mlir import ir

from mlir_memopt import run_pipeline

TYPE = "memref<64xi64>"


def program(allocations: int, atomic: bool) -> str:
    """Each buffer is allocated within the lifetime of all earlier ones. A loop swaps elements."""
    lines = ["func.func @main(%j: index) {"]
    for n in range(allocations):
        lines.append(f"""
          %b{n} = memref.alloc() : {TYPE}
          scf.forall (%i) in (64) {{
            scf.execute_region no_inline {{
              %x = memref.load %b{n}[%i] : {TYPE}
              %y = memref.load %b{n}[%j] : {TYPE}
              memref.store %y, %b{n}[%i] : {TYPE}
              memref.store %x, %b{n}[%j] : {TYPE}
              scf.yield
            }} {"{memopt.atomic}" if atomic else ""}
          }}""")
    lines += [f"memref.dealloc %b{n} : {TYPE}" for n in reversed(range(allocations))]
    return "\n".join([*lines, "return }"])


def milliseconds(text: str) -> tuple[float, float]:
    """To parse, and to run the pass."""
    with ir.Context():
        start = time.perf_counter()
        module = ir.Module.parse(text)
        parsed = time.perf_counter()
        run_pipeline(module, "memopt-atomic-mutex")
        return 1000 * (parsed - start), 1000 * (time.perf_counter() - parsed)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("allocations", type=int, nargs="*", default=[100, 1000, 10000])
    sizes = parser.parse_args().allocations
    print("| Nested allocations | Parsing | No atomic region | A region on each |")
    print("|--:|--:|--:|--:|")
    for size in sizes:
        plain, atomic = ([milliseconds(program(size, a)) for _ in range(3)] for a in (False, True))
        times = (min(t[0] for t in atomic), min(t[1] for t in plain), min(t[1] for t in atomic))
        print(f"| {size:,} | " + " | ".join(f"{t:,.1f} ms" for t in times) + " |", flush=True)


if __name__ == "__main__":
    main()
