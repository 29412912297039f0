"""Chooses the cheapest correct form for each atomic region.

Several updates in one region become separate `memref.atomic_rmw` ops only if no thread could tell.
That takes one operation on each buffer, and old values that go unused. With the regions

    { %a[0] += 1;  %b[0] += 1 }    and    { %a[0] = max(%a[0], 5);  %b[0] = max(%b[0], 5) }

on zeros, either order leaves `%a` equal to `%b`, but interleaved instructions can give 5 and 6.
"""

from dataclasses import dataclass
from typing import NamedTuple, TypeAlias

from mlir_memopt.model.records import Op
from mlir_memopt.transforms.atomics.races import (
    LOADS,
    NATIVE_ATOMICS,
    STORES,
    Region,
    SharedStorage,
    Touch,
    error_about,
)
from mlir_memopt.transforms.atomics.sections import CriticalSection

_WORDS = ("i8", "i16", "i32", "i64", "index", "f16", "bf16", "f32", "f64")
"""The element types that hardware updates at once."""

# Upstream does not lower `mulf` and `muli`.
_KINDS = {
    f"arith.{name}": kind
    for name, kind in [
        *((name, name) for name in ("addi", "andi", "ori", "xori", "addf")),
        *((name, name) for name in ("maximumf", "minimumf", "maxnumf", "minnumf")),
        *((f"{kind}i", kind) for kind in ("maxs", "maxu", "mins", "minu")),
        ("subi", "addi"),
        ("subf", "addf"),
    ]
}
SUBTRACTIONS = ("arith.subi", "arith.subf")


class Update(NamedTuple):
    """`store(combine(load, x))` on one element, or a store alone."""

    store: Touch
    load: Touch | None = None
    combine: Op | None = None

    @property
    def kind(self) -> str:
        """As `memref.atomic_rmw` spells it."""
        return _KINDS[self.combine.name] if self.combine else "assign"

    @property
    def is_unobserved(self) -> bool:
        """Whether nothing learns the element's value, and so the order of such updates."""
        if self.load is None or self.combine is None:
            return False
        return len(self.load.op.result.users) == len(self.combine.result.users) == 1


@dataclass(frozen=True)
class Updates:
    """Each becomes one `memref.atomic_rmw`. A region that cannot race has an empty list."""

    updates: list[Update]


@dataclass(frozen=True)
class Swap:
    """The section runs on a copy of `element` until a compare-and-swap succeeds."""

    section: CriticalSection
    element: Touch
    setup: list[Op]


@dataclass(frozen=True)
class Locks:
    section: CriticalSection
    reason: str


Form: TypeAlias = Updates | Swap | Locks


def choose_forms(regions: list[Region]) -> dict[Region, Form]:
    """Raises `MemoptError` if GPU code would need locks."""
    sections = {region: CriticalSection(region) for region in regions if region.touches}
    updates = {region: _updates(section) for region, section in sections.items()}
    storages = {touch.storage for region in sections for touch in region.touches}
    commuting = {storage for storage in storages if _commutes(storage, updates)}
    forms: dict[Region, Form] = {region: Updates([]) for region in regions}
    for region, section in sections.items():
        forms[region] = _cheapest(section, updates[region], commuting)

    # An atomic instruction ignores locks, so all regions on a storage lock if one of them does.
    pending = [region for region in regions if isinstance(forms[region], Locks)]
    for region in pending:
        _refuse_on_gpu(forms[region])
        for storage in dict.fromkeys(touch.storage for touch in region.touches):
            for other in storage.regions if storage in storages else ():
                if not isinstance(forms[other], Locks):
                    forms[other] = Locks(
                        sections[other], "another region on its buffer takes locks"
                    )
                    pending.append(other)
            storages.discard(storage)
    return forms


def _cheapest(
    section: CriticalSection, updates: list[Update] | None, commuting: set[SharedStorage]
) -> Form:
    touches = section.region.touches
    if (
        len(touches) == 1
        and touches[0].op.name in NATIVE_ATOMICS
        and touches[0].op is section.first
    ):
        return Updates([])
    if updates is not None:
        is_single = len(updates) == 1 and updates[0].store.op.block is section.block
        if is_single or all(touch.storage in commuting for touch in touches):
            return Updates(updates)
    if why := _why_not_swap(section):
        return Locks(section, why)
    element = next(touch for touch in touches if touch.op.block is section.block)
    invariant = [r for op in section.ops for r in op.results if section.is_known_before([r])]
    return Swap(section, element, section.setup(invariant))


def _why_not_swap(section: CriticalSection) -> str | None:
    touches = section.region.touches
    if odd := next((t for t in touches if t.op.name not in LOADS + STORES), None):
        return f"it holds a '{odd.op.name}'"
    if len({section.place(touch) for touch in touches}) > 1:
        is_alone = len({touch.storage for touch in touches}) == 1
        if is_alone and len({buffer for touch in touches for buffer in touch.buffers}) > 1:
            return "it uses several buffers that may overlap (see 'llvm.noalias')"
        return "it couples several elements"
    if not _is_word(touches[0]):
        return f"hardware cannot update a '{touches[0].memref.type.element.text}' at once"
    if not all(_is_only_conditional(section, touch.op) for touch in touches):
        return "it uses its element inside a loop or another region"
    certain = [touch for touch in touches if touch.op.block is section.block]
    if not (certain and section.is_known_before(certain[0].address)):
        return "it uses its element on some paths only"
    if not section.can_repeat:
        return "it has side effects, so it cannot be retried"
    if not any(buffer.writes for buffer in certain[0].buffers):
        return "a swap would write to a buffer that may be read-only"
    return None


def _is_only_conditional(section: CriticalSection, op: Op) -> bool:
    while op.block is not section.block and op.block.parent.name == "scf.if":
        op = op.block.parent
    return op.block is section.block


def _is_word(touch: Touch) -> bool:
    return touch.memref.type.element.text in _WORDS and touch.memref.type.strides is not None


def _updates(section: CriticalSection) -> list[Update] | None:
    """The touches as load-combine-store updates; None if any does not fit that pattern."""
    updates = []
    loaded: dict[SharedStorage, Touch] = {}  # A second load might be of the same element.
    for touch in section.region.touches:
        if touch.op.name not in LOADS + STORES or not _is_word(touch):
            return None
        load = loaded.pop(touch.storage, None)
        if load is None and touch.writes:
            updates.append(Update(touch))
        elif load is None:
            loaded[touch.storage] = touch
        elif touch.writes and (combine := _combiner(section, load, touch)):
            updates.append(Update(touch, load, combine))
        else:
            return None
    return None if loaded else updates


def _combiner(section: CriticalSection, load: Touch, store: Touch) -> Op | None:
    old, combine = load.op.result, store.op.operands[0].op
    if combine is None or combine.name not in _KINDS or combine.operands.count(old) != 1:
        return None
    if combine.name in SUBTRACTIONS and combine.operands[0] is not old:
        return None
    if not load.op.block is combine.block is store.op.block:
        return None
    # `memref.atomic_rmw` stands where the store was, so nothing else may use either value sooner.
    early = {user for user in old.users + combine.result.users if user.start < store.op.start}
    return combine if early == {combine} and section.place(load) == section.place(store) else None


def _commutes(storage: SharedStorage, updates: dict[Region, list[Update] | None]) -> bool:
    """Whether any interleaving of the updates gives what some order of whole regions would."""
    kinds = set()
    for region in storage.regions:
        if (found := updates[region]) is None:
            return False
        for update in found:
            if update.store.storage is storage:
                if not update.is_unobserved:
                    return False
                kinds.add((update.store.memref.type.element, update.kind))
    return len(kinds) <= 1  # Elements of two types may be the same bytes.


def _refuse_on_gpu(form: Form) -> None:
    if isinstance(form, Locks) and (region := form.section.region).is_on_gpu:
        touches = sorted(region.touches, key=lambda touch: not touch.writes)
        buffer = next((buffer for touch in touches for buffer in touch.buffers), None)
        message = f"updating {{}} needs locks, which can deadlock in a GPU kernel: {form.reason}"
        raise error_about(buffer, message, region.op)
