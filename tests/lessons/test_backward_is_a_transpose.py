"""Lesson 03: the numbers that its prose states but no cell shows."""

import numpy as np

from opsviz.exercises import exercise
from opsviz.lessons.backward_is_a_transpose.explorers import METHODS, ORDERS, race
from opsviz.widgets import explore

SECOND_OPINIONS = {
    "transpose_by_hand": lambda: [
        np.dot([x[0] - x[1], 2 * x[3], x[0]], [5, 7, 3]) for x in np.eye(4)
    ],
    "owned_lookup_gradient": lambda dy, index, start, stop: np.bincount(index, dy, stop)[
        start:stop
    ],
    "filter_backward": np.convolve,
}


def test_things_to_try_with_the_matrix():
    notes = explore("matrix_both_ways").picture.notes
    dx = [float(notes["dx", j].split(" = ")[-1]) for j in range(7)]
    assert (dx, sum(dx)) == ([1, 1, 5, 4, 6, 2, 2], 21)
    assert "dx[7] = 0" in explore("matrix_both_ways", length=8).picture.notes["dx", 7]
    assert "1/2 × 3 = 1.5" in explore("matrix_both_ways", size=2).picture.notes["dx", 0]


def test_only_plain_adds_race():
    plain, atomic, owned = ([race(way, order)[-1].cell for order in ORDERS] for way in METHODS)
    right = [order for order, result in zip(ORDERS, plain, strict=True) if result == 5]
    assert right == [[0, 0, 0, 1, 1, 1], [1, 1, 1, 0, 0, 0]]
    assert atomic == owned == [5] * 20


def test_the_race_opens_as_in_the_lesson_and_follows_a_click():
    explorer = explore("two_cores_racing")
    assert ORDERS[explorer.controls["order"].value] == [0, 1, 0, 1, 0, 1]
    assert explorer.picture.alt.endswith("ends as 4")
    explorer.click(("order", 0))
    assert explorer.picture.alt.endswith("ends as 5")


def test_the_lit_order_is_always_the_one_shown():
    explorer = explore("two_cores_racing")
    for move, order in [
        (lambda: explorer.press("ArrowRight"), 6),
        (lambda: explorer.click(("order", 19)), 19),
        (lambda: explorer.press("ArrowRight"), 19),
        (lambda: explorer.set(order=3), 3),
        (lambda: explorer.press("Enter"), 3),
        (lambda: explorer.set(method="atomic", step=2), 3),
        (lambda: explorer.press("ArrowLeft"), 2),
    ]:
        move()
        assert explorer.picture.pinned == ("order", order)
        assert explorer.picture.alt.startswith(f"Order {order}:")


def test_worked_cases_and_both_solutions_are_adjoints():
    owned_dx = exercise("owned_lookup_gradient").reference
    filter_backward = exercise("filter_backward").reference
    assert owned_dx(np.array([10, 20, 30, 50]), np.array([3, 0, 3, 2]), 1, 4).tolist() == [
        0,
        50,
        40,
    ]
    assert filter_backward([1, 2], [1, 10]).tolist() == [1, 12, 20]
    rng = np.random.default_rng(0)
    x, dy, w, index = rng.normal(size=9), rng.normal(size=6), rng.normal(size=4), rng.choice(9, 6)
    assert np.isclose(dy @ x[index], owned_dx(dy, index, 0, 9) @ x)
    assert np.isclose(dy @ np.correlate(x, w), filter_backward(dy, w) @ x)


def test_the_headline_of_a_single_weight():
    alt = explore("matrix_both_ways", length=4, size=1, stride=4).picture.alt
    assert alt.startswith("The same weight carries")


def test_an_owner_that_scatters_must_skip_the_cells_before_its_own():
    def owned_dx(dy, index, start, stop):
        dx = np.zeros(stop - start)
        for value, i in zip(dy, index, strict=True):
            if i < stop:
                dx[i - start] += value
        return dx

    assert "belongs to another core" in str(exercise("owned_lookup_gradient").check(owned_dx))


def test_the_other_orders_results_wait_for_the_last_step():
    explorer = explore("two_cores_racing", order=0, step=3)
    assert "✗" not in explorer.svg
    explorer.click(("order", 5))
    assert "2 of the 20 possible orders are right" in explorer.svg
