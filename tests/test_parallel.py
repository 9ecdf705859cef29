import weakref

import numpy as np

from isfbench.parallel import run_jobs


def test_a_jobs_arguments_are_let_go_before_the_next_ones_are_made():
    made = []

    def job(number):
        assert not any(earlier() is not None for earlier in made)
        made.append(weakref.ref(rows := np.full(3, number)))
        return (rows,)

    assert run_jobs(np.sum, map(job, range(4)), "Summing", 4) == [0, 3, 6, 9]
