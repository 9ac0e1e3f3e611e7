import threading

import pytest

from extractor.review import server
from tests.review.registrar import CANCER, PIPELINES, TOKEN, UNSTAGED, registrar


class Flagging:
    """Also flags nodes with no stage, last in the queue, whatever weights the shipped confidence was last fitted."""

    def __init__(self, pipeline) -> None:
        self._pipeline = pipeline
        self.model_version, self.rules_version = pipeline.model_version, pipeline.rules_version

    def extract(self, reports):
        for record in self._pipeline.extract(reports):
            if record.nodes and not record.stage:
                record.risk, record.needs_review, record.review_reasons = 0.001, True, ["cancer_not_staged"]
                record.review_evidence = {"cancer_not_staged": record.nodes[0].evidence}
            yield record


@pytest.fixture
def site(site, pipeline):
    """r1 is staged and needs no review; r2 has no stage and needs one."""
    site.extractor = Flagging(pipeline)
    site.add("r1", CANCER, patient_id="p1", exam_date="2024-05-01", accession="a1")
    site.add("r2", UNSTAGED, exam_date="2024-06-01")
    site.run()
    return site


@pytest.fixture
def ana(site):
    with registrar(site, "ana") as desk:
        yield desk


@pytest.fixture
def app(ana):
    """The page of a third registrar, cy."""
    return server.create_app(ana.registry.engine, PIPELINES, "cy", TOKEN)


@pytest.fixture
def press(app, page):
    """Opens the page. Then presses keys and types 'words, each once the page has answered the last."""
    listening = server.listen(app, 0)
    threading.Thread(target=listening.run, daemon=True).start()

    def press(*keys: str) -> None:
        page.wait_for_selector('body[aria-busy="false"]')
        for key in keys:
            page.keyboard.insert_text(key[1:]) if key.startswith("'") else page.keyboard.press(key)
            page.wait_for_selector('body[aria-busy="false"]')

    page.goto(f"http://{server.HOST}:{listening.effective_port}/?token={TOKEN}")
    press()
    yield press
    listening.task_dispatcher.shutdown()
    listening.trigger.pull_trigger(listening.close)
