"""The memory that a compiled program sees: counted, fenced by guard bytes, and poisoned."""

import threading
import time
from collections import deque
from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np

GUARD_BYTES = 128
CACHE_LINE = 64
MALLOC_ALIGNMENT = 16
QUARANTINE_BYTES = 256 * 2**20


class Allocation:
    """`size` bytes between two guards, starting `skew` bytes past a multiple of `alignment`.

    With no poison the bytes are zero and untouched, so that a large block costs nothing.
    """

    def __init__(
        self, size: int, poison: int | None, alignment: int = CACHE_LINE, skew: int = 0
    ) -> None:
        self.size = size
        self._poison = poison
        self._storage = np.zeros(size + alignment + 2 * GUARD_BYTES, np.uint8)
        origin = self._storage.ctypes.data
        self._start = GUARD_BYTES + (skew - origin - GUARD_BYTES) % alignment
        self.address = origin + self._start
        self.data = self._storage[self._start : self._start + size]
        self.poison()

    def __contains__(self, address: int) -> bool:
        return self.address <= address <= self.address + self.size

    def poison(self) -> None:
        if self._poison is not None:
            self._storage.fill(self._poison)

    def guards_intact(self) -> bool:
        end = self._start + self.size
        return self._is_poison(slice(self._start)) and self._is_poison(slice(end, None))

    def untouched(self) -> bool:
        return self._is_poison(slice(None))

    def _is_poison(self, part: slice) -> bool:
        return self._poison is None or not (self._storage[part] != self._poison).any()


class Heap:
    """`malloc` and `free` for one run. Safe to call from several threads."""

    def __init__(self, poison: int | None) -> None:
        self.live_bytes = 0
        self.peak_bytes = 0
        self.allocated_bytes = 0
        self.mallocs = 0
        self.seconds = 0.0
        self.faults: list[str] = []
        self.live: dict[int, Allocation] = {}
        self._poison = poison
        self._lock = threading.Lock()
        # Freed blocks are held back, so that a late access meets poison and not a new owner.
        self._quarantine: deque[Allocation] = deque()
        self._quarantined_bytes = 0

    def malloc(self, size: int) -> int | None:
        with self._metered():
            try:
                # No better aligned than malloc promises, or a lost `alignment` would go unseen.
                block = Allocation(size, self._poison, skew=MALLOC_ALIGNMENT)
            except (MemoryError, ValueError):
                self.faults.append(f"asks for {size} bytes, which this machine does not have")
                return None
            self.live[block.address] = block
            self.mallocs += 1
            self.allocated_bytes += size
            self.live_bytes += size
            self.peak_bytes = max(self.peak_bytes, self.live_bytes)
            return block.address

    def free(self, address: int | None) -> None:
        if address is None:
            return
        with self._metered():
            if block := self.live.pop(address, None):
                self.live_bytes -= block.size
                self._check_guards(block)
                self._hold_back(block)
            elif self.was_freed(address):
                self.faults.append("frees a block twice")
            else:
                self.faults.append("frees a pointer that malloc did not return")

    def was_freed(self, address: int) -> bool:
        return any(block.address == address for block in self._quarantine)

    def audit(self) -> None:
        """Look for the stray writes that no `free` has found yet."""
        for block in self.live.values():
            self._check_guards(block)
        while self._quarantine:
            self._release_oldest()

    def _check_guards(self, block: Allocation) -> None:
        if not block.guards_intact():
            self.faults.append("writes outside a block")

    def _hold_back(self, block: Allocation) -> None:
        block.poison()
        self._quarantine.append(block)
        self._quarantined_bytes += block.size + 2 * GUARD_BYTES
        while self._quarantined_bytes > QUARANTINE_BYTES and len(self._quarantine) > 1:
            self._release_oldest()

    def _release_oldest(self) -> None:
        block = self._quarantine.popleft()
        self._quarantined_bytes -= block.size + 2 * GUARD_BYTES
        if not block.untouched():
            self.faults.append("writes to a block after freeing it")

    @contextmanager
    def _metered(self) -> Iterator[None]:
        """Take the lock, and note the time spent, which is ours and not the program's."""
        with self._lock:
            start = time.perf_counter()
            yield
            self.seconds += time.perf_counter() - start
