"""Markup gives the same words whether a site has it converted as it is stored, or leaves it to the cleaning."""

import pytest

from extractor.source.markup import plain_text
from extractor.source.report import Report
from extractor.text.cleaning import Cleaned


@pytest.mark.parametrize(
    ("markup", "stored", "text"),
    [
        ("hl7", r"Compared w\ prior, new liver metastases", r"Compared w\ prior, new liver metastases"),
        ("hl7", r"w\ prior and w\o contrast\.br\End", "w\\ prior and w\\o contrast\nEnd"),
        ("hl7", r"N\XC3B3\dulo, l\Xc3\\Xb3\bulo.\X0D\\X0A\Fin", "Nódulo, lóbulo.\nFin"),
        ("hl7", r"Clear w\no effusion", r"Clear w\no effusion"),
        ("hl7", r"N\XF3\dulo en el ri\XF1F3\n", "Nódulo en el riñón"),
        ("hl7", r"\XE7BB93E88A82\5mm", "结节5mm"),
        ("hl7", r"\XBDE1BDDA\5mm", "结节5mm"),
        ("hl7", r"\C2842\Segment 3\.sk2\5 mm", "Segment 3 5 mm"),
        ("rtf", r"{\rtf1 Mass of {\deleted\revauthdel1 42}{\revised 24} mm}", "Mass of 24 mm"),
        ("rtf", r"{\rtf1 Mass of \deleted 42\deleted0 24 mm}", "Mass of 24 mm"),
        ("rtf", r"{\rtf1 Mass of \strike 4{\b 2}\plain 24 mm{\v  hidden \{}}", "Mass of 24 mm"),
        ("rtf", r"{\rtf1\ansicpg936 {\deleted \'d7\'f3\u24038?}\u21491?\u-10176?\u-9216?}", "右𠀀"),
        ("rtf", r"{\rtf1{\stylesheet{\s1\v Hidden;}}\viewkind4 A \\v {\strike0 mass}}", r"A \v mass"),
        ("html", "<p>Mass of <DEL>42</DEL><ins>24</ins> mm</p>", "Mass of 24 mm"),
        ("html", '<p><span style="text-decoration:line-through"><span>4</span>2</span>24 mm</p>', "24 mm"),
        ("html", '<p>A<img style="display:none"> <s>small </s>mass</p>', "A mass"),
    ],
)
def test_escapes_are_read_and_struck_words_are_not(markup, stored, text):
    assert plain_text(stored, [markup]) == text
    assert Cleaned(stored).text.strip() == text


def test_the_size_that_replaced_a_tracked_deletion_is_the_one_read(pipeline):
    text = r"{\rtf1 There is a {\deleted 42}{\revised 24} mm solid nodule in the right upper lobe.}"
    (record,) = pipeline.extract([Report("r", text)])
    (lesion,) = record.lesions
    assert lesion.long_mm == 24 and "24} mm solid nodule" in text[slice(*lesion.evidence[0])]
