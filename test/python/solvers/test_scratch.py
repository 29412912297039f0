"""Guests beside what a host still holds, and plans that greedy orders miss."""

from mlir_memopt.solvers.offsets import place
from mlir_memopt.solvers.problem import Item
from mlir_memopt.solvers.scratch import Occupant, choose_beside


def test_guests_keep_clear_of_occupants():
    items = [Item(0, 3, 8), Item(2, 3, 16), Item(4, 5, 24)]
    occupants = [Occupant(0, Item(0, 1, 24)), Occupant(0, Item(2, 3, 8))]
    assert choose_beside(items, [0, 1, 2], 24, occupants) == {1: 8, 2: 0}


def test_no_guest_moves_for_nothing():
    assert choose_beside([Item(0, 1, 32), Item(2, 3, 8)], [0, 1], 16, []) == {}


def test_a_search_reaches_the_lower_bound():
    spans = [(at, at + 1 + at * 7 % 5, 16 * (1 + at * at * 31 % 197)) for at in range(30)]
    plan = place([Item(*span) for span in spans])
    assert plan.size == plan.lower_bound
