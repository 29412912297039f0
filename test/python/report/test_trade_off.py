"""`memopt-report --trade-off`."""

import json
import subprocess

import pytest
from mlir import ir

import mlir_memopt

ROWS, WIDE = "memref<256x32xf32>", "memref<256x128xf32>"
UP, DOWN = "memref<32x128xf32>", "memref<128x32xf32>"
FEED_FORWARD = f"""
func.func @main(%x: {ROWS}, %up: {UP}, %down: {DOWN}, %out: {ROWS} {{llvm.noalias}}) {{
  %zero = arith.constant 0.0 : f32
  %wide = memref.alloc() : {WIDE}
  linalg.fill ins(%zero : f32) outs(%wide : {WIDE})
  linalg.matmul ins(%x, %up : {ROWS}, {UP}) outs(%wide : {WIDE})
  linalg.matmul ins(%wide, %down : {WIDE}, {DOWN}) outs(%out : {ROWS})
  memref.dealloc %wide : {WIDE}
  return
}}"""
DYNAMIC = """
func.func @main(%n: index BOUND) -> memref<?xf32> {
  %a = memref.alloc(%n) : memref<?xf32>
  return %a : memref<?xf32>
}"""


def trade_off(text, *flags):
    command = ["memopt-report", "-", "--trade-off", *flags]
    return subprocess.run(command, input=text, text=True, capture_output=True)


@pytest.fixture(scope="module")
def choices():
    return json.loads(trade_off(FEED_FORWARD, "--json").stdout)["tradeOff"]


def test_lower_peaks_cost_more_time(choices):
    budgets = [each for each in choices if each["budget"]]
    peaks, times = ([each[key] for each in budgets] for key in ("peakRequestedBytes", "addedTime"))
    assert len(budgets) >= 3
    assert (peaks[0], times[0]) == (256 * 128 * 4, 0)
    assert peaks == sorted(set(peaks), reverse=True)
    assert times == sorted(times)
    assert times[-1] > 0.1  # Each slice reads the weights again.


def test_each_budget_gives_the_peak_that_is_listed(choices):
    for choice in choices:
        module = ir.Module.parse(FEED_FORWARD, ir.Context())
        mlir_memopt.optimize(module, budget=choice["budget"])
        peak = mlir_memopt.analyze(module)["main"].peak_requested_bytes
        assert peak == choice["peakRequestedBytes"]


def test_dynamic_sizes_need_bounds():
    refused = trade_off(DYNAMIC.replace("BOUND", ""))
    assert (refused.returncode, "memopt.max_shape" in refused.stderr) == (1, True)
    done = trade_off(DYNAMIC.replace("BOUND", "{memopt.max_shape = array<i64: 256>}"))
    assert done.stdout.splitlines()[-1].split() == [
        "(no",
        "budget)",
        "1.00",
        "KiB",
        "1024",
        "+0.0%",
    ]
