import multiprocessing

import pytest

from gainscope.engine import InputError, rank, read_table


def rank_cars():
    return rank(read_table("cars"), "origin = 'USA'").best(1)[0].name


@pytest.mark.slow
@pytest.mark.skipif("fork" not in multiprocessing.get_all_start_methods(), reason="needs fork")
@pytest.mark.filterwarnings("ignore:This process.*is multi-threaded")
def test_ranking_in_a_forked_child_raises_instead_of_hanging():
    assert rank_cars() == "displacement"
    context = multiprocessing.get_context("fork")
    with context.Pool(1) as pool, pytest.raises(InputError, match="spawn"):
        pool.apply_async(rank_cars).get(60)
