"""What later releases add works on a registry of release 0.1.0."""

from extractor.runtime.site import site_model
from extractor.tagging import folder
from tests.releases.test_old_registry import MODEL
from tests.retraining.registrar import ctreg


def test_its_model_is_exported_its_signed_rows_are_sure_and_it_can_be_audited(old_site, tmp_path):
    assert f"Wrote model {MODEL}" in ctreg(old_site, "model", "export", tmp_path / "model")
    with site_model(old_site.registry_url) as (model, terms):
        assert (folder.version(model), folder.version(tmp_path / "model"), len(terms)) == (MODEL, MODEL, 1)
    signed = old_site.rows("SELECT DISTINCT report_id = ANY('{accepted, zh}'), confidence FROM registry.lesions")
    assert set(signed) == {(True, 1), (False, None)}
    assert "Audit 1 has" in ctreg(old_site, "audit", "draw")
