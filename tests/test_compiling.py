from numba.core.caching import CacheImpl

from workbench.compiling import compiled


def doubled(number):
    return 2 * number


def test_a_function_is_cached_if_it_can_be_and_runs_either_way(monkeypatch):
    assert compiled()(doubled).stats.cache_path is not None
    # Numba drops each place that it cannot write to, and raises if none is left.
    monkeypatch.setattr(CacheImpl, "_locator_classes", [])
    uncached = compiled()(doubled)
    assert (uncached(2), uncached.stats.cache_path) == (4, None)
