import math
import multiprocessing
import os
import sys
import threading
import time
from queue import SimpleQueue

import pytest
from hypothesis import given
from hypothesis import strategies as st
from threadpoolctl import threadpool_info, threadpool_limits

from nnlab.compute import blas
from nnlab.compute.threads import core_count, parallel, pieces, staying_awake, using_threads
from nnlab.core.deadline import seconds_left, time_limit


@given(st.integers(0, 5000), st.integers(0, 600), st.sampled_from([1, 16]))
def test_pieces_cover_a_range_once(length, most, multiple):
    parts = pieces(length, most, multiple)
    assert [k for part in parts for k in range(length)[part]] == list(range(length))
    assert all(part.stop - part.start <= max(most, 1) + multiple - 1 for part in parts)


def test_parallel_uses_threads_keeps_order_and_passes_errors_on():
    together = threading.Barrier(2)
    with using_threads(2):
        assert parallel(lambda k: together.wait(20) * 0 + k, range(4)) == [0, 1, 2, 3]
        with pytest.raises(ZeroDivisionError):
            parallel(lambda k: 1 / k, [3, 2, 1, 0])


def test_threads_that_stay_awake_share_every_job_and_then_sleep(monkeypatch):
    monkeypatch.setattr("nnlab.compute.threads.core_count", lambda: 3)
    together = threading.Barrier(3)
    with using_threads(3), staying_awake():
        for count in range(200):  # too brief for the helpers, which fall behind
            assert parallel(abs, range(count % 5)) == list(range(count % 5))
        assert parallel(lambda k: together.wait(20) * 0 + k, range(3)) == [0, 1, 2]
        with pytest.raises(ZeroDivisionError):
            parallel(lambda k: 1 / k, [3, 2, 1, 0])
    helpers = [each.ident for each in threading.enumerate() if each.name == "nnlab"]
    for _ in range(2000):
        if {sys._current_frames()[each].f_code.co_name for each in helpers} == {"_help"}:
            return
        time.sleep(0.01)
    pytest.fail("a helper still spins")


def test_blas_threads_are_given_back_by_the_last_of_two_callers():
    def counts():
        return {pool["num_threads"] for pool in threadpool_info() if "numpy" in pool["filepath"]}

    entered, may_leave = threading.Event(), threading.Event()

    def other_caller():
        with using_threads(2):
            entered.set()
            may_leave.wait()

    with threadpool_limits(2):
        before, other = counts(), threading.Thread(target=other_caller, daemon=True)
        with using_threads(2), using_threads():
            other.start()
            entered.wait()
        assert counts() <= {1}
        may_leave.set()
        other.join()
        assert counts() == before


def test_a_blas_with_a_setting_for_each_thread_is_limited_in_each(monkeypatch):
    class LikeMkl(threading.local):
        count = 4

        def get_num_threads(self):
            return self.count

        def set_num_threads(self, count):
            self.count = count

    library, together = LikeMkl(), threading.Barrier(2)
    monkeypatch.setattr(blas, "_libraries", lambda: [(library, True)])
    monkeypatch.setattr("nnlab.compute.threads._helpers", [])
    monkeypatch.setattr("nnlab.compute.threads._jobs", SimpleQueue())
    with using_threads(2):
        assert parallel(lambda _: together.wait(20) * 0 + library.count, range(2)) == [1, 1]
    assert library.count == 4


def test_work_is_shared_where_no_blas_can_be_limited(monkeypatch):
    monkeypatch.setattr(blas, "_libraries", list)  # as with Apple's Accelerate
    together = threading.Barrier(2)
    with using_threads(2):
        assert sorted(parallel(lambda _: together.wait(20), range(2))) == [0, 1]


def test_the_core_count_is_lokys_which_knows_a_containers_quota(monkeypatch):
    monkeypatch.setattr(os, "cpu_count", lambda: 64)
    monkeypatch.setenv("LOKY_MAX_CPU_COUNT", "1")
    assert core_count.__wrapped__() == 1


@pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork")
@pytest.mark.filterwarnings("ignore:.*multi-threaded:DeprecationWarning")
def test_a_forked_child_has_threads_of_its_own_to_take_its_jobs():
    def meet():
        together = threading.Barrier(2)
        with using_threads(2):
            parallel(lambda _: together.wait(20), range(2))

    meet()
    child = multiprocessing.get_context("fork").Process(target=meet)
    child.start()
    child.join()
    assert child.exitcode == 0


def test_helpers_keep_the_callers_deadline_and_then_forget_it():
    together = threading.Barrier(2)

    def time_left(_):
        together.wait(20)
        return seconds_left()

    with using_threads(2):
        with time_limit(100):
            assert all(0 < left < 101 for left in parallel(time_left, range(2)))
        assert parallel(time_left, range(2)) == [math.inf] * 2
