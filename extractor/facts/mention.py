"""One thing that a report speaks of, with all that is said of it until the report turns to another."""

from dataclasses import dataclass, field

from extractor.facts.anatomy.place_words import CENTRAL
from extractor.facts.scope.hedging import surest
from extractor.facts.terms import HEADS, LISTING, Place, Statement, Term, has
from extractor.records.rows import Assertion, Span


@dataclass(slots=True, eq=False)
class Mention:
    head: Term
    statement: Statement
    places: list[Place]
    modifiers: list[Term]
    evidence: list[Span]
    what: str = ""  # lesion, opacity, node, pleural or organ for a thing with a place; else the head's kind
    subject: "Mention | None" = None  # the thing last spoken of
    inherited: bool = False  # its places are borrowed from its surroundings
    subjects: list["Mention"] = field(default_factory=list)  # what a verdict is passed on
    verdicts: list["Mention"] = field(default_factory=list)
    nouns: set[str] = field(default_factory=set)

    def has(self, kind: str, *codes: str) -> bool:
        """Whether an affirmed modifier of this kind, with one of these codes if any are given, belongs to it."""
        for term in self.modifiers:  # noqa: SIM110 (as in `has`)
            if term.kind == kind and term.holds and term.means(kind, *codes):
                return True
        return False

    def opens_with(self, kind: str, *codes: str) -> bool:
        """Whether such a modifier stands before its noun."""
        return has(self.modifiers, kind) and any(
            term.start < self.head.start and term.means(kind, *codes) for term in self.modifiers
        )

    def verdict(self, *kinds: str) -> Assertion | None:
        if not self.verdicts:
            return None
        return surest(each.head.assertion for each in self.verdicts if each.head.kind in kinds)

    def is_called(self, *kinds: str) -> bool:
        return self.verdict(*kinds) in ("present", "probable")

    @property
    def section(self) -> str:
        return self.statement.sentence.section

    @property
    def unplaced(self) -> bool:
        return self.inherited or not self.places

    @property
    def plural(self) -> bool:
        has_largest = has(self.modifiers, "largest") and any(map(self._singles_out, self.modifiers))
        return has_largest or self.has("multiple") or bool(self.nouns & {"plural", "miliary"})

    @property
    def is_another(self) -> bool:
        return self.opens_with("another")

    @property
    def lead(self) -> frozenset[str]:
        """The linking words that open its noun phrase."""
        term = self.head
        while term.index and term.links <= {"and"} and self.statement.previous(term).kind not in HEADS:
            term = self.statement.previous(term)
        return term.links

    def classify(self) -> None:
        """Decide from its places what a noun speaks of."""
        kind = self.head.kind
        self.what = "node" if kind == "lymph" else self._placed() if kind in ("mass", "opacity") else kind

    def _singles_out(self, term: Term) -> bool:
        """In 原较大 the lesion was only larger before."""
        if term.kind != "largest" or term.start <= self.head.start:
            return False
        return not any(each.kind == "earlier" and each.end == term.start for each in self.modifiers)

    def _placed(self) -> str:
        own = [place for place in self.places if not self._is_landmark(place)] or self.places
        is_mass = self.head.kind == "mass"
        in_lung = "lesion" if is_mass else "opacity"
        if self.inherited and self.has("density", "bone"):
            return "organ"
        if has(own, "lung") or any(map(self._is_beside_pleura, own)):
            return in_lung
        stations = {place.name for place in own if place.kind == "station"}
        if is_mass and stations and any(place.name in ("adrenal", "liver", "brain") for place in own):
            return "organ"  # "#3" numbers an item as well as a station
        if is_mass and "nodule" in self.nouns and (stations - set(CENTRAL) or stations == set(CENTRAL)):
            return "node"
        if "hilum" in stations:
            return in_lung
        if stations - set(CENTRAL):
            return "node" if is_mass and not self.inherited else "organ"
        if has(own, "pleura"):
            return "pleural"
        return "organ" if stations or has(own, "organ") else in_lung

    def _is_beside_pleura(self, place: Place) -> bool:
        if place.kind != "pleura":
            return False
        of_lobe = place.level and place.start > self.head.start
        return bool(place.name == "fissural" or of_lobe or self.has("relative", "juxtapleural", "perifissural"))

    def _is_landmark(self, place: Place) -> bool:
        """In "next to the aorta" the place says where a thing is, and not what it belongs to."""
        if place.kind == "lung" or place.first.sentence != self.head.sentence or place.first.links & LISTING:
            return False
        return self.statement.previous(place.first).means("relative", "adjacent")
