import math
import time

import pytest

from nnlab.compute.threads import parallel, using_threads
from nnlab.core.deadline import OutOfTimeError, check_time, seconds_left, time_limit


@pytest.mark.parametrize("threads", [1, 2])
def test_work_in_pieces_gives_up_at_its_limit(threads):
    done = []

    def piece(number):
        time.sleep(0.01)
        done.append(number)

    with using_threads(threads), time_limit(0.03), pytest.raises(OutOfTimeError):
        parallel(piece, range(1000))
    assert len(done) < 1000
    assert seconds_left() == math.inf


def test_an_inner_limit_replaces_the_outer_one_for_a_while():
    with time_limit(-1):
        with time_limit(math.inf):
            check_time()
        with pytest.raises(OutOfTimeError):
            check_time()
