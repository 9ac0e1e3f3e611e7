"""Which of the lexicons' languages a report is in.

General detectors are trained on prose, and misread a terse report full of abbreviations; the trade's own words do not.
"""

from extractor.text.lexicon import languages, lexicon

_SAMPLE = 1500  # characters


def detect_language(folded: str) -> str | None:
    """None for a language with no lexicon."""
    sample = folded.strip()[:_SAMPLE]
    counts = {name: len(lexicon(name).pattern("language", "words").findall(sample)) for name in languages()}
    best = max(counts, key=counts.__getitem__)
    words, script = (len(lexicon(best).pattern("foreign", code).findall(sample)) for code in ("words", "script"))
    if script > max(2, counts[best] / 8) or (words >= (2 if counts[best] < 3 else 3) and words > counts[best] / 2.5):
        return None
    return best
