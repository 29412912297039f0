"""The order of steps, against brute force."""

import random
from itertools import permutations

from mlir_memopt.solvers.order import Graph, best_order, peak


def random_graph(rng):
    count = rng.randint(2, 7)
    predecessors = [[p for p in range(step) if rng.random() < 0.25] for step in range(count)]
    uses = (sorted(rng.sample(range(count), rng.randint(1, 2))) for _ in range(rng.randint(1, 6)))
    buffers = [(rng.randint(1, 9), steps) for steps in uses]
    return Graph(predecessors, buffers, [rng.choice([0, 0, 0, 5]) for _ in range(count)])


def valid_orders(graph):
    *others, last = range(len(graph.extra))
    for start in permutations(others):
        order = [*start, last]
        if all(set(graph.predecessors[step]) <= set(order[:i]) for i, step in enumerate(order)):
            yield order


def peak_by_definition(graph, order):
    def level(time):
        so_far, to_come = set(order[: time + 1]), set(order[time:])
        live = (size for size, uses in graph.buffers if so_far & set(uses) and to_come & set(uses))
        return sum(live) + graph.extra[order[time]]

    return max(map(level, range(len(order))))


def test_orders_are_valid_never_worse_and_often_the_best():
    rng, improvable, solved = random.Random(0), 0, 0
    for _ in range(400):
        graph = random_graph(rng)
        orders, chosen = list(valid_orders(graph)), best_order(graph)
        assert chosen in orders
        assert peak(graph, chosen) == peak_by_definition(graph, chosen)
        given, best = peak(graph, orders[0]), min(peak(graph, order) for order in orders)
        assert peak(graph, chosen) < given or chosen == orders[0]
        improvable += best < given
        solved += best == peak(graph, chosen) < given
    assert solved > improvable / 3 > 20
