"""A mention's sizes, each with its role: now or earlier, the whole or its solid part."""

from dataclasses import dataclass

from extractor.facts.mention import Mention
from extractor.facts.sizes import read_size
from extractor.facts.terms import NOTHING, Term, has
from extractor.text.lexicon import Lexicon

_SOLID_PART_REACH = 60  # characters


@dataclass(slots=True)
class Measurement:
    term: Term
    millimetres: list[float]  # largest first
    axis: str | None
    prior: bool
    solid: bool

    @property
    def start(self) -> int:
        return self.term.start

    @property
    def is_current_size(self) -> bool:
        return not (self.prior or self.solid)

    @property
    def short_mm(self) -> float:
        """The second axis, or the only one."""
        return self.millimetres[:2][-1]


def measurements(mention: Mention, lexicon: Lexicon) -> list[Measurement]:
    if not has(mention.modifiers, "size", "prior_size", "measure"):
        return []
    modifiers = [NOTHING, NOTHING, *sorted(mention.modifiers, key=lambda term: term.start), NOTHING]
    positions = _size_positions(modifiers)
    units = [read_size(modifiers[at].text, lexicon).unit for at in positions]
    cues = [term for term in [*mention.statement.terms, *modifiers] if term.kind != "change" or "new" not in term.codes]
    compares = has(cues, "earlier", "change", "gone", "treatment") or has(modifiers, "size")
    found: list[Measurement] = []
    for number, at in enumerate(positions):
        term, before, after = modifiers[at], modifiers[at - 2 : at], modifiers[at + 1]
        listed = mention.statement.next(term) if term.sentence == mention.head.sentence else NOTHING  # "48 and 7 mm"
        shared = read_size(listed.text, lexicon).unit if listed.kind == "size" else None
        unit = next(filter(None, units[number:] + units[:number][::-1]), shared or mention.statement.unit)
        millimetres = read_size(term.text, lexicon).millimetres(unit)
        axis = _axis(term, before, after, lexicon)
        if not millimetres or axis == "other":
            continue
        solid = _is_solid_part(term, modifiers[max(0, at - 12) : at], after, found)
        marked = (term.kind == "prior_size" and compares) or (len(positions) > 1 and _follows_earlier(term, before))
        of_earlier_whole = solid and bool(found) and all(each.prior for each in found) and not found[-1].solid
        size = Measurement(term, millimetres, axis, (marked or of_earlier_whole) and "now" not in term.links, solid)
        if found and _is_another_axis(mention, found[-1], size):
            found[-1].millimetres, found[-1].axis = sorted(found[-1].millimetres + millimetres, reverse=True), None
        else:
            found.append(size)
    if len(found) == 1 and _is_unchanged(mention):
        found[0].prior = False
    _settle_earlier_sizes(found, mention)
    return found


def _is_unchanged(mention: Mention) -> bool:
    """In "the previous 4 mm nodule is stable" the earlier size is today's too."""
    changes = [term for term in mention.modifiers if term.kind == "change"]
    return bool(changes) and all(term.means("change", "stable") and term.holds for term in changes)


def _settle_earlier_sizes(found: list[Measurement], mention: Mention) -> None:
    """Of two sizes that are both tagged as earlier, the one with no such word beside it is today's."""
    wholes = [size for size in found if not size.solid and size.term.sentence == mention.head.sentence]
    if len(wholes) < 2 or any(size.is_current_size for size in found):
        return
    statement = mention.statement
    for size in reversed(wholes):
        following = statement.next(size.term)
        trailing = following.kind == "earlier" and following.links <= {"in", "the", "a"}
        if not trailing and statement.previous(size.term).kind != "earlier":
            size.prior = False
            return


def _is_next(first: Term, second: Term) -> bool:
    return second.index == first.index + 1 and first.shares_clause(second)


def _size_positions(modifiers: list[Term]) -> list[int]:
    sizes, diameters = [], []
    for at, term in enumerate(modifiers[:-1]):
        before, after = modifiers[at - 1], modifiers[at + 1]
        if term.kind in ("size", "prior_size") and term.time != "advice":
            if not (_is_next(term, after) and "offset" in after.codes and after.gap < 2):  # "2 cm below the mass"
                sizes.append(at)
        elif term.kind == "measure" and _is_next(before, term) and before.means("measure_type", "diameter"):
            diameters += [] if "other" in before.codes else [at]
    # A measure that is called a diameter is the size, where the tagger found no other.
    return sizes if has((modifiers[at] for at in sizes), "size") else sorted(sizes + diameters)


def _axis(size: Term, before: list[Term], after: Term, lexicon: Lexicon) -> str | None:
    trails = not lexicon.head_last and _is_next(size, after) and after.links <= {"in", "the", "open"}
    trails = trails and not ("open" in after.links and "other" in after.codes)  # "35 mm (SUVmax 9)"
    leading = [term for term in before[::-1] if term.shares_clause(size) and size.index - term.index <= 2]
    taken = has(leading[:1], "size", "prior_size") or (has(leading[:1], "measure") and "close" in size.links)
    names = ([after] if trails else []) + ([] if taken else leading)
    return next((term.codes[0] for term in names if term.kind == "measure_type" and term.codes), None)


def _follows_earlier(size: Term, before: list[Term]) -> bool:
    word = next((term for term in before[::-1] if term.kind != "measure_type"), NOTHING)
    return word.kind == "earlier" and word.shares_clause(size) and size.at - word.at < 0.7 and "close" not in size.links


def _is_solid_part(size: Term, before: list[Term], after: Term, found: list[Measurement]) -> bool:
    if after.kind == "solid_part" and _is_next(size, after) and (not after.links or (found and after.links == {"in"})):
        return True  # "a 4 mm solid component"
    part = next((term for term in reversed(before) if term.kind == "solid_part"), None)
    if part is None or part.assertion == "absent":
        return False
    whole_known = any(each.is_current_size for each in found)
    near = size.shares_clause(part) or whole_known
    since = [each for each in found if each.start > part.start]
    if since:  # its other axis, or its size on the other exam
        completes = since[0].axis == "long" or since[0].prior != (size.kind == "prior_size")
        return len(since) == 1 and since[0].solid and completes and (near or "now" not in size.links)
    if any(each.solid and _is_next(each.term, part) for each in found):
        return size.kind == "prior_size"
    return near and size.start - part.end < _SOLID_PART_REACH


def _is_another_axis(mention: Mention, last: Measurement, size: Measurement) -> bool:
    """As in "long axis 27 mm, short axis 23 mm", or a third axis given apart."""
    if (last.prior, last.solid) != (size.prior, size.solid):
        return False
    if any(last.start < place.start < size.start for place in mention.places):
        return False
    axes = len(last.millimetres + size.millimetres)
    if axes == 2 and {last.axis, size.axis} in ({"long", "short"}, {None, "short"}) and "each" not in last.term.links:
        return True
    return bool(size.axis) and axes <= 3 and not mention.plural and last.term.sentence == size.term.sentence
