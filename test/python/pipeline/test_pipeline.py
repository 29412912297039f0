"""Pipeline text, pass options, and running passes from Python."""

import subprocess
from dataclasses import dataclass
from typing import Literal

import pytest
from mlir import ir
from mlir.passmanager import PassManager

from mlir_memopt.diagnostics import MemoptError
from mlir_memopt.passes.base import Pass, option
from mlir_memopt.passes.session import Session
from mlir_memopt.pipeline import add_pass, registry, run_pipeline
from mlir_memopt.pipeline.options import configure, options_of
from mlir_memopt.pipeline.text import Invocation, Nest, parse_pipeline
from mlir_memopt.units import parse_bytes

pytestmark = pytest.mark.usefixtures("sample_passes")

PROGRAM = """
func.func @twice() -> (i32, i32) {
  %a = arith.constant 1 : i32
  %b = arith.constant 1 : i32
  return %a, %b : i32, i32
} loc("model.py":3:1)
"""


@pytest.fixture
def module():
    with ir.Context():
        yield ir.Module.parse(PROGRAM)


def tags(op):
    attributes = op.operation.attributes
    named = (attributes[index] for index in range(len(attributes)))
    return {each.name: each.attr.value for each in named if each.name.startswith("sample.")}


def test_text_nests_and_keeps_options_whole():
    assert parse_pipeline(' a , b.c( d{x={p,q} y="},"} , e() ) ') == (
        Invocation("a"),
        Nest("b.c", (Invocation("d", 'x={p,q} y="},"'), Nest("e", ()))),
    )


@pytest.mark.parametrize(
    ("text", "problem"),
    [
        ("a(b", "expected ',' or ')' after 'a(b'"),
        ("a)", "expected ',' after 'a'"),
        ("a b", "expected ',' after 'a'"),
        ("a,,b", "expected the name of a pass after 'a,'"),
        ("{x}", "expected the name of a pass at its start"),
        ("a{x=1", "expected '}' after 'a{x=1'"),
        ("a(" * 1000, "more than 100 levels"),
    ],
    ids=lambda text: text[:12],
)
def test_malformed_text(text, problem):
    with pytest.raises(MemoptError) as error:
        parse_pipeline(text)
    assert problem in str(error.value)


@dataclass(frozen=True)
class Tunable(Pass):
    name = "tunable"
    is_on: bool = option(False, "")
    count: int | None = option(None, "")
    share: float = option(0.5, "")
    label: str = option("", "")
    arena: Literal["heap", "global"] = option("heap", "")
    budget: int | None = option(None, "", parse=parse_bytes)


@pytest.mark.parametrize(
    ("text", "values"),
    [
        ("", {}),
        ("is-on", {"is_on": True}),
        ("is-on=1 is-on=False", {"is_on": False}),
        (" count=-3   share=1e-2 ", {"count": -3, "share": 0.01}),
        ('label="a b" arena=global', {"label": "a b", "arena": "global"}),
        ("label={a=b c} budget=4MiB", {"label": "a=b c", "budget": 4 * 2**20}),
    ],
)
def test_options_are_read_by_type(text, values):
    assert configure(Tunable, Invocation("tunable", text)) == Tunable(**values)


@pytest.mark.parametrize(
    ("text", "problem"),
    [
        ("is_on", "no option 'is_on'; did you mean 'is-on'?"),
        ("zzz=1", "it has is-on, count, share, label, arena, budget"),
        ("is-on=maybe", "neither true nor false"),
        ("count", "needs a value"),
        ("count=1.5", "'1.5' is not an integer"),
        ("arena=globl", "not one of heap, global; did you mean 'global'?"),
        ("budget=lots", "option 'budget' of 'tunable': 'lots' is not a size"),
    ],
)
def test_bad_options(text, problem):
    with pytest.raises(MemoptError) as error:
        configure(Tunable, Invocation("tunable", text))
    assert problem in str(error.value)


@pytest.mark.parametrize(("name", "target"), registry.BUILT_IN.items())
def test_each_registered_pass_has_its_name_and_help(name, target):
    pass_class = registry.load_pass(name, target)
    assert pass_class.name == name
    assert not pass_class.__doc__.startswith(f"{pass_class.__name__}(")  # A dataclass's default.
    assert all(each.help for each in options_of(pass_class))


@pytest.mark.parametrize("form", ["{}", "builtin.module({})", "any({})"])
def test_python_and_native_passes_run_in_order(module, form):
    text = form.format("sample-tag{label=before},cse,sample-tag{label=after}")
    assert run_pipeline(module, text) == []
    assert tags(module) == {"sample.before": 5, "sample.after": 4}


def test_a_function_can_be_the_root(module):
    function = module.body.operations[0]
    run_pipeline(function, "func.func(cse,sample-tag)")
    assert (tags(function), tags(module)) == ({"sample.ops": 3}, {})


CRITICAL = """
scf.execute_region no_inline {
  linalg.mul ins(%x, %x : memref<4xi32>, memref<4xi32>) outs(%x : memref<4xi32>)
  scf.yield
} {memopt.atomic}
"""


@pytest.mark.parametrize("passes", ["memopt-pipeline", "memopt-atomic-mutex,memopt-pipeline"])
@pytest.mark.parametrize("in_module", [True, False])
def test_a_detached_op_gives_the_same_as_a_module(passes, in_module):
    text = f"func.func @f(%x: memref<4xi32>) {{ scf.forall (%i) in (4) {{ {CRITICAL} }} return }}"
    with ir.Context():
        module = ir.Module.parse(text)
        detached = ir.Operation.parse(f"module {{ {text} }}" if in_module else text)
        run_pipeline(module, passes)
        run_pipeline(detached, passes)
        expected = module.operation if in_module else module.body.operations[0]
        assert str(detached).strip() == str(expected).strip()


def test_global_locks_need_a_module():
    task = f"%token = async.execute {{ {CRITICAL} async.yield }}"
    with ir.Context():
        function = ir.Operation.parse(f"func.func @f(%x: memref<4xi32>) {{ {task} return }}")
        before = str(function)
        with pytest.raises(MemoptError, match="put its function in a module"):
            run_pipeline(function, "memopt-atomic-mutex")
        assert str(function) == before


def test_remarks_are_returned_on_request(module):
    [remark] = run_pipeline(module, "func.func(sample-tag)", remarks=True)
    assert str(remark) == "model.py:3:1: remark: counted 4 ops"


def test_a_mistake_shows_before_anything_runs(module):
    with pytest.raises(MemoptError, match="unknown pass 'sample-tug'; did you mean 'sample-tag'"):
        run_pipeline(module, "sample-tag,sample-tug")
    assert tags(module) == {}


def test_a_native_failure_is_a_memopt_error_and_leaves_the_context_as_it_was(module):
    with pytest.raises(MemoptError, match="could not find a nested named sequence"):
        run_pipeline(module, "transform-interpreter")
    with pytest.raises(ir.MLIRError, match="custom op 'nonsense' is unknown"):
        ir.Module.parse("nonsense")


def test_consecutive_python_passes_share_a_snapshot(module, monkeypatch):
    from sample_passes import Tag

    snapshots = []

    def apply(self, session: Session):
        with session.working():
            snapshots.append(session.program)

    monkeypatch.setattr(Tag, "apply", apply)
    run_pipeline(module, "sample-tag,sample-tag,cse,sample-tag")
    first, second, third = snapshots
    assert first is second is not third


def test_added_passes_run_between_native_ones(module):
    from sample_passes import Tag

    remarks = []
    manager = PassManager("builtin.module")
    add_pass(manager, Tag(label="before"))
    manager.add("cse")
    add_pass(
        manager, "func.func(sample-tag),symbol-dce", remarks=True, on_diagnostic=remarks.append
    )
    manager.run(module.operation)
    assert tags(module) == {"sample.before": 5}
    assert [remark.message for remark in remarks] == ["counted 3 ops"]


@pytest.mark.parametrize(
    ("options", "message"),
    [("budget=8", '"model.py":3:1: over 8 bytes'), ("how=bug", "KeyError: 'oops'")],
)
def test_an_added_pass_fails_as_a_native_one_does(module, options, message):
    manager = PassManager("builtin.module")
    add_pass(manager, f"func.func(sample-fail{{{options}}})")
    with pytest.raises(ir.MLIRError, match=message):
        manager.run(module.operation)
    run_pipeline(module, "cse,sample-tag")
    assert tags(module) == {"sample.ops": 4}


def test_an_added_nest_may_hold_native_passes(module):
    manager = PassManager("builtin.module")
    add_pass(manager, "func.func(canonicalize,convert-linalg-to-loops,sample-tag)")
    manager.run(module.operation)
    assert tags(module.body.operations[0]) == {"sample.ops": 3}


def test_dialects_are_loaded_where_that_is_possible():
    with ir.Context(load_on_create_dialects=[]) as context:
        module = ir.Module.parse(PROGRAM)
        manager = PassManager("builtin.module")
        add_pass(manager, "sample-tag")
        with pytest.raises(ir.MLIRError, match="load_all_available_dialects"):
            manager.run(module.operation)
        run_pipeline(module, "sample-tag")
        assert context.is_registered_operation("memref.view")


EMBEDDED = """
import sys
from importlib import import_module
from mlir_memopt.pipeline import add_pass, run_pipeline
ir, passmanager = (import_module(f"{sys.argv[1]}.{name}") for name in ("ir", "passmanager"))
with ir.Context():
    module = ir.Module.parse(sys.stdin.read())
    run_pipeline(module, "sample-tag{label=before},func.func(cse)")
    manager = passmanager.PassManager("builtin.module")
    add_pass(manager, "sample-tag{label=after},canonicalize")
    manager.run(module.operation)
assert "mlir" not in sys.modules
print(module)
"""


@pytest.mark.parametrize("package", ["torch_mlir", "iree.compiler"])
def test_other_copies_of_the_bindings(package, frontend_python):
    output = subprocess.check_output(
        [frontend_python, "-c", EMBEDDED, package], input=PROGRAM, text=True
    )
    assert "{sample.after = 4 : i64, sample.before = 5 : i64}" in output
