"""Linalg ops, copies and tiled loop nests, all seen as one loop nest over indexed operands."""

from dataclasses import dataclass, replace
from typing import NamedTuple

from mlir_memopt.analysis.loops import bounds_of
from mlir_memopt.analysis.scalars import Scalars
from mlir_memopt.bindings import Handle
from mlir_memopt.model.affine import LinearMap, identity_map, read_map
from mlir_memopt.model.records import Op, Value
from mlir_memopt.model.semantics import READ, SHAPE, UPDATE, WRITE, Kind
from mlir_memopt.model.sizes import Size, estimate, product
from mlir_memopt.model.snapshot import Snapshot

OUTER_LOOPS = "memopt.outer_loops"
"""Marks a generic that stands for a loop nest of any content. It is the work of one iteration."""
_MOVES = ("memref.copy", "linalg.copy", "linalg.transpose", "linalg.broadcast")
_COSTLY_SCALAR_WORK = 8
"""Work of a `math` op or a division, in additions."""


class Body(NamedTuple):
    """What a structured op does at each point of its loop nest."""

    uses: tuple[int, ...]
    """READ, WRITE, both or neither, by operand."""
    inputs: int
    work: int = 1
    gathers: bool = False
    """It also loads from memrefs that it captures."""
    aborts: bool = False
    has_effects: bool = False
    """It does something other than compute, load and assert."""
    reads_indices: bool = False


class Tile(NamedTuple):
    """Induction variable `position` of `loop` steps through a loop of the op by `size`."""

    loop: Op
    position: int
    size: int
    step: int


@dataclass(slots=True, eq=False)
class StructuredOp:
    op: Op
    """The op as its block sees it: `core`, or the outermost loop around a tiled one."""
    core: Op
    body: Body
    maps: tuple[LinearMap, ...] | None
    """By operand. None if one is not linear, goes backwards, or leaves a loop unbounded."""
    bounds: tuple[tuple[int, int], ...]
    """For each loop, an operand and a dimension of it that has the loop's extent."""
    tiles: dict[int, Tile] | None = None
    outer_maps: tuple[LinearMap, ...] | None = None
    """In place of `maps`, if all that is known is which row an iteration keeps to.

    `(b) -> (b, 0, 0)` then says that iteration `b` may use anything in `%a[b]`, and nothing else.
    """

    @property
    def operands(self) -> list[Value]:
        if self.tiles is None:
            return self.core.operands
        return [tile.operands[0] if (tile := self.tile_of(v)) else v for v in self.core.operands]

    def tile_of(self, operand: Value) -> Op | None:
        """The subview that cuts an operand of `core` from the whole."""
        op = operand.op
        inside = self.tiles and op and any(op.block.parent is t.loop for t in self.tiles.values())
        return op if inside and operand.memref else None

    @property
    def outputs(self) -> range:
        return range(self.body.inputs, len(self.body.uses))

    @property
    def is_pure(self) -> bool:
        """Whether its outputs depend on its operands alone, and it does nothing else."""
        return not (self.body.gathers or self.body.aborts or self.body.has_effects)

    def extents(self, scalars: Scalars) -> tuple[Size, ...]:
        operands = self.operands
        return tuple([scalars.shape(operands[operand])[d] for operand, d in self.bounds])

    def sizes_agree(self, scalars: Scalars) -> bool:
        """Whether it would still verify if its types stated all the sizes that are known.

        If not it cannot run, as in a branch for other shapes, and a `?` is what keeps it valid.
        """
        shapes = [scalars.shape(operand) if operand.memref else () for operand in self.operands]
        known = [
            (form, size)
            for indexing, shape in zip(self.maps or (), shapes, strict=False)
            for form, size in zip(indexing, shape, strict=False)
            if isinstance(size, int)
        ]
        extents = {form.sole_input: size for form, size in known}
        last = [extents.get(loop, 1) - 1 for loop in range(len(self.bounds))]
        for form, size in known:
            reach = estimate(form.at(last)) + 1
            if reach > size or (reach < size and form.sole_input is not None):
                return False
        return True

    def work(self, scalars: Scalars) -> int:
        return estimate(product(self.extents(scalars))) * self.body.work

    @property
    def is_move(self) -> bool:
        """Whether it hands operand 0 to operand 1 unchanged."""
        core = self.core
        if len(core.operands) != 2 or self.body.uses != (READ, WRITE):
            return False
        source, target = (operand.memref for operand in core.operands)
        if source is None or target is None or source.element is not target.element:
            return False
        if core.regions:
            return core.body.ops[0].operands == core.body.arguments[:1] and len(core.body.ops) == 1
        return core.name in _MOVES

    @property
    def fill_value(self) -> Value | None:
        """The one scalar that it writes everywhere, if it does no more."""
        core = self.core
        if self.tiles is not None:
            return None
        if core.name == "linalg.fill":
            value = core.operands[0]
        elif core.regions and self.body.uses == (WRITE,) and len(core.body.ops) == 1:
            value = core.body.terminator.operands[0]
        else:
            return None
        element = core.operands[-1].type.element
        is_element = element.is_scalar and value.handle.type == element.handle
        return value if is_element and value.home.parent is not core else None


class StructuredOps:
    """Recognises structured ops. What follows from a name or a map attribute is worked out once."""

    def __init__(self, snapshot: Snapshot) -> None:
        self._snapshot = snapshot
        self._named_bodies: dict[tuple[str, int], Body] = {}
        self._indexings: dict[
            Handle, tuple[tuple[LinearMap, ...] | None, tuple[tuple[int, int], ...]]
        ] = {}
        self._indexing_maps = snapshot.bindings.linalg.get_indexing_maps

    @property
    def may_hide_sizes(self) -> bool:
        return self._snapshot.types.has_seen_dynamic_shapes

    def of(self, op: Op) -> StructuredOp | None:
        """The structured op of a structured op; None if it works on tensors."""
        if op.structured is None and not op.results:
            op.structured = self._read(op)
        structured: StructuredOp | None = op.structured
        return structured

    def of_nest(self, loop: Op, scalars: Scalars) -> StructuredOp | None:
        """The structured op of loops that do nothing but run one op on each of its equal tiles."""
        loops: list[Op] = []
        core = loop
        while core.name in ("scf.for", "scf.forall") and not core.results:
            loops.append(core)
            work = [op for op in core.body.ops[:-1] if not _only_addresses(op)]
            if len(work) != 1 or len(loops) > 8:
                return None
            core = work[0]
        whole = self.of(core) if loops and core.kind is Kind.STRUCTURED else None
        if whole is None or whole.maps is None or not whole.is_pure or whole.body.reads_indices:
            return None
        used = (value for op in core.walk() for value in op.operands if not value.memref)
        if any(value.home.parent in loops for value in used):
            return None
        tiles = _find_tiles(whole, loops, scalars)
        return replace(whole, op=loop, tiles=tiles) if tiles else None

    def _read(self, op: Op) -> StructuredOp | None:
        if op.name == "memref.copy":
            source, target = (operand.type.shape for operand in op.operands)
            body = Body((READ, WRITE), 1)
            if source is None or target is None:
                return StructuredOp(op, op, body, None, ())
            bounds = tuple((1, d) for d in range(len(source)))
            return StructuredOp(op, op, body, (identity_map(len(source)),) * 2, bounds)
        attribute = self._indexing_maps(op.handle) if op.operands else None
        if attribute is None:
            return None
        if attribute not in self._indexings:
            self._indexings[attribute] = self._read_indexing(attribute)
        if op.regions and op.has(OUTER_LOOPS):
            maps, bounds = self._indexings[attribute]
            return StructuredOp(op, op, _opaque_body(op), None, bounds, outer_maps=maps)
        key = op.name, len(op.operands)
        if not op.regions and key not in self._named_bodies:
            self._named_bodies[key] = _named_body(op)
        body = _own_body(op) if op.regions else self._named_bodies[key]
        return StructuredOp(op, op, body, *self._indexings[attribute])

    def _read_indexing(
        self, attribute: Handle
    ) -> tuple[tuple[LinearMap, ...] | None, tuple[tuple[int, int], ...]]:
        ir = self._snapshot.ir
        maps: list[LinearMap] = []
        bounds: dict[int, tuple[int, int]] = {}
        for operand, entry in enumerate(attribute):
            linear = None if entry.value.n_symbols else read_map(ir, entry.value)
            if linear is None:
                return None, ()
            for dimension, form in enumerate(linear):
                if form.constant < 0 or any(factor < 0 for _, factor in form.terms):
                    return None, ()
                if form.sole_input is None:
                    continue
                # `i + j - j` is `i` to us, but to linalg it does not give the loop's extent.
                if not isinstance(entry.value.results[dimension], ir.AffineDimExpr):
                    return None, ()
                bounds.setdefault(form.sole_input, (operand, dimension))
            maps.append(linear)
        if len(bounds) != attribute[0].value.n_dims:
            return None, ()
        return tuple(maps), tuple(bounds[loop] for loop in range(len(bounds)))


def _uses(read: list[bool], operands: int, outputs: int) -> tuple[int, ...]:
    read = read + [False] * (operands - len(read))
    inputs = [READ if is_read else SHAPE for is_read in read[: operands - outputs]]
    return (*inputs, *(UPDATE if is_read else WRITE for is_read in read[operands - outputs :]))


def _named_body(op: Op) -> Body:
    block = op.handle.regions[0].blocks[0]
    read = [any(True for _ in argument.uses) for argument in block.arguments]
    return Body(_uses(read, len(op.operands), 1), len(op.operands) - 1)


def _own_body(op: Op) -> Body:
    outputs = len(op.body.terminator.operands)
    read = [argument.is_used for argument in op.body.arguments]
    inner = list(op.walk())[1:-1]
    names = {nested.name for nested in inner if nested.kind is not Kind.PURE}
    names.discard("arith.select")
    return Body(
        _uses(read, len(op.operands), outputs),
        len(op.operands) - outputs,
        work=sum(_work_of(nested.name) for nested in inner) or 1,
        gathers="memref.load" in names,
        aborts="cf.assert" in names,
        has_effects=bool(names - {"memref.load", "cf.assert"}),
        reads_indices=any(nested.name == "linalg.index" for nested in inner),
    )


def _opaque_body(op: Op) -> Body:
    operands, outputs = len(op.operands), len(op.body.terminator.operands)
    uses = _uses([True] * operands, operands, outputs)
    return Body(uses, operands - outputs, op.attribute(OUTER_LOOPS).value, has_effects=True)


def _work_of(name: str) -> int:
    if name in ("linalg.index", "arith.constant"):
        return 0
    return _COSTLY_SCALAR_WORK if name.startswith(("math.", "arith.div", "arith.rem")) else 1


def _only_addresses(op: Op) -> bool:
    if op.name == "memref.subview":
        return True
    return op.kind is Kind.PURE and not op.regions and not any(v.memref for v in op.results)


def _find_tiles(whole: StructuredOp, loops: list[Op], scalars: Scalars) -> dict[int, Tile] | None:
    """Match each induction variable to the structured op loop whose range it splits evenly."""
    variables = []
    for loop in loops:
        ranges = bounds_of(loop, scalars)
        if ranges is None or (loop.name == "scf.forall" and loop.operands):
            return None
        for position, bounds in enumerate(ranges):
            if bounds.lower != 0 or not isinstance(bounds.step, int) or bounds.trips is None:
                return None
            index = scalars.value(loop.body.arguments[position])
            variables.append((loop, position, index, bounds.step, bounds.trips))

    found: dict[int, Tile | None] = {}
    for operand, indexing in zip(whole.operands, whole.maps or (), strict=True):
        if operand.memref is None:
            continue
        sizes = operand.type.shape or ()
        offsets: list[Size] = [0] * len(sizes)
        full = sizes
        if operand.home.parent in loops:
            assert operand.op is not None
            base = operand.op.operands[0]
            offsets, _, steps = scalars.offsets_sizes_strides(operand.op)
            full = base.type.shape or ()
            if base.home.parent in loops or len(full) != len(sizes) or set(steps) - {1}:
                return None
        for form, offset, size, extent in zip(indexing, offsets, sizes, full, strict=True):
            if size is None or extent is None:
                return None
            tile = None
            for loop, position, index, step, trips in variables:
                if offset * step == index * size and trips * size == extent and size:
                    tile = Tile(loop, position, size, step)
            if (tile is None and (offset, size) != (0, extent)) or (
                tile and form.sole_input is None
            ):
                return None
            if any(found.setdefault(input, tile) != tile for input, _ in form.terms):
                return None
    tiles = {input: tile for input, tile in found.items() if tile}
    one_each = len({tile[:2] for tile in tiles.values()}) == len(tiles) == len(variables)
    return tiles if one_each else None
