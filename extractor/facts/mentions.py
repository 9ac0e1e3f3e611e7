"""What each head of a report speaks of, with back-references ("the mass", "it", "the largest") resolved."""

import re
from dataclasses import dataclass, field, replace

from extractor.facts.attachment import attach, is_minor
from extractor.facts.places import CENTRAL, Place, read_places
from extractor.facts.rows import Assertion, Span
from extractor.facts.scope import mark_scopes
from extractor.facts.terms import HEADS, LISTING, NOUNS, RELATIONS, VERDICTS, Statement, Term
from extractor.text.lexicon import Lexicon

_MEMORY = 25  # how many mentions back a reference may reach
_MASSES = ("lesion", "node", "pleural", "organ")


@dataclass(slots=True, eq=False)
class Mention:
    head: Term
    statement: Statement
    places: list[Place]
    modifiers: list[Term]
    evidence: list[Span]
    # lesion, opacity, node, pleural or organ for a thing with a place; else the head's kind
    what: str = ""
    inherited: bool = False  # its places are borrowed from its surroundings
    subject: "Mention | None" = None  # the thing last spoken of
    subjects: list["Mention"] = field(default_factory=list)  # what a verdict is passed on
    verdicts: list["Mention"] = field(default_factory=list)
    nouns: set[str] = field(default_factory=set)

    def has(self, kind: str, *codes: str) -> bool:
        """Whether an affirmed modifier of this kind, with one of these codes if any are given, belongs to it."""
        return any(
            term.kind == kind and term.holds and (not codes or any(code in term.codes for code in codes))
            for term in self.modifiers
        )

    def verdict(self, *kinds: str) -> Assertion | None:
        found = {each.head.assertion for each in self.verdicts if each.head.kind in kinds}
        return next((each for each in ("present", "probable", "possible") if each in found), None)  # type: ignore[return-value]

    @property
    def plural(self) -> bool:
        return (
            self.has("multiple")
            or bool(self.nouns & {"plural", "miliary"})
            or any(term.kind == "largest" and term.start > self.head.start for term in self.modifiers)
        )

    @property
    def is_another(self) -> bool:
        return any(
            term.kind == "another" and (term.start < self.head.start or not self.head.text) for term in self.modifiers
        )

    @property
    def lead(self) -> set[str]:
        """The linking words that open its noun phrase."""
        terms, term = self.statement.terms, self.head
        while term.index and not term.links - {"and"} and terms[term.index - 1].kind not in HEADS:
            term = terms[term.index - 1]
        return set(term.links)


class Discourse:
    def __init__(self, lexicon: Lexicon) -> None:
        self.lexicon = lexicon
        self.mentions: list[Mention] = []
        self.loose_sizes: list[Term] = []
        self._topic: Mention | None = None
        self._setting: list[Place] = []  # what the sentence before was about
        self._heading: list[Place] = []
        self._section = ""
        self._quoting = False
        self._unit: str | None = None

    def read(self, statement: Statement) -> None:
        mark_scopes(statement, self.lexicon)
        places = read_places(statement, self.lexicon)
        statement.places = [
            place for place in places if not (_is_refused(statement, place) or _is_measured_from(statement, place))
        ]
        self._skip_guideline_text(statement)
        loose_places, loose_modifiers = attach(statement, self.lexicon)
        self._enter(statement)
        self._take_loose(statement, loose_places, loose_modifiers)
        heads = [term for term in statement.terms if term.kind in HEADS]
        for head, following in zip(heads, [*heads[1:], None], strict=False):
            self._take_head(statement, head, following)
        setting = [place for head in heads if head.kind not in RELATIONS and head.holds for place in head.places]
        self._setting = sorted(setting + loose_places, key=lambda place: place.start)[-1:]

    def _skip_guideline_text(self, statement: Statement) -> None:
        """A quoted guideline runs from the line that announces it to the next sentence that places something."""
        if any(place.side for place in statement.places):
            self._quoting = False
        elif self._quoting:
            for term in statement.terms:
                term.time = "advice"
        elif statement.text.endswith(":"):
            self._quoting = any(term.kind == "advice" for term in statement.terms)

    def _enter(self, statement: Statement) -> None:
        sentence = statement.sentence
        if sentence.section != self._section:
            self._section, self._setting, self._heading = sentence.section, [], []
            self._topic = self._topic if sentence.section == "addendum" else None
            self._quoting = False
        if column := re.search(r"\(([cm]m)\)", statement.text):  # a table's heading gives its rows their unit
            self._unit = column[1]
        statement.unit = self._unit
        label, colon, _ = statement.text[:45].partition(":")
        if colon and sentence.opens_line and not self.lexicon.pattern("exam", "ct").search(label):
            self._heading = [place for place in statement.places if place.start < sentence.start + len(label)]
        if sentence.opens_line and not (self._topic and self._topic.what == "lesion"):
            self._setting = self._heading

    def _take_loose(self, statement: Statement, places: list[Place], modifiers: list[Term]) -> None:
        """A sentence with no noun of its own goes on about the topic, or is one more line of a list."""
        topic = self._topic
        sizes = [term for term in modifiers if term.kind == "size"]
        largest = any(term.kind == "largest" for term in modifiers)
        own = [place for place in places if place.kind in ("lung", "station")]
        if topic and topic.head.kind not in ("mass", "lymph") and statement.sentence.continues:
            topic = self._unmeasured_lesion() or topic
        if not (modifiers or own) or not statement.terms[0].holds:
            return
        if "air_space" in self.lexicon.codes("mass", statement.text):
            return
        unplaced = (
            topic is not None
            and (topic.inherited or not any(place.side for place in topic.places))
            and not topic.has("size")
        )
        if (
            topic
            and unplaced
            and own
            and not topic.plural
            and topic.what == "lesion"
            and not any(term.kind in HEADS or term.kind == "normal" for term in statement.terms)
        ):
            topic.places, topic.inherited = own, False  # "Location: right upper lobe"
            topic.modifiers += modifiers
            topic.evidence.append(statement.evidence(*statement.terms))
        elif sizes and own and not (largest and topic):
            head = Term(
                "mass",
                sizes[0].start,
                sizes[0].end,
                "",
                1.0,
                sentence=sizes[0].sentence,
                index=sizes[0].index,
                clause=sizes[0].clause,
            )
            mention = Mention(head, statement, own, modifiers, [statement.evidence(*modifiers)])
            mention.what = "node" if topic and topic.what == "node" and own[0].kind == "station" else classify(mention)
            if (
                topic
                and topic.what == "lesion"
                and topic.plural
                and not topic.has("size")
                and not mention.has("density")
            ):
                mention.modifiers += [term for term in topic.modifiers if term.kind == "density"]
            self._add(mention)
        elif topic and modifiers and (largest or not own or not any(place.side for place in topic.places)):
            topic.modifiers += modifiers
            topic.places += own
            topic.evidence.append(statement.evidence(*modifiers))
        elif topic and own and not any(place.side for place in topic.places) and "the" in statement.terms[0].links:
            topic.places += own
        else:
            self.loose_sizes += sizes

    def _unmeasured_lesion(self) -> Mention | None:
        """A size can come several statements after its lesion, past what the lesion does to its neighbours."""
        last = next(
            (
                each
                for each in self.mentions[-10:][::-1]
                if each.head.kind in ("mass", "lymph") and not is_minor(each.head)
            ),
            None,
        )
        return last if last and last.what == "lesion" and not last.has("size") else None

    def _take_head(self, statement: Statement, head: Term, following: Term | None) -> None:
        anchors = [head, *head.modifiers, *(place.first for place in head.places if place.first)]
        mention = Mention(
            head, statement, list(head.places), list(head.modifiers), [statement.evidence(*anchors)], head.kind
        )
        mention.subject = self._topic
        if head.kind == "metastasis" and "weak" in head.codes and not _names_far_site(mention):
            head.kind = mention.what = "finding"
        _spread_sides(mention)
        if head.kind in ("mass", "lymph"):
            mention.nouns = set(head.codes)
        if head.kind in NOUNS:
            if antecedent := self._antecedent(mention):
                self._continue(antecedent, mention)
                return
            if thickened := _thickened(mention):
                mention.places = [
                    replace(place, side=place.side or next((each.side for each in mention.places), None))
                    for place in thickened
                ]
            elif not any(place.kind != "side" for place in mention.places):
                self._inherit(mention, following)
            mention.what = classify(mention)
        elif head.kind == "invasion" and self._topic and self._topic.statement is statement:
            self._place_by_involvement(self._topic, mention)
        self._add(mention)

    def _add(self, mention: Mention) -> None:
        self.mentions.append(mention)
        head = mention.head
        named = head.kind == "malignancy" and any(place.side or place.kind == "organ" for place in mention.places)
        if head.kind in VERDICTS and not (
            named or (head.kind == "malignancy" and not self._topic) or (mention.places and head.kind != "malignancy")
        ):
            return
        opens = head.kind == "finding" and head.holds and head.index == 0 and not mention.statement.sentence.continues
        if head.kind not in RELATIONS and head.time in ("now", "past", "gone") and (opens or not is_minor(head)):
            self._topic = mention

    def _place_by_involvement(self, thing: Mention, invasion: Mention) -> None:
        """ "A mass involving the right upper lobe" lies there."""
        if thing.what == "lesion" and (thing.inherited or not any(place.side for place in thing.places)):
            if own := [place for place in invasion.places if place.kind == "lung" or place.name == "hilum"]:
                thing.places, thing.inherited = own, False

    def _continue(self, antecedent: Mention, mention: Mention) -> None:
        antecedent.modifiers += mention.modifiers
        antecedent.evidence += mention.evidence
        if mention.head.shares_clause(antecedent.head):
            antecedent.nouns = (antecedent.nouns | mention.nouns) - {"part"}
            if mention.places and antecedent.inherited:
                antecedent.places, antecedent.inherited = [], False
            antecedent.places += mention.places
            antecedent.what = classify(antecedent)
        elif mention.has("largest"):
            antecedent.places += mention.places
        if mention.head.time == "gone":
            antecedent.head.time = "gone"
        self._topic = antecedent

    def _antecedent(self, mention: Mention) -> Mention | None:
        head, statement = mention.head, mention.statement
        if head.kind not in ("mass", "lymph") or head.assertion == "absent" or head.time not in ("now", "gone"):
            return None
        recent = [each for each in self.mentions[-_MEMORY:][::-1] if each.head.holds]
        if recent and _names_it_again(recent[0], mention):
            return recent[0]
        kinds = ("node",) if head.kind == "lymph" else _MASSES
        candidates = [
            each for each in recent if each.what in kinds and not (is_minor(each.head) and each.what != "node")
        ]
        if not candidates or mention.is_another:
            return None
        if any(term.kind == "largest" and term.index < head.index for term in mention.modifiers):
            group = candidates[0]
            same_organ = {place.kind for place in mention.places} <= {
                "side",
                *(place.kind for place in group.places),
                "lung" if group.what == "lesion" else "station" if group.what == "node" else "",
            }
            near = group is self._topic or group.statement is statement
            return (
                group
                if group.plural and same_organ and near and not (group.has("size") and group.has("largest"))
                else None
            )
        if mention.places or (head.kind == "lymph" and ("the" not in mention.lead or candidates[0] is not self._topic)):
            return None
        lead = mention.lead
        beside = (
            any(term.kind == "relative" and term.index < head.index for term in mention.modifiers) and "the" not in lead
        )
        if (
            "a" in lead
            or mention.has("multiple")
            or mention.has("change", "new")
            or beside
            or (self.lexicon.head_last and "verb" in lead)
        ):
            return None
        following = statement.terms[head.index + 1 : head.index + 2]
        acts = any(term.kind in RELATIONS and not term.links for term in following) and not head.modifiers
        if not (
            "the" in lead
            or "by" in lead
            or acts
            or mention.nouns & {"back_reference", "tumour"}
            or (self.lexicon.head_last and not lead & {"verb", "with"})
        ):
            return None
        if mention.nouns & {"mass", "tumour"}:
            tumours = [
                each
                for each in recent
                if (each in candidates and not each.nouns & {"tiny", "plural"} and each.what != "node")
            ]
            tumours = [each for each in tumours if each.what == "lesion" or each is self._topic]
            return next((each for each in tumours if "nodule" not in each.nouns), tumours[0] if tumours else None)
        if "nodule" in mention.nouns:
            candidates = [each for each in candidates if "mass" not in each.nouns and (each.head.kind == "mass")]
        elif "back_reference" in mention.nouns or "vague" in mention.nouns:
            candidates = [each for each in candidates if each.head.kind == "mass"] or candidates
        return candidates[0] if candidates else None

    def _inherit(self, mention: Mention, following: Term | None) -> None:
        """A noun with no place shares that of its list, or else of what was spoken of last."""
        statement, head = mention.statement, mention.head
        sides = [place.side for place in mention.places]
        if (
            following
            and following.kind in NOUNS | {"metastasis"}
            and following.clause == head.clause
            and not self.lexicon.head_last
        ):
            after = [place for place in following.places if place.start > following.start and place.kind != "side"]
            if (
                after
                and statement.links_between(head, following) <= {"and", "or", "a"}
                and not mention.has("size")
                and (head.kind == "lymph") == (following.kind == "lymph")
            ):
                mention.places = after
                return
        objects = {
            id(place) for term in statement.terms if term.kind in ("contact", "invasion") for place in term.places
        }
        earlier = [
            place
            for place in statement.places
            if place.start < head.start and id(place) not in objects and place.kind not in ("side", "vessel")
        ]
        title = (
            self.lexicon.pattern("exam", "ct").search(statement.text.partition(":")[0][:60]) and ":" in statement.text
        )
        earlier = [place for place in earlier if not (title and place.first and place.first.clause == 0)]
        if earlier:
            places = last_list(earlier)
            same_clause = earlier[-1].last is not None and earlier[-1].last.clause == head.clause
            mention.inherited = not same_clause or not self.lexicon.head_last
        else:
            places, mention.inherited = self._setting, True
            later = [
                place for place in statement.places if place.kind == "lung" and place.side and place.start > head.start
            ]
            if head.kind == "lymph":
                refers = "the" in statement.terms[0].links and self._topic is not None
                places = [
                    place
                    for place in (self._topic.places if refers and self._topic else self._heading)
                    if place.kind == "station" and not sides
                ]
            elif (
                head.kind == "mass"
                and later
                and following
                and following.kind == "mass"
                and "with" in statement.links_between(head, following)
            ):
                places = later[:1]
        if head.kind == "effusion":
            mention.places += [
                replace(place, side=None if sides else place.side)
                for place in places
                if not mention.inherited
                or (earlier and not sides and place.kind == "pleura")
                or place in self._heading
                or (
                    ("effusion" not in head.codes or (self.lexicon.head_last and place.kind == "organ" and not sides))
                    and earlier
                )
            ]
            return
        if head.kind == "mass" and (
            mention.has("density", "ground_glass", "part_solid", "subsolid")
            or mention.has("relative", "perifissural", "juxtapleural")
        ):
            places = [place for place in places if place.kind == "lung"]
        if head.kind == "mass" and mention.is_another and not earlier:
            places = [Place("lung") if place.kind == "lung" else place for place in places]
        if sides:
            places = [replace(place, side=side) for side in sides for place in places[-1:]] or mention.places
            if head.kind == "mass" and not earlier:
                places = [place for place in places if place.kind == "organ"] or mention.places
        mention.places = list(places)


def classify(mention: Mention) -> str:
    kind = mention.head.kind
    if kind == "lymph":
        return "node"
    if kind not in ("mass", "opacity"):
        return kind
    own = [place for place in mention.places if not _is_landmark(mention.statement, place)] or mention.places
    kinds = {place.kind for place in own}
    names = {place.name for place in own if place.kind == "station"}
    in_lung = "lesion" if kind == "mass" else "opacity"
    beside_pleura = "pleura" in kinds and (
        mention.has("relative", "juxtapleural", "perifissural")
        or any(place.kind == "pleura" and place.level and place.start > mention.head.start for place in own)
    )
    if "lung" in kinds or beside_pleura or any(place.name == "fissural" for place in own):
        return in_lung
    if names - set(CENTRAL):
        return (
            "node"
            if (kind == "mass" and not mention.inherited and "hilum" not in names)
            or ("nodule" in mention.nouns and kind == "mass")
            else "organ"
            if "hilum" not in names
            else in_lung
        )
    if "hilum" in names:
        return "node" if "nodule" in mention.nouns and "mediastinum" in names else in_lung
    if "pleura" in kinds:
        return "pleural"
    if "organ" in kinds or names:
        return "organ"
    return in_lung


def _names_far_site(mention: Mention) -> bool:
    """ "Involvement" means spread when it is said of nodes or of another organ, and not of a lung or its pleura."""
    near = mention.statement.terms[max(0, mention.head.index - 1) : mention.head.index + 2]
    return any(term.kind == "lymph" for term in near) or any(
        place.kind in ("station", "organ") for place in mention.places
    )


def _thickened(mention: Mention) -> list[Place]:
    """In "nodular thickening of the pleura" the nodules are wherever the thickening is."""
    head = mention.head
    if head.kind != "mass" or any(place.kind in ("pleura", "organ") for place in mention.places):
        return []
    near = [
        term
        for term in mention.statement.terms[max(0, head.index - 2) : head.index + 3]
        if abs(term.at - head.at) < 0.2
    ]
    return [
        place
        for term in near
        if "thickening" in term.codes
        for place in term.places
        if place.kind in ("pleura", "organ")
    ]


def _spread_sides(mention: Mention) -> None:
    """ "Hilar nodes on both sides": a side that stands apart belongs to the places that have none."""
    sides = [place for place in mention.places if place.kind == "side"]
    others = [place for place in mention.places if place.kind != "side"]
    unsided = [place for place in others if not place.side and place.name not in ("s7", "s5", "s6", "pericardium")]
    if sides and unsided and len(unsided) == len([place for place in others if place.name != "pericardium"]):
        nearest = min(unsided, key=lambda place: abs(place.start - sides[0].start))
        mention.places = [place for place in others if place is not nearest]
        mention.places += [
            replace(nearest, side=each.side, **({"first": each.first, "last": each.last} if len(sides) > 1 else {}))
            for each in sides
        ]


def _names_it_again(previous: Mention, mention: Mention) -> bool:
    """ "Mass lesion", "nodules and masses": two nouns for one thing."""
    first, second = previous.head, mention.head
    if previous.statement is not mention.statement or first.kind != second.kind or first.clause != second.clause:
        return False
    links = mention.statement.links_between(first, second)
    between = mention.statement.terms[first.index + 1 : second.index]
    if not links and not any(term.kind in ("place", "organ", "size") for term in between):
        return True
    return (
        links <= {"and", "or"}
        and all(term.kind == "degree" for term in between)
        and not (previous.has("size") and mention.has("size"))
    )


def last_list(places: list[Place]) -> list[Place]:
    start = len(places) - 1
    while start:
        previous, place = places[start - 1], places[start]
        assert previous.last and place.first
        if place.first.index - previous.last.index > 1 or place.first.clause != previous.last.clause:
            break
        start -= 1
    return places[start:]


def _is_landmark(statement: Statement, place: Place) -> bool:
    """ "Next to the aorta" says where a thing is, and not what it belongs to."""
    if place.kind == "lung" or not (place.first and place.first.index) or place.first not in statement.terms:
        return False
    before = statement.terms[place.first.index - 1]
    return before.kind == "relative" and "adjacent" in before.codes and not place.first.links & LISTING


def _is_refused(statement: Statement, place: Place) -> bool:
    """ "In the right lobe, not the left"."""
    assert place.first and place.last
    terms = statement.terms
    if not place.first.index or terms[place.first.index - 1].kind != "negation" or place.kind not in ("lung", "side"):
        return False
    negation = terms[place.first.index - 1]
    return (
        "after" not in negation.codes
        and not any(term.kind in HEADS for term in statement.clause(negation.clause) if term.index > negation.index)
        and bool(negation.links & {"comma", "and"} or statement.sentence.section == "addendum")
    )


def _is_measured_from(statement: Statement, place: Place) -> bool:
    """ "15 mm from the carina"."""
    assert place.first
    before = statement.terms[place.first.index - 1] if place.first.index else None
    if before is None or before.clause != place.first.clause or place.kind in ("lung", "side"):
        return False
    return (
        (before.kind == "measure" and not place.first.links & {"and", "with"} and place.first.gap < 16)
        or (before.kind == "measure_type" and "distance" in before.codes)
        or "along" in place.first.links
    )
