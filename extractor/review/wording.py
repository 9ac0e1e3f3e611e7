"""Rows, steps and codes in a registrar's words."""

import re
import tomllib
from collections.abc import Mapping
from datetime import datetime
from pathlib import Path
from types import SimpleNamespace
from typing import Any

from extractor.quality.confidence import REVIEWED_FROM
from extractor.registry.decisions import Logged
from extractor.registry.review_queue import COUNTED_UP_TO
from extractor.registry.reviews import Step

WORDING = tomllib.loads(Path(__file__).with_suffix(".toml").read_text(encoding="utf-8"))
TAGS = {tag: (family, name) for family, tags in WORDING["families"].items() for tag, name in tags.items()}

# What a terminal would obey, what HTML would drop or join, and what would reorder the line.
_UNSAFE = re.compile("\r\n?|[\0-\x08\x0b-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")
_BREAKS = {"\r\n": " \n"} | dict.fromkeys("\r\v\f\x85\u2028\u2029", "\n")
_CONTROL_PICTURES = 0x2400
_UNSURE = 1 - REVIEWED_FROM


def visible(text: str) -> str:
    """The text with a harmless character in place of each control character, so that offsets hold."""

    def shown(found: re.Match[str]) -> str:
        return _BREAKS.get(found[0]) or (chr(_CONTROL_PICTURES + ord(found[0])) if found[0] < " " else "\ufffd")

    return _UNSAFE.sub(shown, text)


def plain(value: object) -> str:
    if isinstance(value, bool):
        return "yes" if value else "no"
    if isinstance(value, float):
        return f"{value:g}"
    if isinstance(value, list):
        return ", ".join(map(plain, value)) or "none"
    return "none" if value is None else str(value).replace("_", " ")


def field_name(name: str) -> str:
    return str(WORDING["fields"].get(name) or plain(name).capitalize())


def reason_name(code: str) -> str:
    return str(WORDING["reasons"].get(code) or plain(code).capitalize())


def describe_row(row: Mapping[str, Any]) -> tuple[str, str]:
    """What a row is, and all else that it says."""
    if "action" in row or row.get("kind") in WORDING["statements"]:
        return _describe_course(SimpleNamespace(**row)), ""
    said = {name: value for name, value in row.items() if name not in ("evidence", "confidence")}
    rest = {name: value for name, value in said.items() if value not in (None, [])}

    def size(*names: str) -> str:
        sizes = [plain(float(rest.pop(name))) for name in names if name in rest]
        return f"{' × '.join(sizes)} mm" if sizes else ""

    side, lobe = rest.pop("side", None), rest.pop("lobe", None)
    name = next(
        (rest.pop(each) for each in ("region", "finding", "structure", "site", "kind", "value") if each in rest), ""
    )
    name = rest.pop("organ", None) or (f"{rest.pop('nerve')} nerve" if "nerve" in rest else name)
    place = " ".join(plain(each) for each in (lobe or side, rest.pop("segment", None), name) if each)
    title = ", ".join(filter(None, [place, size("long_mm", "short_mm")]))
    called = " ".join(rest.pop(each) for each in ("suspicion_assertion", "suspicion") if each in rest)
    details = [called.removeprefix("present "), rest.pop("assertion", "").replace("present", "")]
    for label, names in {
        "solid part": ("solid_mm", "solid_short_mm"),
        "earlier": ("prior_long_mm", "prior_short_mm"),
        "earlier solid part": ("prior_solid_mm",),
    }.items():
        details += [f"{label} {sizes}"] if (sizes := size(*names)) else []
    details += [WORDING["context"].get(code, code) for code in rest.pop("context", [])]
    for field, value in rest.items():
        if (field, value) == ("indication", "neither"):
            details.append("neither staging nor screening")
        elif field in ("density", "margin", "change", "number", "traits", "indication"):
            details += map(plain, value if isinstance(value, list) else [value])
        elif field == "metastatic":
            details.append("called metastatic" if value == "present" else f"{value} metastasis")
        elif (field, value) == ("calcification", "benign_pattern"):
            details.append("benign calcification")
        elif field == "stations":
            details.append(f"station{'s' * (len(value) > 1)} {plain(value)}")
        elif value is True or value == "present":
            details.append(plain(field))
        elif value is not False:
            details.append(f"{plain(field)} {plain(value)}")
    return title or ("place untold" if "evidence" in row else ""), " · ".join(dict.fromkeys(filter(None, details)))


def _describe_course(row: Any) -> str:
    """Of a recommendation or a statement."""
    if hasattr(row, "kind"):
        told = WORDING["statements"][row.kind]
    else:
        ends = "–".join(str(each) for each in dict.fromkeys([row.soonest, row.latest]) if each)
        told = WORDING["advice"][row.action] + f" in {ends} {row.unit}" * bool(ends)
    return f"{told} ({place_name(row)})" if row.side else str(told)


def describe_step(step: Step) -> str:
    if step.action == "accept":
        return "accepted the report"
    if step.action == "import":
        return "imported entities from BRAT"
    if step.action == "tag":
        made = [
            f"“{each['words']}” as {TAGS[each['tag']][1].lower() if each['tag'] else 'no entity'}" for each in step.now
        ]
        if not made:
            return f"withdrew the tag of “{step.was[0]['words']}”"
        return f"tagged {', '.join(dict.fromkeys(made))}"
    return describe_change(step.part or "", step.was, step.now)


def row_name(part: str, row: Mapping[str, Any]) -> str:
    return f"{WORDING['parts'][part]['row']} {describe_row(row)[0]}".strip()


def describe_change(part: str, was: Any, now: Any) -> str:
    """Of one row, as a mapping or None."""
    row = row_name(part, was or now)
    if not (was and now):
        return f"{'added' if now else 'removed'} {row}"
    changes = [
        "evidence" if name == "evidence" else f"{field_name(name).lower()} {plain(was.get(name))} → {plain(value)}"
        for name, value in now.items()
        if value != was.get(name)
    ]
    return f"changed {row}: {'; '.join(changes)}"


def place_name(row: Any) -> str:
    return str(row.lobe or {None: "unplaced", "bilateral": "both lungs"}.get(row.side, f"{row.side} lung"))


def why(code: str) -> str:
    """A case's reason for its status."""
    return str(WORDING["why"].get(code) or plain(code).capitalize())


def describe_nodule(nodule: Any) -> str:
    growth = f"{nodule.growth_mm:+.1f} mm in mean diameter" if nodule.growth_mm else "unchanged"
    facts = [
        nodule.density and plain(nodule.density),
        nodule.multiple and "one of several",
        nodule.exam_count == 1 and f"seen once{f', on {nodule.first_date}' * bool(nodule.first_date)}",
        nodule.growth_mm is not None and growth,
        nodule.doubling_days and f"volume doubles in {nodule.doubling_days:,.0f} days",
        nodule.ambiguous and "may be confused with a neighbour",
    ]
    return " · ".join(each for each in facts if each)


def describe_decision(decision: Logged) -> str:
    anchor = SimpleNamespace(**decision.anchors[-1])
    is_of_case = decision.kind in ("confirm", "rule_out")
    done = WORDING["decisions"][decision.kind].format(
        f"the {place_name(anchor)} case" if is_of_case else anchor.report_id
    )
    day = f", as of {decision.effective_date}" * bool(decision.effective_date)
    return visible(done + day + f": “{decision.reason}”" * bool(decision.reason))


def sentence(words: str) -> str:
    return visible(f"{words[:1].upper()}{words[1:]}.")


def signature(name: str | None, moment: datetime) -> str:
    return visible(f"{name}, {moment.astimezone():%Y-%m-%d %H:%M}")


def sureness(confidence: float | None) -> str:
    """Nothing for a registrar's answer, or one whose confidence is unknown. The model is never 100% sure."""
    return "" if confidence in (None, 1) else f"{min(confidence or 0, 0.99):.0%} sure"


def is_unsure(confidence: float | None) -> bool:
    return confidence is not None and confidence < _UNSURE


def counted(number: int) -> str:
    return f"{number:,}{'+' * (number == COUNTED_UP_TO)}"
