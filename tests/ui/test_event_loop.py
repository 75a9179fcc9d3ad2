"""The event loop's Qt objects are never destroyed on another thread."""

import gc
import threading

from casework.ui.event_loop import EventLoop


def test_a_closed_loop_with_a_pending_timer_can_be_collected_on_any_thread(qapp, qtlog):
    loop = EventLoop(qapp)
    loop.call_later(600, print)
    loop.close()
    del loop

    (collector := threading.Thread(target=gc.collect)).start()
    collector.join()

    assert qtlog.records == []
