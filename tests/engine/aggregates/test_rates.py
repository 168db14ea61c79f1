import pytest

from gainscope.engine.aggregates.rates import compute_rate_intervals, locate_spans


def test_intervals_are_wilson_score_intervals():
    # Newcombe (1998), Statistics in Medicine 17, table II, method 3; then an empty bin.
    intervals = compute_rate_intervals([81, 15, 0, 1, 0], [263, 148, 20, 29, 0])
    expected = [(0.2553, 0.3662), (0.0624, 0.1605), (0, 0.1611), (0.0061, 0.1718), (0, 1)]
    assert intervals == [pytest.approx(interval, abs=1e-4) for interval in expected]


@pytest.mark.parametrize(
    ("side_counts", "totals", "expected"),
    [
        ([0, 1, 4, 4], [4, 4, 4, 4], [(1.75, 4)]),
        ([4, 0, 1, 0], [4, 0, 4, 4], [(0, 2.25)]),
        ([1, 0, 0], [4, 4, 4], [(0, 0.25)]),
        ([4, 4, 3], [4, 4, 4], [(0, 2.75)]),
        ([0, 2, 0], [4, 4, 4], [(1.25, 1.75)]),
        ([4, 2, 4], [4, 4, 4], [(0, 1.25), (1.75, 3)]),
        ([4, 0, 0, 4], [4, 4, 0, 4], [(0, 1), (3, 4)]),
        ([], [], []),
    ],
)
def test_spans_cover_the_rows_of_a_side(side_counts, totals, expected):
    assert locate_spans(side_counts, totals) == expected
