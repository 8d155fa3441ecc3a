import threading

import pytest

from weipulse.engine.threads import in_threads


def test_results_keep_the_order_of_the_items():
    together = threading.Barrier(3, timeout=30)

    def square(number):
        together.wait()
        return number * number

    assert in_threads(square, range(9), 3) == [number * number for number in range(9)]


@pytest.mark.parametrize("on_the_caller", [True, False])
@pytest.mark.parametrize(
    ("later", "raised"), [(RuntimeError, IndexError), (KeyboardInterrupt, KeyboardInterrupt)]
)
def test_the_first_error_is_raised_unless_an_interruption_follows(on_the_caller, later, raised):
    caller, begun = threading.current_thread(), []
    together, stopped = threading.Barrier(2, timeout=30), threading.Event()

    def work(item):
        begun.append(item)
        together.wait()
        if (threading.current_thread() is caller) == on_the_caller:
            raise IndexError
        assert stopped.wait(30)
        raise later

    with pytest.raises(raised):
        in_threads(work, range(10), 2, stopped.set)
    assert sorted(begun) == [0, 1]
