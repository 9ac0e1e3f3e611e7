"""Read a report's sentences in turn into mentions, keeping track of what is being spoken of."""

import re
from dataclasses import replace
from operator import attrgetter

from extractor.facts.anatomy.place_words import CENTRAL
from extractor.facts.anatomy.places import read_places
from extractor.facts.linking.attachment import attach, is_minor
from extractor.facts.linking.inheritance import Scene, inherit_places, spread_sides
from extractor.facts.linking.references import antecedent
from extractor.facts.mention import Mention
from extractor.facts.scope.hedging import mark_hedges
from extractor.facts.scope.negation import mark_denials, settle_denials
from extractor.facts.scope.timing import mark_times, set_time
from extractor.facts.terms import HEADS, NOUNS, RELATIONS, VERDICTS, Place, Statement, Term, has, has_side
from extractor.resources import schema
from extractor.text.lexicon import Lexicon

_MEMORY = 25  # how many mentions back a reference may reach
_INVADABLE = schema("anatomy")["structures"]["organ"].keys() - {"vertebra"}
_LABEL = 45  # characters in which a line may have its label
_START = attrgetter("first.start")
_COLUMN_UNIT = re.compile(r"\(([cm]m)\)")


class Discourse:
    def __init__(self, lexicon: Lexicon) -> None:
        self.mentions: list[Mention] = []
        self.loose_sizes: list[Term] = []
        self._lexicon = lexicon
        self._topic: Mention | None = None
        self._scene = Scene([], [])
        self._section = ""
        self._quoting = False
        self._unit: str | None = None
        self._side: str | None = None
        self._organ = ""

    def read(self, statement: Statement) -> None:
        settle_denials(statement)
        mark_hedges(statement, self._lexicon)
        mark_denials(statement, self._lexicon)
        mark_times(statement, self._lexicon)
        statement.places = read_places(statement, self._lexicon)
        self._enter(statement)
        self._complete_places(statement)
        loose_places, loose_modifiers = attach(statement, self._lexicon)
        if loose_places or loose_modifiers:
            self._take_loose(statement, loose_places, loose_modifiers)
        heads = [term for term in statement.terms if term.kind in HEADS]
        for head in heads:
            self._take_head(statement, head)
        places = [place for head in heads if head.kind not in RELATIONS and head.holds for place in head.places]
        self._scene.setting = sorted(places + loose_places, key=_START)[-1:]

    def _enter(self, statement: Statement) -> None:
        sentence, scene = statement.sentence, self._scene
        if sentence.section != self._section:
            self._section, self._quoting, scene.setting, scene.heading = sentence.section, False, [], []
            self._side = None
            self._topic = self._topic if sentence.section == "addendum" else None
        if sentence.opens_line:
            label, colon, _ = statement.text[:_LABEL].partition(":")
            if colon and not self._lexicon.pattern("exam", "ct").search(label):
                scene.heading = [place for place in statement.places if place.start < sentence.start + len(label)]
            if not (self._topic and self._topic.what == "lesion"):
                scene.setting = scene.heading
        if column := _COLUMN_UNIT.search(statement.text):  # a table's heading gives its rows their unit
            self._unit = column[1]
        statement.unit = self._unit
        # A quoted guideline runs from the line that announces it to the next sentence that places something.
        if self._quoting or ("advice" in statement.kinds and statement.text.endswith(":")):
            if self._quoting and not has_side(statement.places):
                set_time(statement.terms, "advice")
            self._quoting = not has_side(statement.places)

    def _complete_places(self, statement: Statement) -> None:
        """A bare "lower lobe" is in the lung that this sentence or the one before was speaking of."""
        side, self._side = self._side, None
        for place in statement.places:
            if place.kind == "lung" and place.segment and not place.side and self._organ == "liver":
                place.kind, place.name, place.level = "organ", "liver", None  # the liver has numbered segments too
            self._organ = place.name if place.kind == "organ" else ""
            if place.kind == "lung" and place.side:
                side = self._side = place.side if place.side in ("left", "right") else None
            elif place.kind == "lung" and place.level and place.name != "lobes":
                place.side = self._side = side

    def _take_loose(self, statement: Statement, places: list[Place], modifiers: list[Term]) -> None:
        """A sentence with no noun of its own goes on about the topic, or is one more line of a list."""
        own = [place for place in places if place.kind in ("lung", "station")]
        if not (modifiers or own) or not statement.terms[0].holds:
            return
        inside = any(term.means("relative", "inside") for term in modifiers)
        if not inside and self._lexicon.pattern("mass", "air_space").search(statement.text):
            return
        topic = self._described(statement)
        if topic and not own and topic.has("size") and _opens_item(statement):
            topic = None
        sizes = [term for term in modifiers if term.kind == "size"]
        largest = has(modifiers, "largest")
        if topic and own and _awaits_place(topic) and not has(statement.terms, *HEADS, "normal"):
            topic.places, topic.inherited = [], False  # "Location: right upper lobe"
        elif topic and own and not (sizes or largest) and _opens_entry(statement, own, topic):
            self._add(_list_line(statement, own, modifiers, topic))
            return
        elif sizes and own and not (largest and topic):
            if _is_list_line(statement, self._lexicon):
                self._add(_list_line(statement, own, modifiers, topic))
            else:
                self.loose_sizes += sizes
            return
        elif not (topic and (largest or not own or (not _is_placed(topic) and modifiers))) or (
            sizes and not (largest or own or statement.sentence.continues) and _is_measured_group(topic)
        ):
            self.loose_sizes += sizes
            return
        topic.places += own
        topic.modifiers += modifiers
        topic.evidence.append(statement.evidence(*modifiers, *(place.first for place in own)))

    def _described(self, statement: Statement) -> Mention | None:
        """A size can come several semicolons after its lesion, past what the lesion does to its neighbours."""
        if self._topic and self._topic.head.kind not in ("mass", "lymph") and statement.sentence.continues:
            for each in self.mentions[:-11:-1]:
                if each.head.kind in ("mass", "lymph") and not is_minor(each.head):
                    return each if each.what == "lesion" and not each.has("size") else self._topic
        return self._topic

    def _take_head(self, statement: Statement, head: Term) -> None:
        evidence = statement.evidence(head, *head.modifiers, *[place.first for place in head.places])
        if (
            head.kind == "metastasis"
            and "weak" in head.codes
            and not _is_said_of_far_site(statement, head, self._topic)
        ):
            statement.recast(head, "invasion" if _is_said_of_neighbour(head) else "finding")
        mention = Mention(head, statement, [*head.places], [*head.modifiers], [evidence], head.kind, self._topic)
        if len(head.places) > 1:
            spread_sides(mention)
        if head.kind in NOUNS:
            if head.kind in ("mass", "lymph"):
                mention.nouns.update(head.codes)
                if earlier := antecedent(mention, self.mentions[: -_MEMORY - 1 : -1], self._lexicon):
                    _continue(earlier, mention)
                    self._topic = earlier
                    return
            inherit_places(mention, self._scene, self._lexicon)
            mention.classify()
        elif head.kind == "invasion" and self._topic and self._topic.statement is statement:
            _place_by_involvement(self._topic, mention)
        self._add(mention)

    def _add(self, mention: Mention) -> None:
        self.mentions.append(mention)
        if self._becomes_topic(mention):
            self._topic = mention

    def _becomes_topic(self, mention: Mention) -> bool:
        head = mention.head
        if head.kind in RELATIONS or head.time in ("question", "advice"):
            return False
        if head.kind == "malignancy":
            named = has_side(mention.places) or has(mention.places, "organ")
            return (named or not self._topic) and not is_minor(head)
        opens = head.kind == "finding" and head.holds and not head.index and not mention.statement.sentence.continues
        return (head.kind not in VERDICTS or bool(mention.places)) and (opens or not is_minor(head))


def _awaits_place(topic: Mention) -> bool:
    unplaced = topic.inherited or not has_side(topic.places)
    return topic.what == "lesion" and unplaced and not topic.plural and not topic.has("size")


def _opens_item(statement: Statement) -> bool:
    """The impression's next item is about something else, unless it refers back or is a field of a form."""
    sentence = statement.sentence
    refers = "the" in statement.terms[0].links or ":" in statement.text
    return sentence.section == "impression" and sentence.opens_line and not refers


def _is_placed(topic: Mention) -> bool:
    return has_side(topic.places) or any(place.name == "same_lobe" for place in topic.places)


def _is_measured_group(topic: Mention) -> bool:
    """A stray size after it is of something else, and must not pass for its largest member's."""
    return topic.what == "lesion" and topic.plural and topic.has("size")


def _opens_entry(statement: Statement, places: list[Place], topic: Mention) -> bool:
    """Under the heading "Nodules", a line that gives only a lobe begins the next nodule."""
    is_heading = topic.plural and topic.unplaced and len(topic.statement.terms) == 1
    only_place = all(term.kind == "place" for term in statement.terms)
    in_list = topic.what == "lesion" and (is_heading or not topic.head.text)
    return in_list and only_place and statement.sentence.opens_line and bool(places[0].lobe)


def _is_list_line(statement: Statement, lexicon: Lexicon) -> bool:
    """A sentence that names something, even in words that the tagger missed, has not left its noun out."""
    size = next(term for term in statement.terms if term.kind == "size")
    earlier = statement.terms[: size.index + 1]
    names_something = lexicon.head_last and any("verb" in term.links for term in earlier)
    return not (names_something or has(earlier, "organ", *NOUNS))


def _list_line(statement: Statement, places: list[Place], modifiers: list[Term], topic: Mention | None) -> Mention:
    """A line such as "7 mm, right lower lobe" leaves out the noun that its list opened with."""
    stand_in = next((term for term in modifiers if term.kind == "size"), places[0].first)
    head = replace(stand_in, kind="mass", text="", codes=(), places=[], modifiers=[])
    mention = Mention(head, statement, places, modifiers, [statement.evidence(*modifiers, places[0].first)])
    mention.classify()
    of_nodes = (topic and topic.what == "node") or places[0].name not in CENTRAL
    if of_nodes and places[0].kind == "station":
        mention.what = "node"
    if topic and topic.what == "lesion" and topic.plural and not topic.has("size") and not mention.has("density"):
        mention.modifiers += [term for term in topic.modifiers if term.kind == "density"]
    return mention


def _is_said_of_far_site(statement: Statement, head: Term, topic: Mention | None) -> bool:
    """A word such as "involvement" means spread in nodes or in another organ, and not in a lung or its pleura."""
    if topic and topic.what == "node" and topic.statement is statement and not head.places:
        return True
    return has([statement.previous(head), statement.next(head)], "lymph") or (
        has(head.places, "station", "organ") and not _is_said_of_neighbour(head)
    )


def _is_said_of_neighbour(head: Term) -> bool:
    return bool(head.places) and all(place.kind == "organ" and place.name in _INVADABLE for place in head.places)


def _place_by_involvement(thing: Mention, invasion: Mention) -> None:
    """A mass "involving the right upper lobe" lies there."""
    own = [place for place in invasion.places if place.kind == "lung" or place.name == "hilum"]
    if own and thing.what == "lesion" and (thing.inherited or not has_side(thing.places)):
        thing.places, thing.inherited = own, False
    elif (
        thing.what == "lesion"
        and len(thing.places) == 1
        and thing.places[0].kind == "lung"
        and not thing.places[0].level
    ):
        lobes = {place.lobe for place in own if place.side == thing.places[0].side}
        thing.places = (
            own if len(lobes) == 1 and None not in lobes and thing.places[0].name != "perihilar" else thing.places
        )


def _continue(earlier: Mention, mention: Mention) -> None:
    earlier.modifiers += mention.modifiers
    earlier.evidence += mention.evidence
    if mention.head.shares_clause(earlier.head):
        earlier.nouns = (earlier.nouns | mention.nouns) - {"part"}
        if mention.places and earlier.inherited:
            earlier.places, earlier.inherited = [], False
        earlier.places += mention.places
        earlier.classify()
    elif mention.has("largest"):
        earlier.places += mention.places
    if mention.head.time == "gone":
        earlier.head.time = "gone"
