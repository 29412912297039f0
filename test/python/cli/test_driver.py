"""memopt-opt as a process: odd files, failing outputs, signals and limits."""

import codecs
import gzip
import os
import resource
import signal
import subprocess
import sys
from pathlib import Path

import pytest

from mlir_memopt.cli import limits
from mlir_memopt.cli.source import read_source
from mlir_memopt.diagnostics import MemoptError

PROGRAM = "func.func @identity(%x: i32) -> i32 {\n  return %x : i32\n}\n"
LONG_PROGRAM = "".join(f"func.func private @f{index}()\n" for index in range(20_000))


@pytest.fixture(autouse=True)
def in_scratch_directory(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("in.mlir").write_text(PROGRAM)
    Path("out.mlir").write_text("precious")


def opt(*arguments, **settings):
    return subprocess.run(["memopt-opt", *arguments], capture_output=True, timeout=60, **settings)


def refusal(*arguments, code=1, **settings):
    """The message of a run that must fail with one error and leave the directory as it was."""
    files = sorted(Path().iterdir())
    done = opt(*arguments, "-o", "out.mlir", **settings)
    message = done.stderr.decode()
    assert (done.returncode, message.count("error: ")) == (code, 1), message
    assert "Traceback" not in message
    assert Path("out.mlir").read_text() == "precious"
    assert sorted(Path().iterdir()) == files
    return message


def limited(limit, value):
    return lambda: resource.setrlimit(limit, (value, value))


@pytest.mark.parametrize("name", ["plain.mlir", "модель 模型.mlir", "-", os.fsdecode(b"caf\xe9")])
@pytest.mark.parametrize("mark", [b"", codecs.BOM_UTF8])
def test_windows_text_and_any_file_name_give_the_same_output(name, mark):
    data = mark + PROGRAM.replace("\n", "\r\n").encode()
    Path(name).write_bytes(data)
    done = opt(name, "--mlir-print-debuginfo", "--mlir-print-local-scope", input=data)
    shown = "<stdin>" if name == "-" else os.fsencode(name).decode(errors="replace")
    escaped = "".join(chr(byte) if byte < 128 else f"\\{byte:X}" for byte in shown.encode())
    assert f'return %arg0 : i32 loc("{escaped}":2:3)\n' in done.stdout.decode()


@pytest.mark.parametrize(
    "data", [PROGRAM.encode("utf-16"), gzip.compress(PROGRAM.encode(), mtime=0)]
)
def test_another_encoding_or_an_archive_is_named_as_the_cause(data):
    Path("in.mlir").write_bytes(data)
    assert "not UTF-8 text or bytecode" in refusal("in.mlir")


def test_the_caret_allows_for_tabs_and_wide_characters():
    Path("in.mlir").write_bytes(codecs.BOM_UTF8 + '\r\n\tmodule @"模型" ?\r\n'.encode())
    lines = refusal("in.mlir").split("\n")
    assert lines[0].startswith("in.mlir:2:18: error: ")
    assert lines[1:3] == ['\tmodule @"模型" ?', "\t" + " " * 14 + "^"]


def test_a_huge_line_is_quoted_only_around_the_caret():
    Path("in.mlir").write_text(f"%0 = arith.constant dense<[{'1, ' * 100_000}?]> : tensor<2xi8>")
    message = refusal("in.mlir")
    quote, caret = message.split("\n")[1:3]
    assert len(message) < 1000
    assert "?" in quote[caret.index("^") :][:2]


@pytest.mark.parametrize(
    ("name", "reason"), [("absent.mlir", "No such file or directory"), (".", "Is a directory")]
)
def test_unreadable_input(name, reason):
    assert refusal(name) == f"memopt-opt: error: cannot read '{name}': {reason}\n"


def test_truncated_text():
    assert refusal(input=PROGRAM[:-3].encode()).startswith("<stdin>:2:")


def test_a_name_that_is_not_utf8_in_a_message():
    assert "not UTF-8" in refusal(input=b'"arith.caf\xe9"() : () -> ()')


def test_truncated_bytecode():
    bytecode = opt("in.mlir", "--emit-bytecode").stdout
    assert "bytecode is damaged" in refusal(input=bytecode[: len(bytecode) // 2])


def test_newer_bytecode():
    bytecode = bytearray(opt("in.mlir", "--emit-bytecode").stdout)
    bytecode[4] = 99 << 1 | 1  # The version, as a one-byte varint after the magic number.
    message = refusal(input=bytes(bytecode))
    assert "version 99 is newer" in message
    assert "generic form" in message


def test_bytecode_version_that_cannot_be_written():
    assert "version" in refusal("in.mlir", "--emit-bytecode", "--emit-bytecode-version=99")


def test_one_failing_part_discards_the_whole_output():
    assert "<stdin>:5:1" in refusal("--split-input-file", input=f"{PROGRAM}// -----\n?".encode())


def test_bad_op_semantics():
    Path("ops.toml").write_text("[")
    assert "ops.toml" in refusal("in.mlir", "--op-semantics", "ops.toml")


@pytest.mark.parametrize("form", ["--emit-bytecode", "--emit-bytecode=false"])
def test_no_room_for_the_output(form):
    Path("in.mlir").write_text(LONG_PROGRAM)
    message = refusal("in.mlir", form, preexec_fn=limited(resource.RLIMIT_FSIZE, 4096))
    assert message == "memopt-opt: error: cannot write 'out.mlir': File too large\n"


def test_closed_pipe():
    reader, writer = os.pipe()
    os.close(reader)
    done = subprocess.run(["memopt-opt", "in.mlir"], stdout=writer, stderr=subprocess.PIPE)
    os.close(writer)
    assert done.returncode == 1
    assert done.stderr == b"memopt-opt: error: cannot write '<stdout>': Broken pipe\n"


def test_a_short_output_is_complete_before_its_reader_can_leave():
    with subprocess.Popen(["memopt-opt", "in.mlir"], stdout=subprocess.PIPE) as process:
        assert process.stdout.readline() == b"module {\n"
    assert process.returncode == 0


def test_output_keeps_its_link_and_mode():
    Path("out.mlir").chmod(0o640)
    Path("link.mlir").symlink_to("out.mlir")
    opt("in.mlir", "-o", "link.mlir", check=True)
    assert Path("link.mlir").is_symlink()
    assert "@identity" in Path("out.mlir").read_text()
    assert Path("out.mlir").stat().st_mode & 0o777 == 0o640


def test_a_bug_in_a_pass_shows_its_traceback_only_on_request(sample_passes, monkeypatch):
    monkeypatch.delenv("MEMOPT_TRACEBACK", raising=False)
    assert "a bug: KeyError('oops')" in refusal("in.mlir", "--sample-fail=how=bug", code=70)
    monkeypatch.setenv("MEMOPT_TRACEBACK", "1")
    assert b"sample_passes.py" in opt("in.mlir", "--sample-fail=how=bug").stderr


def test_an_abort_in_native_code_is_a_message(sample_passes):
    without_core = limited(resource.RLIMIT_CORE, 0)
    message = refusal("in.mlir", "--sample-fail=how=abort", code=70, preexec_fn=without_core)
    assert "MLIR stopped" in message


@pytest.fixture
def hanging(sample_passes):
    command = ["memopt-opt", "in.mlir", "--sample-fail=how=hang", "-o", "out.mlir"]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as process:
        assert process.stderr.readline() == "waiting\n"
        yield process


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_interruption(hanging, number):
    hanging.send_signal(number)
    assert hanging.communicate(timeout=10)[1] == "memopt-opt: error: interrupted\n"
    assert hanging.returncode == 128 + number
    assert sorted(path.name for path in Path().iterdir()) == ["in.mlir", "out.mlir"]
    assert Path("out.mlir").read_text() == "precious"


def test_the_worker_does_not_outlive_a_killed_command(hanging):
    hanging.kill()
    assert hanging.communicate(timeout=10)[1] == ""  # The pipe ends when the worker does.


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux can end a process with its parent")
def test_the_worker_is_killed_while_native_code_holds_the_gil():
    code = """
import ctypes
from mlir_memopt.cli import command
command.run(lambda: print("waiting", flush=True) or ctypes.PyDLL(None).sleep(60))"""
    with subprocess.Popen([sys.executable, "-c", code], stdout=subprocess.PIPE) as process:
        assert process.stdout.readline() == b"waiting\n"
        process.kill()
        assert process.communicate(timeout=20)[0] == b""


def test_without_standard_error_remarks_are_dropped():
    done = opt("in.mlir", "--memopt-usage", preexec_fn=lambda: os.close(2))
    assert (done.returncode, done.stdout) == (0, opt("in.mlir").stdout)


@pytest.mark.parametrize(
    ("descriptor", "command", "message"),
    [
        (0, ["memopt-opt"], "cannot read '<stdin>'"),
        (1, ["memopt-opt", "in.mlir"], "cannot write '<stdout>'"),
        (1, ["memopt-opt", "--version"], "standard output is closed"),
        (1, ["memopt-report", "in.mlir"], "cannot write '<stdout>'"),
    ],
)
def test_a_closed_input_or_output_is_named(descriptor, command, message):
    done = subprocess.run(
        command, stderr=subprocess.PIPE, text=True, preexec_fn=lambda: os.close(descriptor)
    )
    assert (done.returncode, done.stderr.count("\n")) == (1, 1)
    assert message in done.stderr


def test_an_output_file_needs_no_standard_streams():
    opt("in.mlir", "-o", "out.mlir", preexec_fn=lambda: os.closerange(0, 3), check=True)
    assert "@identity" in Path("out.mlir").read_text()


@pytest.mark.parametrize(
    ("start", "opening"), [("", "module {\n"), ("#a = ", "["), ("!t = ", "tuple<"), ("!t = ", "(")]
)
def test_nesting_past_the_limit(start, opening):
    Path("in.mlir").write_text(start + opening * 1_000_000)
    message = refusal("in.mlir", preexec_fn=limited(resource.RLIMIT_AS, 2**30))
    assert f"brackets are nested more than {limits.MAX_NESTING} deep" in message


def test_nesting_at_the_limit_fits_on_the_stack():
    depth = limits.MAX_NESTING - 1
    nest = "[" * depth + "]" * depth
    assert nest.encode() in opt(input=f"module attributes {{a.b = {nest}}} {{}}".encode()).stdout


@pytest.mark.parametrize(
    "line", ['"{[(<"', r'"\"{" "\\"', "// {[(<", "(a) -> (b)", "affine_set<(d) : (d <= 0, d >= 0)>"]
)
def test_what_only_looks_like_a_bracket_does_not_count(line):
    flat = f"{{{{{{{line}\n}}}}}}".encode() * (limits.MAX_NESTING + 1)
    limits.check_nesting("flat", flat)
    with pytest.raises(MemoptError, match="nested"):
        limits.check_nesting("deep", f"{{{line}\n".encode() * (limits.MAX_NESTING + 1))


def test_recursion_without_brackets_is_a_message():
    Path("in.mlir").write_text(f"#map = affine_map<(d) -> ({'- ' * 10_000_000}d)>")
    without_core = limited(resource.RLIMIT_CORE, 0)
    assert "nested too deeply" in refusal("in.mlir", code=70, preexec_fn=without_core)


def test_a_file_past_the_size_limit():
    os.truncate("in.mlir", limits.MAX_INPUT_BYTES + 1)
    assert "over the limit of 4.00 GiB" in refusal("in.mlir")


def test_a_stream_past_the_size_limit(monkeypatch):
    monkeypatch.setattr(limits, "MAX_INPUT_BYTES", 2**20)
    with pytest.raises(MemoptError, match="'/dev/zero' is over the limit"):
        read_source("/dev/zero")


MEASURED = """
import sys, tracemalloc
from mlir_memopt.cli import opt, parsing
parsing.load_ir()
tracemalloc.start()
opt._opt()
print(tracemalloc.get_traced_memory()[1])
"""


@pytest.mark.parametrize("arguments", [["in.mlir"], ["-"], ["in.mlir", "--split-input-file"]])
def test_weights_pass_through_without_entering_python(arguments):
    size = 2**23
    weights = os.urandom(size).hex().upper()
    Path("in.mlir").write_text(f'memref.global @w : memref<{size}xi8> = dense<"0x{weights}">')
    command = [sys.executable, "-c", MEASURED, *arguments, "-o", "out.mlir"]
    with Path("in.mlir").open() as stdin:
        peak = int(subprocess.check_output(command, stdin=stdin))
    assert weights in Path("out.mlir").read_text()
    assert peak < size / 4


def test_start_up_imports_nothing_heavy():
    environment = {**os.environ, "PYTHONPROFILEIMPORTTIME": "1"}
    log = opt("in.mlir", "--cse", env=environment).stderr.decode()
    imported = {line.rpartition("|")[2].strip() for line in log.splitlines()}
    assert "mlir._mlir_libs" in imported
    heavy = {"numpy", "rich", "omnimalloc", "importlib.metadata", "mlir_memopt.analysis"}
    assert not imported & heavy


def test_another_projects_lit_suite():
    Path("suite").mkdir()
    Path("suite/lit.cfg.py").write_text(
        "import mlir_memopt.lit\nconfig.name = 'theirs'\nmlir_memopt.lit.configure(config)\n"
    )
    run = "// RUN: memopt-opt %s | mlir-opt | FileCheck %s\n"
    Path("suite/good.mlir").write_text(f"{run}// CHECK: @identity\n{PROGRAM}")
    Path("suite/bad.mlir").write_text(f"{run}// CHECK: @other\n{PROGRAM}")
    command = [sys.executable, "-c", "from lit.main import main; main()", "suite"]
    log = subprocess.run(command, capture_output=True, text=True).stdout
    assert "PASS: theirs :: good.mlir" in log
    assert "FAIL: theirs :: bad.mlir" in log
