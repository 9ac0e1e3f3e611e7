import pytest

from extractor.errors import ConfigError
from extractor.loading.settings import load_settings


def test_given_urls_win_over_the_file(tmp_path):
    config = tmp_path / "ctreg.toml"
    config.write_text('source.url = "file source"\nregistry.url = "file registry"')
    settings = load_settings(config, source="given source")
    assert (settings.source.url, settings.registry.url) == ("given source", "file registry")


def test_the_environment_maps_a_source_and_wins_over_the_file(tmp_path, monkeypatch):
    config = tmp_path / "ctreg.toml"
    config.write_text('source = { table = "old", overlap_hours = 3 }')
    for name, value in {"TABLE": "ris.results", "COLUMNS": '{ text = "BODY" }', "KEEP_DELETED": "true"}.items():
        monkeypatch.setenv(f"CTREG_SOURCE_{name}", value)
    assert load_settings(config).source.model_dump(exclude_defaults=True) == {
        "table": "ris.results",
        "columns": {"text": "BODY"},
        "keep_deleted": True,
        "overlap_hours": 3,
    }


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("[source", "not TOML"),
        ('source.tabel = "x"', "source.tabel: there is no such setting"),
        ('source = { table = "a", query = "b" }', "not both"),
        ('source.columns.body = "text"', "columns maps 'body'"),
        ('source.statuses.signed = ["S"]', "source.statuses.signed"),
    ],
)
def test_a_wrong_setting_is_named(tmp_path, content, message):
    config = tmp_path / "ctreg.toml"
    config.write_text(content)
    with pytest.raises(ConfigError, match=message):
        load_settings(config)
