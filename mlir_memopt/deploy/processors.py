"""The processor that a library is built for. LLVM is asked for what it knows of it."""

import re
from dataclasses import dataclass

from mlir_memopt.diagnostics import Diagnostic, MemoptError
from mlir_memopt.toolchain import run_tool

HOST_NAME = "host"
_CORTEX_M4 = "cortex-m4"

_PROBE_BYTES = 256
_PROBE = """define <64 x i32> @probe(<64 x i32> %a) {
  %sum = add <64 x i32> %a, %a
  ret <64 x i32> %sum
}"""
"""LLVM's cost of this addition is the number of registers that it takes."""


@dataclass(frozen=True)
class Processor:
    triple: str
    flags: tuple[str, ...]
    """For `opt` and `llc`."""
    pointer_bits: int
    vector_bytes: int
    """The size of a vector register, or 0 without any."""

    @property
    def registers(self) -> int:
        """Those that a loop can keep values in: vector registers, if it has them."""
        if self.triple.startswith(("aarch64", "arm64")) or self.vector_bytes >= 64:
            return 32
        return 16 if self.vector_bytes else 14

    @property
    def flushes_vectors(self) -> bool:
        """Whether its vectors take subnormal floats as zero, as those of 32-bit ARM do."""
        is_arm = self.triple.startswith(("arm", "thumb")) and not self.triple.startswith("arm64")
        return is_arm and self.vector_bytes > 0

    @property
    def has_masks(self) -> bool:
        """Whether it can load some lanes of a vector, as AVX can."""
        return self.vector_bytes >= 32


def find_processor(target: str, cpu: str | None, hard_float: bool) -> Processor:
    """`target` is `host`, `cortex-m4` or an LLVM triple."""
    if hard_float and target != _CORTEX_M4:
        raise MemoptError(f"hard float is an option of {_CORTEX_M4}; a triple names its own ABI")
    features: list[str] = []
    if target == HOST_NAME:
        triple, cpu = run_tool("llvm-config", "--host-target").stdout.strip(), cpu or "native"
    elif target == _CORTEX_M4:
        triple, cpu = "thumbv7em-none-eabi" + "hf" * hard_float, cpu or _CORTEX_M4
        features = [] if hard_float else ["-mattr=+soft-float,-fpregs", "-float-abi=soft"]
    else:
        triple = target
    flags = (f"-mtriple={triple}", *([f"-mcpu={cpu}"] if cpu else []), *features)

    probe = run_tool("opt", *flags, "-passes=print<cost-model>", "-S", input=_PROBE, check=False)
    if "not a recognized processor" in probe.stderr:
        raise MemoptError(f"LLVM knows no CPU '{cpu}' for {triple}")
    is_gpu = triple.startswith("nvptx")
    if probe.returncode or is_gpu or "failed to create target machine" in probe.stderr:
        advice = f"give {HOST_NAME}, {_CORTEX_M4}, or an LLVM triple of x86, AArch64, ARM or Thumb"
        raise MemoptError(f"cannot compile for '{target}'", None, (Diagnostic("note", advice),))
    pointer = re.search(r'datalayout = ".*-p:(\d+)', probe.stdout)
    register_bytes = _PROBE_BYTES // int(re.findall(r"cost of (\d+)", probe.stderr)[0])
    # With an operating system, the library may be linked into a shared object.
    model = "static" if "-none" in triple else "pic"
    return Processor(
        triple,
        (*flags, f"-relocation-model={model}"),
        int(pointer[1]) if pointer else 64,
        register_bytes if register_bytes >= 16 else 0,
    )
