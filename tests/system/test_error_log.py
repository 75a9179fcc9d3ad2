import asyncio
import logging
import sys
import threading

from casework.system import error_log

SECRET = "sk-" + "live" * 5


def failing():
    try:
        raise KeyError(SECRET)
    except KeyError as error:
        raise ExceptionGroup(SECRET, [ValueError(SECRET)]) from error


async def test_an_error_from_anywhere_is_told_and_logged_with_its_place_and_none_of_its_values(tmp_path):
    told, path = [], tmp_path / "logs/errors.log"

    with error_log.logging_errors(path, told.append):
        (thread := threading.Thread(target=failing)).start()
        thread.join()
        asyncio.get_running_loop().call_soon(failing)
        await asyncio.sleep(0)
        sys.excepthook(OSError, OSError(SECRET), None)
        logging.getLogger("library").error(f"sent {SECRET}")
        logging.getLogger("casework.x").error("Sent %s", SECRET)

    logged = path.read_text()
    assert [type(error) for error in told] == [ExceptionGroup, ExceptionGroup, OSError]
    assert SECRET not in logged and logged.count("test_error_log.py:13 in failing") == 2
    assert all(kind in logged for kind in ("KeyError", "ValueError", "OSError", "library"))


def test_the_log_rotates_and_is_not_made_until_it_is_needed(tmp_path, monkeypatch):
    monkeypatch.setattr(error_log, "LARGEST", 500)
    with error_log.logging_errors(tmp_path / "logs/errors.log", print):
        assert not (tmp_path / "logs").exists()
        for _ in range(100):
            logging.getLogger("casework.x").error("Again")

    sizes = [path.stat().st_size for path in (tmp_path / "logs").iterdir()]
    assert len(sizes) == 4 and max(sizes) <= 500
