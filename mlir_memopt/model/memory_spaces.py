"""What a memory space means to the threads of a GPU, in every spelling.

Spaces are compared as MLIR prints them; the default one is the empty string.
"""

from mlir_memopt.bindings import Handle

_NAMED_WORKGROUP = (
    "#gpu.address_space<workgroup>",
    "#nvvm.memory_space<shared>",
    "#spirv.storage_class<Workgroup>",
)
_NUMBERED_WORKGROUP = "3"
"""NVVM, ROCDL and SPIR-V agree on it. On other targets it may mean anything."""
_PER_THREAD = (
    "",
    "1",
    "5",
    "#gpu.address_space<global>",
    "#gpu.address_space<private>",
    "#nvvm.memory_space<generic>",
    "#nvvm.memory_space<global>",
    "#nvvm.memory_space<local>",
    "#spirv.storage_class<Function>",
    "#spirv.storage_class<Private>",
)
"""The spaces in which each thread that runs an allocation gets storage of its own."""


def space_of(memref_type: Handle) -> str:
    space = memref_type.memory_space
    return "" if space is None else str(space).removesuffix(" : i64")


def is_workgroup(space: str) -> bool:
    """Whether, in GPU code, exactly the threads that meet at a `gpu.barrier` share the space."""
    return space in _NAMED_WORKGROUP or _without_type(space) == _NUMBERED_WORKGROUP


def is_shared(space: str, in_gpu_code: bool) -> bool:
    """Whether threads that run one allocation may all get the same storage.

    In GPU code that is assumed of every space that is not known to be otherwise.
    """
    return space in _NAMED_WORKGROUP or (in_gpu_code and _without_type(space) not in _PER_THREAD)


def is_spirv(space: str) -> bool:
    return space.startswith("#spirv.")


def _without_type(space: str) -> str:
    return space.partition(" : ")[0]
