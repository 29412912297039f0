"""Valid modules at the limits of MLIR's integers and names. None may abort the host's Python."""

import gc
import multiprocessing

import pytest
from mlir import ir

from mlir_memopt import MemoptError, analyze, optimize, run_pipeline

UNCOUNTABLE = f"{2**32}x{2**32}xf32"
PAST_64_BITS = f"{2**65} : i128"


def chain(type, sizes="", attributes=""):
    """Three buffers that are live together."""
    allocs = "\n".join(f"%{name} = memref.alloc({sizes}) {attributes} : {type}" for name in "abc")
    return f"""func.func @main() {{
      %n = arith.constant {2**62} : index
      {allocs}
      linalg.add ins(%a, %c : {type}, {type}) outs(%b : {type})
      linalg.add ins(%a, %b : {type}, {type}) outs(%c : {type})
      return }}"""


def identity(type):
    return f"func.func @main(%x: {type}) -> {type} {{ return %x : {type} }}"


ACCEPTED = {
    "argument": identity(f"memref<{UNCOUNTABLE}>"),
    "empty or dynamic": identity(f"memref<0x?x{UNCOUNTABLE}>"),
    "allocation": chain(f"memref<{UNCOUNTABLE}>"),
    "bytes": chain(f"memref<{2**62}xf32>"),
    "arena": chain(f"memref<{2**60}xf32>"),
    "constant sizes": chain("memref<?x?xf32>", "%n, %n"),
    "alignment": chain("memref<4xf32>", attributes=f"{{alignment = {2**62}}}"),
    "mark": chain(
        "memref<4xi8>", attributes=f"{{memopt.arena = {{lower_bound = {PAST_64_BITS}}}}}"
    ),
    "symbol": r'func.func @main() { "my.op"() {a = @"\FF", b = @a::@"\FE"} : () -> () return }',
}
REFUSED = {
    "tensor": identity(f"tensor<{UNCOUNTABLE}>"),
    "element": identity("tensor<4x!my.type>"),
    "inner tensor": f"func.func @main() {{ %e = tensor.empty() : tensor<{UNCOUNTABLE}> return }}",
}
USES = [
    lambda module: (str(report := analyze(module)), report.to_json()),
    optimize,
    lambda module: optimize(module, arena="global"),
    lambda module: run_pipeline(module, "memopt-alias,memopt-pipeline{arena=argument}"),
]


def use_in_every_way(text, is_refused):
    gc.freeze()  # A context that the parent left for the collector has no threads here to join.
    context = ir.Context()
    context.allow_unregistered_dialects = True
    for use in USES:
        module = ir.Module.parse(text, context)
        if is_refused:
            with pytest.raises(MemoptError, match=r"-:1:\d+: error: cannot bufferize"):
                use(module)
        else:
            use(module)
            module.operation.verify()


@pytest.mark.parametrize("name", [*ACCEPTED, *REFUSED])
def test_it_is_handled_or_refused_with_its_location(name):
    arguments = (ACCEPTED | REFUSED)[name], name in REFUSED
    child = multiprocessing.get_context("fork").Process(target=use_in_every_way, args=arguments)
    child.start()
    child.join()
    assert child.exitcode == 0


def test_an_uncountable_buffer_has_an_unknown_size():
    peak = analyze(ir.Module.parse(ACCEPTED["allocation"], ir.Context()))["main"].peak
    assert (peak.value, peak.formula) == (None, None)
