"""The one table of what ops do to memory.

An op that is missing from it may read, write, keep and alias every memref that it touches.
"""

from collections.abc import Mapping
from dataclasses import dataclass, field
from enum import Enum, auto
from typing import NamedTuple

# How an op uses a memref operand. Plain integers, because `enum.Flag` is ten times slower.
SHAPE = 0
"""Needs the descriptor, not the contents."""
READ = 1
WRITE = 2
COVER = 4
"""With WRITE: every element of the operand is written."""
FREE = 8
ESCAPE = 16
"""The buffer may be used later through a name that cannot be traced."""

UPDATE = READ | WRITE
OVERWRITE = WRITE | COVER
ANYTHING = READ | WRITE | ESCAPE


class Kind(Enum):
    PURE = auto()
    """No effect on memory or the outside world."""
    ACCESS = auto()
    """Uses its memref operands as `Semantics.uses` says."""
    STRUCTURED = auto()
    """A linalg op with indexing maps, or a copy. `analysis.structured` knows its uses."""
    HEAP = auto()
    STACK = auto()
    GLOBAL = auto()
    VIEW = auto()
    """The result is another name for operand 0, and the op can stand anywhere after it."""
    CALL = auto()
    GUARD = auto()
    """May stop the program, so what follows must not run earlier."""
    LOOP = auto()
    """Runs its regions any number of times, one at a time."""
    CHOICE = auto()
    """Runs at most one of its regions, once."""
    SCOPE = auto()
    """Runs its region once."""
    PARALLEL = auto()
    TASK = auto()
    """Runs its region some time before its token is awaited."""
    YIELD = auto()
    """Hands its operands to the parent op or a successor block."""
    RETURN = auto()
    UNKNOWN = auto()

    __hash__ = object.__hash__


class Allocator(NamedTuple):
    """An op that makes new, uninitialised storage, and the op that does nothing but free it."""

    alloc: str
    dealloc: str
    space: str = ""
    """The memory space in which its buffers count if their type names none."""


HOST_ALLOCATOR = Allocator("memref.alloc", "memref.dealloc")
"""The one whose ops the passes create, move and erase at will."""
DEVICE_ALLOCATOR = Allocator("gpu.alloc", "gpu.dealloc", space="device")


@dataclass(frozen=True, slots=True)
class Semantics:
    kind: Kind
    use: int = SHAPE
    """How memref operands are used, unless `uses` lists them by operand number."""
    uses: Mapping[int, int] = field(default_factory=dict)
    aliases: Mapping[int, tuple[int, ...]] = field(default_factory=dict)
    """For a result, the operands whose storage it may refer to."""
    fence: bool = False
    """Does input or output, or orders threads: it may touch any memory that others can reach."""
    knows_regions: bool = False
    allocator: Allocator | None = None
    """Set on both ops of an allocator."""


UNKNOWN = Semantics(Kind.UNKNOWN, ANYTHING, fence=True)
PURE = Semantics(Kind.PURE, ANYTHING, knows_regions=True)
STRUCTURED = Semantics(Kind.STRUCTURED, UPDATE, knows_regions=True)
ATOMIC_REGION = Semantics(Kind.SCOPE, fence=True, knows_regions=True)
ATOMIC_MARKER = "memopt.atomic"

_READS = Semantics(Kind.ACCESS, READ)
_WRITES = Semantics(Kind.ACCESS, WRITE)
_STORES = Semantics(Kind.ACCESS, WRITE, {0: ESCAPE})  # The stored value may itself be a memref.

_GROUPS = {
    HOST_ALLOCATOR.alloc: Semantics(Kind.HEAP, allocator=HOST_ALLOCATOR),
    HOST_ALLOCATOR.dealloc: Semantics(Kind.ACCESS, FREE, allocator=HOST_ALLOCATOR),
    # These may wait for tokens, and so for work on any buffer.
    DEVICE_ALLOCATOR.alloc: Semantics(Kind.HEAP, fence=True, allocator=DEVICE_ALLOCATOR),
    DEVICE_ALLOCATOR.dealloc: Semantics(Kind.ACCESS, FREE, fence=True, allocator=DEVICE_ALLOCATOR),
    "memref.realloc": Semantics(Kind.HEAP, READ | FREE),
    "bufferization.clone": Semantics(Kind.HEAP, ANYTHING),  # May be folded to its operand.
    "memref.alloca": Semantics(Kind.STACK),
    "memref.get_global": Semantics(Kind.GLOBAL),
    """memref.subview memref.cast memref.view memref.reinterpret_cast memref.expand_shape
    memref.collapse_shape memref.transpose memref.memory_space_cast memref.assume_alignment
    vector.type_cast""": Semantics(Kind.VIEW),
    "memref.reshape": Semantics(Kind.ACCESS, uses={1: READ}, aliases={0: (0,)}),
    "memref.extract_strided_metadata": Semantics(Kind.ACCESS, aliases={0: (0,)}),
    "arith.select": Semantics(Kind.ACCESS, aliases={0: (1, 2)}),
    "memref.dim memref.rank memref.prefetch affine.prefetch": Semantics(Kind.ACCESS),
    "memref.extract_aligned_pointer_as_index": Semantics(Kind.ACCESS, ANYTHING),
    """memref.load affine.load affine.vector_load vector.load vector.maskedload vector.gather
    vector.expandload vector.transfer_read gpu.subgroup_mma_load_matrix nvgpu.ldmatrix""": _READS,
    "memref.store affine.store": _STORES,
    """affine.vector_store vector.store vector.maskedstore vector.scatter vector.compressstore
    vector.transfer_write gpu.subgroup_mma_store_matrix""": _WRITES,
    "memref.atomic_rmw memref.generic_atomic_rmw": Semantics(
        Kind.ACCESS, UPDATE, fence=True, knows_regions=True
    ),
    "memref.copy": STRUCTURED,
    "linalg.softmax": Semantics(Kind.ACCESS, READ, {1: OVERWRITE}),
    """linalg.pack linalg.unpack linalg.winograd_filter_transform linalg.winograd_input_transform
    linalg.winograd_output_transform""": Semantics(Kind.ACCESS, READ, {1: WRITE}),
    "func.call": Semantics(Kind.CALL),
    "cf.assert": Semantics(Kind.GUARD),
    "scf.for scf.while affine.for": Semantics(Kind.LOOP, knows_regions=True),
    "scf.if scf.index_switch affine.if vector.mask": Semantics(Kind.CHOICE, knows_regions=True),
    "scf.execute_region memref.alloca_scope": Semantics(Kind.SCOPE, knows_regions=True),
    "scf.parallel scf.forall affine.parallel": Semantics(
        Kind.PARALLEL, ANYTHING, knows_regions=True
    ),
    "gpu.launch": Semantics(Kind.PARALLEL, ANYTHING, fence=True, knows_regions=True),
    "async.execute": Semantics(Kind.TASK, ANYTHING, fence=True, knows_regions=True),
    """scf.yield scf.condition affine.yield memref.alloca_scope.return cf.br cf.cond_br
    cf.switch""": Semantics(Kind.YIELD),
    "func.return gpu.return": Semantics(Kind.RETURN),
    # The source is read until a later wait. `transforms.workgroup` looks for the target's.
    "nvgpu.device_async_copy": Semantics(Kind.ACCESS, ANYTHING, {0: WRITE}, fence=True),
    """async.await gpu.barrier gpu.printf vector.print nvgpu.device_async_create_group
    nvgpu.device_async_wait""": Semantics(Kind.ACCESS, ANYTHING, fence=True),
    # Terminators with regions: no free could follow a use in there, so it counts as an escape.
    "scf.reduce scf.forall.in_parallel": Semantics(Kind.PURE, ANYTHING),
    """linalg.index linalg.yield affine.apply affine.min affine.max affine.linearize_index
    affine.delinearize_index scf.reduce.return func.constant
    memref.atomic_yield async.yield gpu.terminator gpu.thread_id gpu.block_id gpu.block_dim
    gpu.grid_dim gpu.global_id gpu.lane_id gpu.subgroup_id gpu.subgroup_size nvgpu.mma.sync
    amdgpu.mfma""": PURE,
}

TABLE = {name: semantics for names, semantics in _GROUPS.items() for name in names.split()}

_DIALECTS = {"linalg": STRUCTURED} | dict.fromkeys(
    ("arith", "complex", "index", "math", "tensor", "ub", "vector"), PURE
)

DELIBERATELY_OPAQUE = {
    """memref.dma_start affine.dma_start gpu.memcpy gpu.memset gpu.launch_func async.call
    nvgpu.tma.async.load nvgpu.tma.async.store nvgpu.warpgroup.mma.store""": "may go on afterwards",
    "memref.dma_wait affine.dma_wait": "ends a transfer that began elsewhere",
    "memref.distinct_objects": "promises that its operands never share storage",
    "func.call_indirect": "its callee is chosen at run time",
    "arith.bitcast arith.index_cast arith.index_castui": "has no stated meaning on a memref",
    "bufferization.dealloc": "frees by comparing addresses at run time",
    "bufferization.to_tensor": "the tensor may be read at any later time",
    "bufferization.to_buffer": "the buffer belongs to a tensor",
    "bufferization.materialize_in_destination": "is not bufferized yet",
    "gpu.host_register gpu.host_unregister": "the driver manages the memory",
    """gpu.create_2to4_spmat gpu.create_bsr gpu.create_coo gpu.create_coo_aos gpu.create_csc
    gpu.create_csr gpu.create_dn_tensor gpu.set_csr_pointers gpu.sddmm gpu.spmm gpu.spmv
    gpu.spgemm_work_estimation_or_compute""": "a sparse library keeps the address",
    """nvgpu.tma.create.descriptor nvgpu.warpgroup.generate.descriptor
    async.runtime.store""": "a handle keeps the address",
}
"""Ops that take memrefs and let them escape, with the reason why the table leaves them out."""


def semantics_of(name: str) -> Semantics:
    return TABLE.get(name) or _DIALECTS.get(name.partition(".")[0], UNKNOWN)
