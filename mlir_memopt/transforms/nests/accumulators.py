"""Finds room for accumulators in the buffers that their results go to.

    sum[i] = zero                           b[i] = zero
    sum[i] = sum[i] + a[i, j]       =>      b[i] = b[i] + a[i, j]
    b[i] = tanh(sum[i])                     b[i] = tanh(b[i])

That is the fill, contraction and element-wise op that linalg would have had. An accumulator of
another type than its result, or with no result of its own, stays a temporary.
"""

from mlir_memopt.analysis.memory import Memory
from mlir_memopt.model.records import Value
from mlir_memopt.transforms.nests.distribution import tells_apart
from mlir_memopt.transforms.nests.statements import Nest, Place, Statement, Temporary


def place_accumulators(nest: Nest, memory: Memory) -> None:
    if not nest.accumulators:
        return
    results = {load.place.buffer for load in nest.results}
    loaded = results | {load.place.buffer for each in nest.statements for load in each.loads()}
    for accumulator in nest.accumulators:
        if accumulator not in loaded:  # Every load took its value straight from a store.
            _move(nest, accumulator, None)
        elif accumulator not in results and (host := _host(nest, memory, accumulator)):
            _move(nest, accumulator, host)
            for each in nest.statements:
                if host in each.stores and each.is_contents(each.stores[host], host):
                    del each.stores[host]
    nest.statements = [each for each in nest.statements if each.stores or each.assertions]


def _host(nest: Nest, memory: Memory, accumulator: Temporary) -> Place | None:
    """An element that is stored right after the accumulator's last use, and idle until then."""
    writers = [each for each in nest.statements if _stores(each, accumulator)]
    readers = [
        each
        for each in nest.statements
        if any(load.place.buffer is accumulator for load in each.loads())
    ]
    if not readers:
        return None
    first, last, loops = writers[0], readers[-1], nest.accumulators[accumulator]
    if tuple(last.box) != loops or writers[-1].segment >= last.segment:
        return None
    busy = list(first.stores)
    for each in nest.statements:
        if first.segment < each.segment <= last.segment:
            busy += [load.place for load in each.loads()]
            busy += each.stores if each is not last else ()
    roots = {memory.root(place.buffer) for place in busy if isinstance(place.buffer, Value)}
    stored = [memory.root(place.buffer) for place in last.stores if isinstance(place.buffer, Value)]
    for place in last.stores:
        buffer = place.buffer
        if (
            isinstance(buffer, Value)
            and buffer.type.element.handle == accumulator.element
            and memory.root(buffer) not in roots
            and stored.count(memory.root(buffer)) == 1
            and tells_apart(nest, place, place, loops)
        ):
            return place
    return None


def _stores(statement: Statement, accumulator: Temporary) -> bool:
    return any(place.buffer is accumulator for place in statement.stores)


def _move(nest: Nest, accumulator: Temporary, host: Place | None) -> None:
    """Keep the accumulator in `host`, or nowhere."""
    for statement in nest.statements:
        for place in [place for place in statement.stores if place.buffer is accumulator]:
            value = statement.stores.pop(place)
            if host:
                statement.stores[host] = value
    for load in nest.loads:
        if host and load.place.buffer is accumulator:
            load.place = host
    nest.moves_accesses |= host is not None
