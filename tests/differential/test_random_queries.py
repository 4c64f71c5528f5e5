import pytest

from tests.differential.compare import QUERIES_PER_SEED, run_seed


@pytest.mark.parametrize("seed", range(15))
def test_random_queries_agree_with_duckdb(seed):
    outcomes, reports = run_seed(seed)
    assert not reports, reports[0]
    assert outcomes["agreed"] > QUERIES_PER_SEED / 2
