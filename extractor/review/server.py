"""The review page and the calls that it makes, on loopback and behind a token. Ids and text travel in bodies only."""

import logging
import secrets
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, Literal

from flask import Flask, Response, abort, request
from pydantic import ValidationError
from sqlalchemy import Engine, text
from waitress.server import create_server
from werkzeug.exceptions import HTTPException

from extractor.databases import connect, quiet_errors
from extractor.errors import ConfigError, CtregError, InputError, RefusedError, without_report_text
from extractor.quality import suites
from extractor.records.rows import Model, Span
from extractor.registry import review_queue
from extractor.review.desk import Desk, Pipelines
from extractor.review.entities import codes_of
from extractor.review.fields import fields_of
from extractor.review.pages import render, render_page
from extractor.review.view import view_of_case
from extractor.review.wording import TAGS, WORDING

log = logging.getLogger(__name__)
HOST = "127.0.0.1"
_LISTED = 30  # reports of the queue
_LARGEST_CALL = 1 << 20  # bytes
_HEADERS = {
    "Cache-Control": "no-store",
    "Referrer-Policy": "no-referrer",
    "X-Content-Type-Options": "nosniff",
    "X-Frame-Options": "DENY",
}


class Call(Model):
    action: Literal["open", "next", "accept", "row", "tag", "undo"]
    report_id: str = ""
    skipped: list[str] = []  # noqa: RUF012 (pydantic copies it)
    # What the page showed, so that a step is never taken on something else.
    text_hash: str = ""
    version: str = ""
    review_id: int = 0
    corrections: list[int] = []  # noqa: RUF012
    part: str = ""
    seen: dict[str, Any] | None = None
    changes: dict[str, Any] | None = None
    span: Span = (0, 0)
    tag: str | None = None
    code: str | None = None


def create_app(engine: Engine, pipelines: Pipelines, by: str, token: str, first: str | None = None) -> Flask:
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
    def explain(error: Exception) -> tuple[dict[str, str | None], int]:
        """In place of Flask's traceback, which might quote a report."""
        if isinstance(error, HTTPException):
            return {"error": error.description}, error.code or 400
        if isinstance(error, InputError):
            return {"error": str(error)}, 400
        message = str(error) if isinstance(error, CtregError) else f"The call failed with {type(error).__name__}."
        log.error(message)
        return {"error": message}, 500

    @app.get("/")
    def page() -> str:
        forms = {part: fields_of(part) for part in WORDING["parts"]}
        styles, scripts = ["report.css", "review.css"], ["evidence.js", "review.js"]
        return render_page("review.html", styles, scripts, by=by, first=first, forms=forms)

    @app.post("/call")
    def call() -> tuple[dict[str, Any], int]:
        try:
            asked = Call.model_validate_json(request.get_data())
        except ValidationError:
            raise InputError("The page sent something that ctreg does not understand. Load it again.") from None
        if asked.action not in ("open", "next"):
            preparing.join()
        with open_desk() as desk:
            try:
                report_id = _act(desk, asked)
            except RefusedError as error:
                return _shown(desk, asked.report_id, asked.skipped) | {"error": str(error)}, 409
            return _shown(desk, report_id, asked.skipped), 200

    return app


def _act(desk: Desk, call: Call) -> str | None:
    """Returns the report to show."""
    if call.action == "row":
        desk.edit_row(call.report_id, call.text_hash, call.part, call.seen, call.changes)
    elif call.action == "tag":
        desk.tag(call.report_id, call.text_hash, [call.span], call.tag, call.code, call.corrections)
    elif call.action == "undo":
        desk.undo(call.report_id, call.review_id)
    elif call.action == "accept":
        desk.accept(call.report_id, call.version)
    if call.action not in ("accept", "next"):
        return call.report_id
    with desk.registry.begin():
        return review_queue.claim_next(desk.registry, desk.by, call.skipped)


def _shown(desk: Desk, report_id: str | None, skipped: list[str]) -> dict[str, Any]:
    case = None if report_id is None else desk.open_exam(report_id)
    with desk.registry.begin():
        others = review_queue.claim_report(desk.registry, desk.by, case.report_id) if case else []
        waiting = review_queue.read_queue(desk.registry, desk.by, _LISTED, skipped)
        length = review_queue.queue_length(desk.registry)
    counted = f"{length:,}{'+' * (length == review_queue.COUNTED_UP_TO)}"
    queue = render("queue.html", waiting=waiting, length=counted, current=case and case.report_id)
    if case is None:
        return {"queue": queue, "html": render("empty.html", left=length and counted), "case": None}
    view = view_of_case(case, editable=True)
    view.notices += [f"{name} has this report open too." for name in others]
    state = {
        "report_id": case.report_id,
        "editable": not case.obstacle,
        "text_hash": case.standing.text_hash,
        "version": case.version,
        "review_id": case.last_step and case.last_step.review_id,
        "corrections": [each.correction_id for each in case.tagging.stored.corrections],
        "entities": view.marks,
        "codes": {} if case.obstacle else {tag: codes_of(tag, case.tagging.language)[1] for tag in TAGS},
    }
    return {"queue": queue, "html": render("report.html", view=view), "case": state}


def listen(app: Flask, port: int) -> Any:
    """One thread, since a pipeline serves one caller at a time. Waitress keeps no log of requests."""
    logging.getLogger("waitress.queue").setLevel(logging.ERROR)
    try:
        return create_server(app, host=HOST, port=port, threads=1, max_request_body_size=_LARGEST_CALL)
    except OSError as error:
        raise ConfigError(f"Cannot listen on port {port}: {error.strerror}. Give another --port, or none.") from None
