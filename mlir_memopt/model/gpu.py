"""Tells GPU code from host code."""

from itertools import takewhile

from mlir_memopt.bindings import Handle, parent_of
from mlir_memopt.model.records import Block, Function, Op, Value

ATTRIBUTION_ATTRIBUTES = "workgroup_attrib_attrs"
_DEVICE_ONLY = (
    *("gpu.barrier", "gpu.thread_id", "gpu.block_id", "gpu.global_id", "gpu.lane_id"),
    *("nvgpu.device_async", "nvvm.", "rocdl.", "amdgpu.", "spirv.", "xegpu."),
    *("gpu.subgroup_", "gpu.block_dim", "gpu.grid_dim", "gpu.shuffle", "gpu.all_reduce"),
)
_KERNEL_MARKS = ("gpu.kernel", "nvvm.kernel", "rocdl.kernel", "spirv.entry_point_abi")


def launch_around(block: Block) -> Op | None:
    """The `gpu.launch` that holds a block. One that returns a token counts as an unknown op."""
    around = block.concurrent
    while around and around.parent.name != "gpu.launch":
        around = around.parent.block.concurrent
    unknown = block.opaque
    while unknown and unknown.name != "gpu.launch":
        unknown = unknown.block.opaque
    return around.parent if around else unknown


def is_in_kernel(block: Block) -> bool:
    """Whether a `gpu.launch`, or a parallel loop that is mapped to a GPU, holds a block."""
    around = block.concurrent
    while around and "#gpu." not in str(around.parent.attribute("mapping")):
        around = around.parent.block.concurrent
    return around is not None or launch_around(block) is not None


def runs_on_gpu(function: Function) -> bool:
    """Whether the whole body is GPU code. Some compilers write their kernels as `func.func`."""
    op, module = function.op, parent_of(function.op.handle)
    if op.name == "gpu.func" or (module and module.name == "gpu.module"):
        return True
    if any(map(op.has, _KERNEL_MARKS)):
        return True
    return any(
        op.name.startswith(_DEVICE_ONLY) and not launch_around(op.block) for op in function.ops
    )


def is_bound_for_spirv(function: Function) -> bool:
    """Whether the function, or a module around it, names a SPIR-V target or entry point."""
    op = function.op.handle
    while op is not None:
        marks = op.attributes
        if "spirv.target_env" in marks or "spirv.entry_point_abi" in marks:
            return True
        if op.name == "gpu.module" and "targets" in marks and "#spirv." in str(marks["targets"]):
            return True
        op = parent_of(op)
    return False


def is_token(value: Value) -> bool:
    return value.memref is None and str(value.handle.type) == "!gpu.async.token"


def async_dependencies(op: Op) -> list[Value]:
    """The tokens that an op of the `gpu` dialect waits for before it starts."""
    return list(takewhile(is_token, op.operands))


def attribution_attributes(kernel: Op) -> dict[Value, dict[str, Handle]]:
    """The attributes of each workgroup attribution. Only those of a `gpu.func` can have any."""
    stated = list(kernel.attribute(ATTRIBUTION_ATTRIBUTES) or ())
    return {
        kernel.body.arguments[index]: {e.name: e.attr for d in stated[n : n + 1] for e in d}
        for n, index in enumerate(workgroup_attributions(kernel) or ())
    }


def workgroup_attributions(op: Op) -> range | None:
    """Which arguments of a kernel's body are workgroup attributions. Private ones follow them."""
    if op.name == "gpu.func":
        first = len(op.attribute("function_type").value.inputs)
    elif op.name == "gpu.launch":
        first = sum(argument.memref is None for argument in op.body.arguments)
    else:
        return None
    count = op.attribute("workgroup_attributions")
    return range(first, first + (0 if count is None else count.value))
