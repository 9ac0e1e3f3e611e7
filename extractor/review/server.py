"""The review page and the calls that it makes, on loopback and behind a token. Ids and text travel in bodies only."""

import logging
import secrets
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, get_args

from flask import Flask, Response, abort, request
from pydantic import ValidationError
from sqlalchemy import Engine, event, text
from waitress.server import create_server
from werkzeug.exceptions import HTTPException

from extractor.databases import connect, quiet_errors
from extractor.errors import ConfigError, CtregError, InputError, RefusedError, without_report_text
from extractor.quality import suites
from extractor.review.calls import Answer, Call, ReportAction
from extractor.review.desk import Desk, Pipelines
from extractor.review.pages import refusal_page, review_page
from extractor.review.patient_calls import PatientCalls
from extractor.review.queue import Queue
from extractor.review.report_calls import ReportCalls

log = logging.getLogger(__name__)
HOST = "127.0.0.1"
_LARGEST_CALL = 1 << 20  # bytes
_HEADERS = {
    "Cache-Control": "no-store",
    "Referrer-Policy": "no-referrer",
    "X-Content-Type-Options": "nosniff",
    "X-Frame-Options": "DENY",
}


def create_app(
    engine: Engine, pipelines: Pipelines, by: str, token: str, first: str | None = None, queue: Queue | None = None
) -> Flask:
    app = Flask(__name__, static_folder=None)
    app.config.update(TRUSTED_HOSTS=[HOST, "localhost"], MAX_CONTENT_LENGTH=_LARGEST_CALL)
    # The gate that a correction passes takes seconds to import, so that is done while the first report is read.
    preparing = threading.Thread(target=suites.prepare, daemon=True)
    preparing.start()

    @contextmanager
    def open_desk() -> Iterator[Desk]:
        with without_report_text(), quiet_errors("registry"), connect(engine, "registry") as registry:
            with registry.begin():
                registry.execute(text("SET jit = off"))
            event.listen(registry, "commit", _refuse_if_cancelled)
            yield Desk(registry, pipelines, by)

    @app.before_request
    def check_token() -> None:
        # Not a cookie, which a browser would also hand to every other port of this machine.
        given = request.args.get("token") if request.method == "GET" else request.headers.get("X-Token")
        if not secrets.compare_digest((given or "").encode(), token.encode()):
            abort(403, "Open the link that `ctreg review` printed when it last started.")

    @app.after_request
    def add_headers(response: Response) -> Response:
        response.headers.update(_HEADERS)
        return response

    @app.errorhandler(Exception)
    def explain(error: Exception) -> tuple[Answer | str, int]:
        """In place of Flask's traceback, which might quote a report."""
        if isinstance(error, HTTPException):
            message, status = error.description or "", error.code or 400
        elif isinstance(error, InputError):
            message, status = str(error), 400
        else:
            message = str(error) if isinstance(error, CtregError) else f"The call failed with {type(error).__name__}."
            status = 500
            log.error(message)
        return refusal_page() if request.method == "GET" else {"error": message}, status

    @app.get("/")
    def page() -> str:
        return review_page(by, {"action": "next"} if first is None else {"action": "open", "report_id": first})

    @app.post("/call")
    def call() -> tuple[Answer, int]:
        try:
            asked = Call.model_validate_json(request.get_data())
        except ValidationError:
            raise InputError("The page sent something that ctreg does not understand. Load it again.") from None
        if asked.action in ("accept", "row", "tag"):
            preparing.join()
        with open_desk() as desk:
            kind = ReportCalls if asked.action in get_args(ReportAction) else PatientCalls
            calls = kind(desk, queue or Queue(), asked)
            try:
                return getattr(calls, asked.action)(), 200
            except RefusedError as error:
                return calls.again() | {"error": str(error)}, 409

    return app


def _refuse_if_cancelled(_: object) -> None:
    """A step may wait long for a job's lock. The page cancels it by hanging up."""
    if request.environ.get("waitress.client_disconnected", bool)():
        raise InputError("The page no longer waits for this call.")


def listen(app: Flask, port: int) -> Any:
    """One thread, since a pipeline serves one caller at a time. Waitress keeps no log of requests."""
    logging.getLogger("waitress.queue").setLevel(logging.ERROR)
    try:
        return create_server(
            app, host=HOST, port=port, threads=1, max_request_body_size=_LARGEST_CALL,
            channel_request_lookahead=1,  # or it would not see a page hang up
        )  # fmt: skip
    except OSError as error:
        raise ConfigError(f"Cannot listen on port {port}: {error.strerror}. Give another --port, or none.") from None
