"""A limit on how long a source may take to answer."""

from collections.abc import Callable
from concurrent.futures import Future, wait
from threading import Thread
from typing import TypeVar

from extractor.errors import DatabaseError

Answer = TypeVar("Answer")


def within(minutes: float, ask: Callable[[], Answer]) -> Answer:
    """Drivers share no setting for this, and a server's own limit does nothing for a connection that has gone dead."""
    answer: Future[Answer] = Future()

    def work() -> None:
        try:
            answer.set_result(ask())
        except BaseException as error:
            answer.set_exception(error)

    Thread(target=work, daemon=True).start()  # an executor's thread would keep the process from ending
    if not wait([answer], minutes * 60).done:
        raise DatabaseError(
            f"The source did not answer within {minutes:g} minutes. Finished batches are kept, so run again. "
            "If it is always this slow, index its report ids, or raise timeout_minutes under [source]."
        )
    return answer.result()
