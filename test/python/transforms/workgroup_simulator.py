"""Interprets a GPU kernel on the CPU. It shares no code with the analyses that it checks.

Between two barriers the threads run one after another, in an order that the caller picks.
Workgroup memory starts out poisoned, and an asynchronous copy lands only when it is waited for.
"""

import itertools
import operator
import random
from collections import Counter
from functools import cache, cached_property

import numpy as np
from mlir import ir

DTYPES = {"i8": "i1", "i16": "i2", "i32": "i4", "i64": "i8", "f16": "f2", "f32": "f4"}
ARITHMETIC = {
    "arith.addi": operator.add,
    "arith.subi": operator.sub,
    "arith.muli": operator.mul,
    "arith.andi": operator.and_,
    "arith.remui": operator.mod,
    "arith.divui": operator.floordiv,
    "arith.addf": operator.add,
    "arith.mulf": operator.mul,
    "arith.maximumf": np.maximum,
    "arith.extf": np.float32,
    "arith.index_cast": int,
    "arith.select": lambda condition, first, second: first if condition else second,
}
COMPARISONS = {0: operator.eq, 1: operator.ne, 2: operator.lt}
ORDERS = (list, lambda threads: threads[::-1], lambda t: random.Random(len(t)).sample(t, len(t)))


class Op:
    """An op, read once: the bindings are too slow to ask again for each thread."""

    def __init__(self, op):
        self.name, self.attributes = op.name, op.attributes
        self.operands = [hash(operand) for operand in op.operands]
        self.results = [hash(result) for result in op.results]
        self.result = op.results[0] if self.results else None
        self.regions = [[Block(block) for block in region.blocks] for region in op.regions]

    @cached_property
    def constant(self):
        value = self.attributes["value"].value
        return np.float32(value) if isinstance(value, float) else value

    @cached_property
    def dimension(self):
        return "xyz".index(str(self.attributes["dimension"])[-2])

    @cached_property
    def like(self):
        return np.empty(self.result.type.shape, dtype_of(self.result.type))


class Block:
    def __init__(self, block):
        self.arguments = [hash(argument) for argument in block.arguments]
        self.ops = [Op(view.operation) for view in block.operations]


class Kernel:
    """The first `gpu.func` or `gpu.launch` of a module, with the sizes of its workgroup."""

    def __init__(self, text, threads):
        self.module = ir.Module.parse(text, _context())
        found = []
        self.module.operation.walk(lambda op: found.append(op) or ir.WalkResult.ADVANCE)
        self.op = next(op for op in found if op.name in ("gpu.func", "gpu.launch"))
        self.body = self.op.regions[0].blocks[0]
        self.code = Block(self.body)
        self.host = Block(self.op.block) if self.op.name == "gpu.launch" else None
        self.threads = threads
        made = [op.result for op in found if op.name in ("memref.alloc", "memref.alloca")]
        self.shared = [v for v in [*self.body.arguments, *made] if "workgroup" in str(v.type)]
        self.attributions = [value for value in self.body.arguments if value in self.shared]
        self.barriers = sum(op.name == "gpu.barrier" for op in found)

    @property
    def workgroup_bytes(self):
        return sum(np.empty(v.type.shape, dtype_of(v.type)).nbytes for v in self.shared)

    def outcomes(self, arguments, blocks=((0, 0),)):
        """What the arguments hold afterwards, over all orders and two poisons."""
        found = set()
        for order, poison in zip((*ORDERS, list), (0xA5, 0xA5, 0xA5, 0x3C), strict=True):
            copies = [np.copy(a) if isinstance(a, np.ndarray) else a for a in arguments]
            for block in blocks:
                with np.errstate(all="ignore"):  # Poison may be any float.
                    self._run_workgroup(copies, block, order, poison)
            found.add(tuple(a.tobytes() for a in copies if isinstance(a, np.ndarray)))
        return found

    def _run_workgroup(self, arguments, block, order, poison):
        storage = Storage(poison)
        ids = itertools.product(*map(range, self.threads))
        running = [Thread(storage, thread, block).start(self, arguments) for thread in ids]
        while running:
            stops = {next(thread, None) for thread in order(running)}
            assert len(stops) == 1, "the threads do not meet at one barrier"
            running = running if stops != {None} else []


class Storage:
    def __init__(self, poison):
        self.poison = poison
        self.buffers = {}

    def get(self, value, generation=0, alignment=16):
        """An array that is as aligned as asked, and no better. None asks for its element's."""
        if (value, generation) not in self.buffers:
            like = np.empty(value.type.shape, dtype_of(value.type))
            alignment = alignment or like.itemsize
            raw = np.full(like.nbytes + 2 * alignment, self.poison, np.uint8)
            start = (alignment - raw.ctypes.data) % (2 * alignment)
            array = raw[start : start + like.nbytes].view(like.dtype).reshape(like.shape)
            self.buffers[value, generation] = array
        return self.buffers[value, generation]


class Thread:
    def __init__(self, storage, thread, block):
        self.storage, self.thread, self.block = storage, thread, block
        self.values = {}
        self.generations = Counter()
        self.uncommitted, self.groups = [], []

    def start(self, kernel, arguments):
        self.values.update(zip((kernel.host or kernel.code).arguments, arguments, strict=False))
        if kernel.host:
            for op in itertools.takewhile(lambda op: op.name != "gpu.launch", kernel.host.ops):
                self.values[op.results[0]] = self.evaluate(op, [])
            self.values.update(zip(kernel.code.arguments[3:], self.thread, strict=False))
        stated = "workgroup_attrib_attrs" in kernel.op.attributes
        for value in kernel.attributions:
            self.values[hash(value)] = self.storage.get(value, 0, 16 if stated else None)
        yield from self.run(kernel.code)

    def run(self, block):
        """Yields at each barrier. Returns the operands of the terminator."""
        for op in block.ops:
            inputs = [self.values[operand] for operand in op.operands]
            if function := ARITHMETIC.get(op.name):
                self.values[op.results[0]] = function(*inputs)
            elif op.name == "gpu.barrier":
                yield op
            elif op.name == "scf.for":
                body, carried = op.regions[0][0], inputs[3:]
                for index in range(*inputs[:3]):
                    self.values.update(zip(body.arguments, [index, *carried], strict=True))
                    carried = yield from self.run(body)
                self.values.update(zip(op.results, carried, strict=True))
            elif op.name == "scf.if":
                for branch in op.regions[0 if inputs[0] else 1]:
                    results = yield from self.run(branch)
                    self.values.update(zip(op.results, results, strict=True))
            elif op.name not in ("scf.yield", "gpu.return", "gpu.terminator"):
                result = self.evaluate(op, inputs)
                self.values.update((value, result) for value in op.results)
        return inputs

    def evaluate(self, op, inputs):
        match op.name:
            case "arith.constant":
                return op.constant
            case "arith.cmpi":
                return COMPARISONS[op.attributes["predicate"].value](*inputs)
            case "gpu.thread_id" | "gpu.block_id":
                ids = self.thread if op.name == "gpu.thread_id" else self.block
                return ids[op.dimension]
            case "memref.alloc" | "memref.alloca":
                self.generations[op.result] += 1
                return self.storage.get(op.result, self.generations[op.result])
            case "memref.view":
                like = op.like
                view = inputs[0][inputs[1] :][: like.nbytes].view(like.dtype).reshape(like.shape)
                assert view.ctypes.data % like.itemsize == 0, "a view is misaligned"
                return view
            case "memref.extract_aligned_pointer_as_index":
                return inputs[0].ctypes.data
            case "memref.load":
                return inputs[0][tuple(inputs[1:])]
            case "memref.store":
                inputs[1][tuple(inputs[2:])] = np.asarray(inputs[0]).astype(inputs[1].dtype)
            case "nvgpu.device_async_copy":
                target, to, source, at = inputs
                self.uncommitted.append((target, to, source[at]))
            case "nvgpu.device_async_create_group":
                self.groups.append(self.uncommitted)
                self.uncommitted = []
            case "nvgpu.device_async_wait":
                pending = op.attributes["numGroups"].value if "numGroups" in op.attributes else 0
                while len(self.groups) > pending:
                    for target, to, value in self.groups.pop(0):
                        target[to] = value
            case "memref.dealloc":
                pass
            case name:
                raise NotImplementedError(name)
        return None


@cache
def _context():
    return ir.Context()


def dtype_of(memref):
    return DTYPES[str(memref.element_type)]
