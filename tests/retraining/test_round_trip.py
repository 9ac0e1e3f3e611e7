"""A term that is missed, corrected, retrained and backfilled appears in the registry."""

import logging
from itertools import product

from extractor.registry.connection import open_registry
from extractor.retraining.job import retrain
from extractor.review.desk import Desk, Pipelines
from tests.retraining.registrar import MEANING, ctreg, load, patients, pipeline_of

# Invented words, in sentences that give no hint of what they mean.
TERMS = {"en": "brontavex", "es": "quorzelia", "zh": "魁蜃"}
SENTENCES = {
    "en": (
        ["There is {}", "The exam shows {}", "We note {}", "{} is seen", "{} is present", "The images show {}"],
        [".", " today.", " on this scan.", " as well.", " in this study."],
    ),
    "es": (
        ["Se observa {}", "El estudio muestra {}", "Se aprecia {}", "Existe {}", "Se identifica {}", "Hay {}"],
        [".", " hoy.", " en este examen.", " además.", " en las imágenes."],
    ),
    "zh": (
        ["可见{}", "图像示{}", "检查发现{}", "{}存在", "扫描显示{}", "本次见{}"],
        ["。", "表现。", "征象。", "；", "，如图。"],
    ),
}
OPENINGS = {"en": "CT of the chest.\n", "es": "TC de tórax.\n", "zh": "胸部CT平扫。\n"}
DAY = "2024-05-01"


def add_reports(site) -> dict[str, str]:
    """Each report's term. Half the patients are held out, so that the gain dwarfs any drift on the regression set."""
    rows, terms = [], {}
    for language, parts in SENTENCES.items():
        names = [name for held_out in (False, True) for name in patients(15, held_out=held_out, prefix=language)]
        texts = ["".join(each).format(TERMS[language]) for each in product(*parts)]
        for name, text in zip(names, texts[::2] + texts[1::2], strict=True):
            rows.append(
                {"report_id": name, "patient_id": name, "language": language, "text": OPENINGS[language] + text}
            )
            terms[name] = TERMS[language]
    unseen = "CT of the chest. A 9 mm nodule lies in the left lower lobe. Brontavex is noted."
    site.add_all(row | {"exam_date": DAY} for row in [*rows, {"report_id": "unseen", "text": unseen}])
    return terms


def effusions(site) -> set[str]:
    query = "SELECT report_id FROM registry.findings WHERE finding = 'pericardial_effusion' AND affirmed"
    return {report_id for (report_id,) in site.rows(query)}


def backfilled(site) -> set[str]:
    """The reports in which the extractor itself finds one, in a backfill with the registry's model and lexicon."""
    site.extractor = pipeline_of(site)
    site.backfill(DAY, DAY)
    missed = site.rows("""
        SELECT report_id FROM registry.extracted_records
        WHERE NOT record -> 'findings' @> '[{"finding": "pericardial_effusion"}]'
    """)
    return effusions(site) - {report_id for (report_id,) in missed}


def test_a_missed_term_is_corrected_retrained_and_backfilled(site, caplog):
    caplog.set_level(logging.INFO, "extractor")
    terms = add_reports(site)
    load(site)
    shipped = site.extractor.model_version
    assert backfilled(site) == set()
    assert ctreg(site, "retrain").startswith("Skipped")

    ctreg(site, "correct", next(iter(terms)), "--words", TERMS["en"], *MEANING, "--all-reviewed")
    with open_registry(site.registry_url) as registry:
        desk = Desk(registry, Pipelines(), "ana")
        for report_id, term in terms.items():
            tagging = desk.open(report_id).tagging
            sentence, text_hash = tagging.sentences[-1].sentence, tagging.stored.text_hash
            desk.tag(report_id, text_hash, [(sentence.start, sentence.end)], None, None)  # clears the model's guesses
            desk.tag(report_id, text_hash, tagging.find(term), "Ef", "pericardial")
            desk.mark_reviewed(report_id, text_hash, [sentence])
    assert len(effusions(site) & set(terms)) > 0.9 * len(terms)
    by_lexicon_alone = backfilled(site)
    assert len(by_lexicon_alone) < len(terms) / 2

    summary = retrain(site.registry_url)
    assert (summary["outcome"], summary["compared_with"]) == ("promoted", shipped), summary
    assert len(found := backfilled(site)) > 0.9 * len(terms), sorted(set(terms) - found)
    assert "unseen" in found
    assert site.sizes() == {"unseen": 9}
    assert site.rows("SELECT DISTINCT model_version FROM registry.reports") == [(summary["version"],)]
    assert "Epoch" in caplog.text
    assert not any(term in f"{caplog.text}{summary}".lower() for term in TERMS.values())

    ctreg(site, "model", "rollback")
    assert ctreg(site, "retrain").startswith("Skipped")
    assert backfilled(site) == by_lexicon_alone
