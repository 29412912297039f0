"""The estimated time of a function follows how often its ops run."""

import pytest
from mlir import ir

from mlir_memopt.cost.function_time import function_times
from mlir_memopt.passes.session import Session

SQUARE = "memref<64x64xf32>"
PRODUCT = f"linalg.matmul ins(%x, %x : {SQUARE}, {SQUARE}) outs(%y : {SQUARE})"


def time_of(body):
    constants = "\n".join(f"%c{n} = arith.constant {n} : index" for n in (0, 1, 3, 4, 8, 1000))
    arguments = f"%x: {SQUARE}, %y: {SQUARE}"
    text = f"""func.func private @once({arguments}) {{ {PRODUCT} return }}
               func.func @main({arguments}, %flag: i1) {{ {constants} {body} return }}"""
    session = Session(ir.Module.parse(text, ir.Context()), print)
    with session.working():
        return {each.name: time for each, time in function_times(session.program).items()}["main"]


def ticking(ticks, guard):
    return f"scf.for %i = %c0 to %c{ticks} step %c1 {{ {guard} scf.if %fires {{ {PRODUCT} }} }}"


EVERY_FOURTH_FROM_3 = """%rest = arith.remui %i, %c4 : index
    %is_due = arith.cmpi eq, %rest, %c0 : index
    %has_begun = arith.cmpi sge, %i, %c3 : index
    %fires = arith.andi %is_due, %has_begun : i1"""
THREE_FROM_4 = """%since = arith.subi %i, %c4 : index
    %fires = arith.cmpi ult, %since, %c3 : index"""


@pytest.mark.parametrize(
    ("body", "products"),
    [
        (f"scf.for %i = %c0 to %c8 step %c3 {{ {PRODUCT} {PRODUCT} }}", 6),
        (f"affine.for %i = 0 to 5 {{ func.call @once(%x, %y) : ({SQUARE}, {SQUARE}) -> () }}", 5),
        (f"scf.if %flag {{ {PRODUCT} }} else {{ {PRODUCT} {PRODUCT} }}", 2),
        (ticking(8, THREE_FROM_4), 3),
        (ticking(8, EVERY_FOURTH_FROM_3), 1),
        (ticking(1000, EVERY_FOURTH_FROM_3), 249),
    ],
)
def test_ops_count_as_often_as_they_run(body, products):
    assert time_of(body) / time_of(PRODUCT) == pytest.approx(products, rel=0.03)
