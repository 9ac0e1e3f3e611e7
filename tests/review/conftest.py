import pytest

from tests.review.registrar import CANCER, UNSTAGED, registrar


@pytest.fixture
def site(site, pipeline):
    """r1 is staged and needs no review; r2 has no stage and needs one."""
    site.extractor = pipeline
    site.add("r1", CANCER, patient_id="p1", exam_date="2024-05-01", accession="a1")
    site.add("r2", UNSTAGED, exam_date="2024-06-01")
    site.run()
    return site


@pytest.fixture
def ana(site):
    with registrar(site, "ana") as desk:
        yield desk
