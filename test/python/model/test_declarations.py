"""Users say what their own ops do to memory, in Python or in a TOML file."""

import subprocess

import pytest
from mlir import ir

from mlir_memopt import MemoptError, analyze, declare_op, run_pipeline
from mlir_memopt.model import declarations, semantics
from mlir_memopt.model.declarations import load_declarations

CHAIN = """
func.func @main(%data: !row) {
  %a = memref.alloc() : !row
  "my.step"(%data, %a) : (!row, !row) -> ()
  %b = memref.alloc() : !row
  "my.step"(%a, %b) : (!row, !row) -> ()
  %c = memref.alloc() : !row
  "my.step"(%b, %c) : (!row, !row) -> ()
  "my.step"(%c, %data) : (!row, !row) -> ()
  return
}"""
USED_TWICE = """
func.func @main(%data: !row) {
  %a = memref.alloc() : !row
  "my.step"(%data, %a) : (!row, !row) -> ()
  memref.copy %a, %data : !row to !row
  "my.step"(%data, %a) : (!row, !row) -> ()
  memref.copy %a, %data : !row to !row
  return
}"""
VIEWED = """
func.func @main(%data: !row) {
  %a = memref.alloc() : !row
  memref.copy %data, %a : !row to !row
  %view = "my.view"(%a) : (!row) -> !row
  memref.copy %view, %data : !row to !row
  return
}"""
UNREAD = """
func.func @main(%data: !row) {
  %a = memref.alloc() : !row
  "my.step"(%data, %a) : (!row, !row) -> ()
  return
}"""
ALIAS = "!row = memref<256xf32>"


@pytest.fixture(autouse=True)
def forget_declarations(monkeypatch):
    monkeypatch.setattr(declarations, "_functions", {})
    built_in = dict(semantics.TABLE)
    yield
    semantics.TABLE.clear()
    semantics.TABLE.update(built_in)


def rewritten(text, passes="memopt-split-lifetimes"):
    with ir.Context() as context:
        context.allow_unregistered_dialects = True
        module = ir.Module.parse(ALIAS + text)
    run_pipeline(module, passes)
    return module


def op_names(text, *passes):
    module = rewritten(text, *passes)
    return [op.operation.name for op in module.body.operations[-1].entry_block]


def test_a_declaration_unblocks_the_buffers():
    blocked = analyze(rewritten(CHAIN, "memopt-pipeline"))["main"]
    assert (blocked.peak_bytes, [each.op for each in blocked.blockers]) == (3072, ["my.step"])
    declare_op("my.step", reads=[0], overwrites=[1])
    planned = analyze(rewritten(CHAIN, "memopt-pipeline"))["main"]
    assert (planned.peak_bytes, planned.blockers) == (2048, ())


def test_an_operand_that_is_not_listed_still_escapes():
    declare_op("my.step", reads=[0, 7])
    assert "memref.dealloc" not in op_names(CHAIN)


@pytest.mark.parametrize(("use", "allocations"), [("writes", 1), ("overwrites", 2)])
def test_only_an_overwrite_starts_a_new_lifetime(use, allocations):
    declare_op("my.step", reads=[0], **{use: [1]})
    assert op_names(USED_TWICE).count("memref.alloc") == allocations


def test_a_buffer_outlives_its_declared_views():
    declare_op("my.view", aliases={0: [0]})
    assert op_names(VIEWED)[-3:] == ["memref.copy", "memref.dealloc", "func.return"]


def test_an_op_that_frees_gets_no_second_free():
    declare_op("my.step", reads=[0], frees=[1])
    assert op_names(UNREAD) == ["memref.alloc", "my.step", "func.return"]


def test_an_op_with_side_effects_stays_although_nothing_reads_what_it_writes():
    declare_op("my.step", reads=[0], overwrites=[1], side_effects=True)
    assert op_names(UNREAD) == ["memref.alloc", "my.step", "memref.dealloc", "func.return"]


def test_a_file_means_what_the_call_does(tmp_path):
    declare_op("my.a", reads=[0], writes=[0], inspects=[2], aliases={1: [3]}, side_effects=True)
    (tmp_path / "ops.toml").write_text(
        '\ufeff["my.b"]\r\nreads = [0]\nwrites = [0]\ninspects = [2]\n'
        "aliases = { 1 = [3] }\nside_effects = true",
        encoding="utf-8",
    )
    load_declarations(tmp_path / "ops.toml")
    assert semantics.TABLE["my.b"] == semantics.TABLE["my.a"]


@pytest.mark.parametrize(
    ("contents", "problem"),
    [
        (b'["my.op"]\nreads = [0', "not valid TOML: Unclosed array"),
        (b'["my.op"]\nreads = 0 1', "(at line 2, column 11)"),
        (b"\xff", "not valid TOML"),
        (b"a = " + b"[" * 5000, "not valid TOML"),
        (b"[my.op]\nreads = [0]", 'in quotes, as ["dialect.op"]'),
        (b'"my.op" = 1', 'in quotes, as ["dialect.op"]'),
        (b'["my.op"]\nread = [0]', "'my.op' has 'read'; the keys are reads, writes"),
        (b'["my.op"]\nreads = 0', "'reads' of 'my.op' must list numbers from 0 up, not 0"),
        (b'["my.op"]\nwrites = [-1]', "'writes' of 'my.op' must list numbers"),
        (b'["my.op"]\nfrees = [[0], true]', "'frees' of 'my.op' must list numbers"),
        (b'["my.op"]\naliases = [0]', "must map results to operands"),
        (b'["my.op"]\naliases = { x = [0] }', "must map results to operands"),
        (b'["my.op"]\naliases = { 0 = 1 }', "'aliases' of 'my.op' must list numbers"),
        (b'["my.op"]\nside_effects = "no"', "must be true or false"),
        (b'["memref.alloc"]', "the meaning of 'memref.alloc' is built in"),
        (b'["linalg.generic"]', "the meaning of 'linalg.generic' is built in"),
    ],
    ids=range(16),
)
def test_a_bad_file_is_named_with_its_fault(tmp_path, contents, problem):
    (tmp_path / "ops.toml").write_bytes(contents)
    with pytest.raises(MemoptError, match=r"ops\.toml: ") as error:
        load_declarations(tmp_path / "ops.toml")
    assert problem in str(error.value)


def test_a_name_needs_its_dialect():
    with pytest.raises(MemoptError, match="not the full name"):
        declare_op("step", reads=[0])


def test_the_commands_read_files(tmp_path):
    def run(*command):
        flags = ["-", "--allow-unregistered-dialect", "--op-semantics", tmp_path / "ops.toml"]
        return subprocess.run(
            [*command, *flags], input=ALIAS + CHAIN, capture_output=True, text=True
        )

    missing = run("memopt-check")
    assert (missing.returncode, missing.stderr.count("\n")) == (1, 1)
    assert "ops.toml': No such file or directory" in missing.stderr
    (tmp_path / "ops.toml").write_text('["my.step"]\nreads = [0]\noverwrites = [1]')
    assert "memref<2048xi8>" in run("memopt-opt", "--memopt-plan").stdout
    assert "3.00 KiB -> 2.00 KiB" in run("memopt-report", "--optimize").stdout


CALLS = """
func.func private @step(!row, !row)
func.func private @make(!row) -> !row
func.func @main(%data: !row) {
  %a = call @make(%data) : (!row) -> !row
  %b = memref.alloc() : !row
  call @step(%a, %b) : (!row, !row) -> ()
  %c = memref.alloc() : !row
  call @step(%b, %c) : (!row, !row) -> ()
  call @step(%c, %data) : (!row, !row) -> ()
  return
}"""


def test_a_declared_function_keeps_no_buffer():
    assert "memref.dealloc" not in op_names(CALLS)
    declare_op("@step", reads=[0], overwrites=[1])
    assert op_names(CALLS).count("memref.dealloc") == 2


def test_what_a_declared_function_allocates_is_freed_after_its_last_use(tmp_path):
    (tmp_path / "ops.toml").write_text(
        '["@step"]\nreads = [0]\noverwrites = [1]\n["@make"]\nreads = [0]\nallocates = [0]'
    )
    load_declarations(tmp_path / "ops.toml")
    assert op_names(CALLS, "memopt-unpin")[1:4] == ["memref.alloc", "func.call", "memref.dealloc"]


def test_a_body_wins_over_a_declaration():
    declare_op("@step", reads=[0], overwrites=[1])
    body = '@step(%x: !row, %y: !row) { "my.keep"(%x, %y) : (!row, !row) -> () return }'
    assert "memref.dealloc" not in op_names(CALLS.replace("@step(!row, !row)", body))


@pytest.mark.parametrize(
    ("name", "keys", "message"),
    [
        ("my.op", {"allocates": [0]}, "is no '@function'"),
        ("@f", {"allocates": [0], "aliases": {0: [0]}}, "in both 'aliases' and 'allocates'"),
    ],
)
def test_only_a_function_allocates_and_then_returns_no_view(name, keys, message):
    with pytest.raises(MemoptError, match=message):
        declare_op(name, **keys)
