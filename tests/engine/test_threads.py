import math
import threading
from collections import Counter

import pytest
import torch

import workbench as wb
from workbench.engine import products, sharing, threads

CPU = torch.device("cpu")


@pytest.fixture(autouse=True)
def two_threads(monkeypatch):
    before = torch.get_num_threads()
    monkeypatch.setattr(threads, "_seconds_alone", {})
    torch.set_num_threads(2)
    yield
    torch.set_num_threads(before)


def test_the_setting_is_restored_after_nesting_and_after_an_error():
    with pytest.raises(KeyboardInterrupt), threads.managed(CPU):
        with threads.managed(CPU):
            assert torch.get_num_threads() == 1
        assert torch.get_num_threads() == 1
        raise KeyboardInterrupt
    assert torch.get_num_threads() == 2


def test_a_gpu_leaves_the_setting_alone():
    with threads.managed(torch.device("cuda")):
        assert torch.get_num_threads() == 2


def in_a_new_thread(function):
    results = []
    thread = threading.Thread(target=lambda: results.append(function()))
    thread.start()
    thread.join()
    return results[0]


def test_a_thread_that_starts_during_training_does_not_spoil_the_setting():
    def predicting():
        with threads.managed(CPU):
            return torch.get_num_threads()

    with threads.managed(CPU):
        assert in_a_new_thread(predicting) == 1
    assert torch.get_num_threads() == in_a_new_thread(torch.get_num_threads) == 2


def test_a_product_that_rounds_differently_on_two_threads_stays_on_one():
    def multiply():
        return torch.full((1, 1), float(torch.get_num_threads()))

    with threads.managed(CPU):
        assert [threads.large_product("shape", multiply).item() for _ in range(3)] == [1, 1, 1]


def test_slow_threads_are_paused_and_then_tried_again(monkeypatch):
    now, used = [0.0], []
    clocks = dict.fromkeys(["perf_counter", "thread_time"], lambda: now[0])
    monkeypatch.setattr(threads, "time", type("Clock", (), clocks))

    def multiply():
        used.append(torch.get_num_threads())
        now[0] += {1: 0.01, 2: 0.1}[used[-1]]
        return torch.ones(1, 1)

    with threads.managed(CPU):
        for _ in range(1000):
            threads.large_product("shape", multiply)
    assert 2 in used[500:] and used.count(2) < 15


def test_slow_threads_are_paused_for_kernels_too(monkeypatch):
    now, used = [0.0], []
    monkeypatch.setattr(threads, "time", type("Clock", (), {"perf_counter": lambda: now[0]}))

    def kernel(low, high, count=1):
        used.append(count)
        now[0] += {1: 0.01, 2: 0.1}[count]

    step = threads.by_rows(kernel, kernel, work=10**6)
    with threads.managed(CPU):
        for _ in range(1000):
            step(0, 100)
    assert 2 in used[500:] and used.count(2) < 15


@pytest.mark.parametrize("cell", [wb.ChildSumTreeLSTM, wb.AttentiveTreeLSTM, wb.NaryTreeLSTM])
def test_kernels_that_share_their_rows_give_the_same_bits(cell, monkeypatch):
    if not sharing.openmp():
        pytest.skip("this torch's OpenMP cannot be called")
    data = wb.dataset("reviews", size=200).train
    data = wb.dependency_to_binary(data) if cell is wb.NaryTreeLSTM else data
    design, count = wb.Embed("word", 20) >> cell(20, dropout=0.1) >> wb.Classify(), Counter()
    monkeypatch.setattr(products, "_generated_is_faster", lambda weight: True)
    monkeypatch.setattr(threads, "_WORK_OF_A_THREAD", 0)
    monkeypatch.setattr(threads._Governor, "count", lambda self, *_: count.update([self.threads]))

    def trained(number):
        torch.set_num_threads(number)
        model = wb.Model(design, data, device="cpu")
        wb.train(model, data, epochs=1, progress=False)
        return list(model.parameters())

    assert all(map(torch.equal, trained(1), trained(3)))
    assert count[3] > 50 and not count[1]


def test_training_has_the_same_bits_however_many_threads_it_gets(monkeypatch):
    monkeypatch.setattr(products, "_generated_is_faster", lambda weight: False)
    data = wb.dataset("reviews", size=600).train[:384]
    design = wb.Embed("word", 96) >> wb.ChildSumTreeLSTM(96) >> wb.Root() >> wb.Classify()
    together, calls = threads._Governor._together, Counter()

    def trained(name, count, paused=False):
        def counted(self, multiply):
            calls[name] += 1
            return together(self, multiply)

        monkeypatch.setattr(threads._Governor, "_together", counted)
        monkeypatch.setattr(threads, "_MOST_LOST", math.inf)
        torch.set_num_threads(count)
        model = wb.Model(design, data, device="cpu")

        class Pausing(wb.Callback):
            def on_progress(self, run):
                threads._local.governor.paused_until = math.inf

        callbacks = [Pausing()] * paused
        wb.train(model, data, epochs=2, batch_size=96, progress=False, callbacks=callbacks)
        assert torch.get_num_threads() == count
        return list(model.parameters())

    one, two, paused = trained("one", 1), trained("two", 2), trained("paused", 2, paused=True)
    assert calls["one"] == 0 and calls["paused"] < calls["two"]
    assert all(map(torch.equal, one, two)) and all(map(torch.equal, one, paused))
