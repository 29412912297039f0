"""Kernels give the same results with shared workgroup memory, whatever order the threads run in."""

import itertools
import os
import random
from pathlib import Path

import numpy as np
from harness import optimize
from workgroup_simulator import Kernel

GEMM = Path(__file__).parents[3] / "examples" / "workgroup_gemm.mlir"
THREADS = 3
SPACE = "#gpu.address_space<workgroup>"
SPIRV_TARGET = "[#spirv.target_env<#spirv.vce<v1.3, [Shader], []>, #spirv.resource_limits<>>]"


class RandomKernel:
    """Each thread folds all that it reads into its element of `%out`, and stores from there."""

    def __init__(self, seed):
        self.random = random.Random(seed)
        self.names = (f"%v{number}" for number in itertools.count())
        self.types = {}
        self.attributions = []
        self.top = []
        body = "\n".join(self.statements(depth=0, live=[]))
        attributions = ", ".join(f"{name}: {self.types[name]}" for name in self.attributions)
        workgroup = f"workgroup({attributions})" if attributions else ""
        signature = "%in: memref<3xi32>, %out: memref<3xi64>, %zero: index, %two: index"
        constants = "\n".join(f"%c{n} = arith.constant {n} : index" for n in (0, 1, 2, 3, 31, 997))
        body = "\n".join(
            [
                "%t1 = arith.addi %t, %c1 : index",
                "%next = arith.remui %t1, %c3 : index",
                *self.top,
                body,
            ]
        )
        if seed % 3:
            target = SPIRV_TARGET if seed % 4 == 0 else ""
            self.text = f"""gpu.module @m {target} {{ gpu.func @k({signature}) {workgroup} kernel
                attributes {{known_block_size = array<i32: 3, 1, 1>}} {{
                {constants}\n%t = gpu.thread_id x\n{body}\ngpu.return }} }}"""
        else:
            self.text = f"""func.func @k({signature}) {{ {constants}
                gpu.launch blocks(%bx, %by, %bz) in (%gx = %c1, %gy = %c1, %gz = %c1)
                threads(%t, %ty, %tz) in (%sx = %c3, %sy = %c1, %sz = %c1) {workgroup} {{
                {body}\ngpu.terminator }}\nreturn }}"""

    def statements(self, depth, live):
        pick, live = self.random, list(live)
        for _ in range(pick.randint(2, 4 if depth else 5)):
            choice = pick.random()
            if choice < 0.4:
                yield from self.new_buffer(live, depth)
            elif choice < 0.55 and live:
                yield from self.read(pick.choice(live), pick.choice(["%t", "%t", "%next"]))
            elif choice < 0.6 and live:
                yield from self.write(pick.choice(live))
            elif choice < 0.9 and depth < 2:
                trips = pick.choice(["%c2", "%c2", "%two", "%zero"])
                opening = f"scf.for {next(self.names)} = %c0 to {trips} step %c1"
                if choice > 0.82:
                    flag = next(self.names)
                    opening = f"{flag} = arith.cmpi ne, {trips}, %c0 : index\nscf.if {flag}"
                yield "\n".join([opening + " {", *self.statements(depth + 1, live), "}"])
            if pick.random() < 0.5:
                yield "gpu.barrier"

    def new_buffer(self, live, depth):
        pick, name = self.random, next(self.names)
        element, length = pick.choice(["i16", "i32", "i32", "i64"]), pick.choice([3, 3, 3, 24])
        type = self.types[name] = f"memref<{length}x{element}, {SPACE}>"
        allocation, place = f"{name} = memref.alloc() : {type}", pick.random()
        if place < 0.5:
            self.attributions.append(name)
        elif place < 0.7:
            self.top.append(allocation)
        else:
            yield allocation
        if element == "i32" and pick.random() < 0.4:
            yield from self.copy(name, live)
        elif depth and place < 0.7 and pick.random() < 0.3:  # Carried from an earlier iteration.
            self.top += self.write(name)
        else:
            yield from self.write(name)
        live.append(name)
        if pick.random() < 0.7:
            yield "gpu.barrier"
            yield from self.read(name, "%next")

    def copy(self, name, live):
        token, group = next(self.names), next(self.names)
        types = f"memref<3xi32> to {self.types[name]}"
        yield f"{token} = nvgpu.device_async_copy %in[%t], {name}[%t], 1 : {types}"
        yield f"{group} = nvgpu.device_async_create_group {token}"
        if self.random.random() < 0.5:
            yield f"nvgpu.device_async_wait {group} {{numGroups = 1 : i32}}\ngpu.barrier"
            yield from self.new_buffer(live, 0)
        yield f"nvgpu.device_async_wait {group}"

    def write(self, name):
        wide, index, narrow = itertools.islice(self.names, 3)
        yield f"{wide} = memref.load %out[%t] : memref<3xi64>"
        yield f"{index} = arith.index_cast {wide} : i64 to index"
        yield f"{narrow} = arith.index_cast {index} : index to {self.element(name)}"
        yield f"memref.store {narrow}, {name}[%t] : {self.types[name]}"

    def read(self, name, where):
        a, b, c, d, e, f, g, h = itertools.islice(self.names, 8)
        yield f"""{a} = memref.load {name}[{where}] : {self.types[name]}
            {b} = arith.index_cast {a} : {self.element(name)} to index
            {c} = memref.load %out[%t] : memref<3xi64>
            {d} = arith.index_cast {c} : i64 to index
            {e} = arith.muli {d}, %c31 : index
            {f} = arith.addi {e}, {b} : index
            {g} = arith.remui {f}, %c997 : index
            {h} = arith.index_cast {g} : index to i64
            memref.store {h}, %out[%t] : memref<3xi64>"""

    def element(self, name):
        return self.types[name].split("x")[1].split(",")[0]


def test_random_kernels_keep_their_results():
    arguments = [np.array([11, 22, 33], np.int32), np.array([1, 2, 3], np.int64), 0, 2]
    count = int(os.environ.get("MEMOPT_KERNELS", "60"))
    compared = {"memopt-plan": 0, "memopt-plan{insert-barriers}": 0}
    for seed in range(count):
        text = RandomKernel(seed).text
        before, expected = Kernel(text, [THREADS]), None
        for passes in compared:
            optimized = optimize(text, passes)
            after = Kernel(optimized, [THREADS])
            assert after.workgroup_bytes <= before.workgroup_bytes
            if after.workgroup_bytes == before.workgroup_bytes:
                assert after.barriers == before.barriers
                continue
            expected = expected or before.outcomes(arguments)
            if len(expected) == 1:  # Otherwise it races by itself.
                assert after.outcomes(arguments) == expected, f"seed {seed}\n{text}\n{optimized}"
                compared[passes] += 1
    assert min(compared.values()) > count // 5


def test_the_simulator_sees_reuse_without_a_barrier():
    optimized = optimize(GEMM.read_text(), "memopt-plan")
    first, second, third, last = optimized.split("gpu.barrier")
    broken = Kernel(f"{first}gpu.barrier{second}//{third}gpu.barrier{last}", [16, 16])
    assert len(broken.outcomes(gemm_arguments())) > 1


def test_the_gemm_example_needs_half_the_workgroup_memory():
    text = GEMM.read_text()
    before, after = Kernel(text, [16, 16]), Kernel(optimize(text, "memopt-pipeline"), [16, 16])
    assert (before.workgroup_bytes, after.workgroup_bytes) == (2048, 1024)
    a, b, c = gemm_arguments()
    [(_, _, result)] = after.outcomes([a, b, c], blocks=[(1, 0)])
    c[16:, :16] = np.maximum(a[:16].astype(np.float32) @ b[:, 16:].astype(np.float32), 0).T
    assert result == c.tobytes()


def gemm_arguments():
    """Small integers, whose sums are exact in any order."""
    numbers = np.random.default_rng(0)
    a, b = (numbers.integers(-4, 5, shape).astype(np.float16) for shape in ((32, 64), (64, 32)))
    return [a, b, np.zeros((32, 32), np.float32)]
