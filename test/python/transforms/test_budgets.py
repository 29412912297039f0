"""Budgets are monotonic, name a peak that they accept, and hold in each memory space."""

import re

import pytest
from harness import assert_same
from mlir import ir

import mlir_memopt
from mlir_memopt import MemoptError
from mlir_memopt.transforms.optimize.budget import Effort
from mlir_memopt.transforms.optimize.fitting import fit


def block(name, rows, space=""):
    """A matmul into a wide buffer, and one out of it."""
    wide = f"memref<{rows}x256xf32{space}>"
    return f"""
      %{name} = memref.alloc() : {wide}
      %x{name} = memref.subview %x[0, 0] [{rows}, 8] [1, 1]
        : memref<256x8xf32> to memref<{rows}x8xf32, strided<[8, 1]>>
      %y{name} = memref.subview %y[0, 0] [{rows}, 8] [1, 1]
        : memref<256x8xf32> to memref<{rows}x8xf32, strided<[8, 1]>>
      linalg.fill ins(%zero : f32) outs(%{name} : {wide})
      linalg.matmul ins(%x{name}, %up : memref<{rows}x8xf32, strided<[8, 1]>>, memref<8x256xf32>)
        outs(%{name} : {wide})
      linalg.matmul ins(%{name}, %x : {wide}, memref<256x8xf32>)
        outs(%y{name} : memref<{rows}x8xf32, strided<[8, 1]>>)
      memref.dealloc %{name} : {wide}"""


def program(*blocks):
    return f"""func.func @main(%x: memref<256x8xf32>, %up: memref<8x256xf32>,
                               %y: memref<256x8xf32> {{llvm.noalias}}) {{
      %zero = arith.constant 0.0 : f32 {"".join(blocks)}
      return
    }}"""


ONE_SPACE = program(block("a", 100))
TWO_SPACES = program(block("a", 256), block("b", 64, ", 1 : i32"))


def optimized(text, budget):
    module = ir.Module.parse(text, ir.Context())
    warnings = mlir_memopt.optimize(module, budget=budget)
    return mlir_memopt.analyze(module)["main"], warnings


def test_the_peak_that_a_miss_names_is_the_least_budget_that_is_accepted():
    with pytest.raises(MemoptError, match="does not fit") as miss:
        optimized(ONE_SPACE, 1)
    lowest = int(re.search(r"\((\d+) bytes\)", str(miss.value))[1])
    assert optimized(ONE_SPACE, "lowest")[0].peak_requested_bytes == lowest < 10_000
    with pytest.raises(MemoptError, match=rf"\({lowest} bytes\)"):
        optimized(ONE_SPACE, lowest - 1)
    budgets = [lowest, lowest + 1, 3 * lowest, 50_000, 102_400]
    peaks = [optimized(ONE_SPACE, budget)[0].peak_requested_bytes for budget in budgets]
    assert all(lowest <= peak <= budget for peak, budget in zip(peaks, budgets, strict=True))
    assert peaks[-1] == 102_400 > peaks[-2] > 20_000


def test_the_lowest_peak_keeps_the_bits():
    before, after = assert_same(ONE_SPACE, "memopt-pipeline{budget=lowest}")
    assert after.peak * 10 < before.peak


class Peak:
    """Stands in for the outcome of a run."""

    def __init__(self, peak, budget):
        self.peak, self.excess = peak, max(0, peak - budget)

    def is_within(self, other):
        return self.peak <= other.peak

    def error(self):
        return MemoptError(str(self.peak))


def chosen(budget, runs, **peaks):
    def run(effort):
        runs.append(effort.steps)
        return Peak(peaks[effort.steps], budget)

    default, all_out, gentle, harsh = map(Effort, ("default", "all_out", "gentle", "harsh"))
    return fit({None: budget}, default, all_out, [gentle], [harsh], run)[0].steps


def test_a_miss_takes_two_runs_and_no_result_is_below_the_least_budget():
    peaks = {"gentle": 90, "default": 70, "harsh": 40, "all_out": 50}
    with pytest.raises(MemoptError, match="50"):
        chosen(45, runs := [], **peaks)
    assert runs == ["default", "all_out"]
    assert [chosen(n, [], **peaks) for n in (50, 70, 90)] == ["all_out", "default", "gentle"]
    assert chosen(60, [], **peaks | {"harsh": 55}) == "harsh"
    assert chosen(30, [], **peaks | {"default": 30}) == "default"


def test_each_memory_space_has_a_budget_of_its_own():
    def peaks(budget):
        report, _ = optimized(TWO_SPACES, budget)
        return [space.peak.value for space in report.spaces]

    main, scratchpad = peaks({1: "20KiB"})
    assert main == 256 * 1024 and 10 * 1024 < scratchpad <= 20 * 1024
    main, scratchpad = peaks("default:100KiB,1:70KiB")
    assert 32 * 1024 < main <= 100 * 1024 and scratchpad == 64 * 1024
    with pytest.raises(MemoptError, match="budget of 100 B in memory space 1: "):
        peaks({"default": "1MiB", 1: 100})


def test_a_space_that_holds_nothing_is_warned_of():
    _, [warning] = optimized(TWO_SPACES, "sram:1KiB")
    assert "memory space sram, in which nothing" in warning.message
    assert warning.notes[0].message.endswith("default, 1")


@pytest.mark.parametrize("budget", ["least", "1:", "4,096", "1:1KiB,1:2KiB", "lowest,1:1KiB", -1])
def test_a_malformed_budget_is_an_error(budget):
    with pytest.raises(MemoptError, match=r"is not a size|two sizes"):
        optimized(ONE_SPACE, budget)
