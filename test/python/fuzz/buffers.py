"""Memref values as the generator knows them, and the types of their views."""

import math
from dataclasses import dataclass, replace


@dataclass(frozen=True)
class Dynamic:
    """A size that is `?` in the program. The generator knows what it will be at run time."""

    value: int

    def __int__(self):
        return self.value

    def __str__(self):
        return "?"


@dataclass(frozen=True)
class Strided:
    """A layout. None is `?`."""

    strides: tuple
    offset: int | None

    def __str__(self):
        *strides, offset = ("?" if n is None else str(n) for n in (*self.strides, self.offset))
        return f"strided<[{', '.join(strides)}], offset: {offset}>"


@dataclass(frozen=True)
class Buffer:
    """An SSA value. Two buffers can overlap only if they have one of their `roots` in common."""

    name: str
    shape: tuple
    element: str
    roots: frozenset
    layout: Strided | None = None
    writable: bool = True
    space: str = ""

    def __str__(self):
        return self.name

    @property
    def rank(self):
        return len(self.shape)

    @property
    def is_static(self):
        return is_static(self.shape)

    @property
    def count(self):
        return math.prod(map(int, self.shape))

    @property
    def type(self):
        suffix = "".join(f", {part}" for part in (self.layout, self.space) if part)
        return f"memref<{''.join(f'{size}x' for size in self.shape)}{self.element}{suffix}>"

    @property
    def strided(self):
        return self.layout or Strided(dense_strides(self.shape), 0)

    def overlaps(self, other):
        return bool(self.roots & other.roots)

    def window(self, offsets, sizes, steps):
        """The subview. An offset that is not an `int` is known only at run time."""
        strides, offset = self.strided.strides, self.strided.offset
        for start, stride in zip(offsets, strides, strict=True):
            skipped = product(start if isinstance(start, int) else None, stride)
            offset = None if None in (offset, skipped) else offset + skipped
        layout = Strided(tuple(map(product, strides, steps)), offset)
        return replace(self, shape=tuple(sizes), layout=layout)

    def without(self, dimension):
        def drop(items):
            return items[:dimension] + items[dimension + 1 :]

        layout = Strided(drop(self.strided.strides), self.strided.offset)
        return replace(self, shape=drop(self.shape), layout=layout)

    def permuted(self, order):
        layout = Strided(pick(self.strided.strides, order), self.strided.offset)
        return replace(self, shape=pick(self.shape, order), layout=layout)


def is_static(shape):
    return not any(isinstance(size, Dynamic) for size in shape)


def pick(items, positions):
    return tuple(items[position] for position in positions)


def product(left, right):
    return 0 if 0 in (left, right) else None if None in (left, right) else left * right


def dense_strides(shape):
    tails = (shape[dimension + 1 :] for dimension in range(len(shape)))
    return tuple(math.prod(tail) if is_static(tail) else None for tail in tails)


def commas(items):
    return ", ".join(map(str, items))


def typed(buffers):
    return f"{commas(buffers)} : {commas(buffer.type for buffer in buffers)}"
