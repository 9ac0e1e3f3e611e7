"""A network's F1 on the dev set, for early stopping, and what its decoder cannot be shown of the training set."""

from collections.abc import Sequence

from tokenizers import Tokenizer

from extractor.labelled.examples import Example
from extractor.labelled.losses import DISCONTINUOUS, OFF_TOKENS, Losses, column_losses
from extractor.labelled.metrics import is_discontinuous, measure
from extractor.tagging.entities import Entity
from extractor.tagging.inputs import prepare_texts
from extractor.tagging.network import Network
from extractor.tagging.spans import LEAST_PERCENT
from extractor.tagging.variant import Encode, VariantTagger

_OUT_OF_REACH = "longer than longest_span, or too far apart for one window"


def dev_f1(network: Network, tokenizer: Tokenizer, dev: Sequence[Example], encode: Encode | None) -> float:
    """Exact and micro. A span decoder is left with the thresholds that suit the dev set best."""
    gold = [example.entities for example in dev]
    if network.settings.span_labels:
        network.spans.least_percents.fill_(LEAST_PERCENT)
    found = [each.entities for each in VariantTagger([network], tokenizer, encode).tag([each.text for each in dev])]
    if network.settings.span_labels:
        least = [_best_threshold(gold, found, discontinuous) for discontinuous in (False, True)]
        network.spans.least_percents.copy_(network.spans.least_percents.new_tensor(least))
        found = [[each for each in own if _percent(each) >= least[is_discontinuous(each)]] for own in found]
    return measure(gold, found).micro.f1


def _best_threshold(gold: Sequence[list[Entity]], found: Sequence[list[Entity]], discontinuous: bool) -> int:
    """In percent; of equally good ones, the nearest to a half."""
    right = [{each[:2] for each in own if is_discontinuous(each) == discontinuous} for own in gold]
    answers = [
        (_percent(each), each[:2] in wanted)
        for own, wanted in zip(found, right, strict=True)
        for each in own
        if is_discontinuous(each) == discontinuous
    ]
    total = sum(map(len, right))

    def merit(least: int) -> tuple[float, int]:
        kept = [is_right for percent, is_right in answers if percent >= least]
        return sum(kept) / (total + len(kept) or 1), -abs(least - 50)

    return max(range(LEAST_PERCENT, 80), key=merit)


def _percent(entity: Entity) -> int:
    return round(100 * entity.confidence)


def unrepresented(network: Network, tokenizer: Tokenizer, examples: Sequence[Example]) -> Losses:
    settings, design = network.settings, network.settings.design
    prepared_texts = prepare_texts(tokenizer, design, [example.text for example in examples])
    if not settings.span_labels:
        schemes = [settings.independent] if design.decoder == "independent" else [settings.btn, settings.overlap]
        pairs = zip(examples, prepared_texts, strict=True)
        return column_losses(schemes, ((example.entities, prepared.tokens.offsets) for example, prepared in pairs))
    losses = Losses()
    for example, (tokens, _) in zip(examples, prepared_texts, strict=True):
        windows = [covered for _, covered, _ in tokens.windows(design.window)]
        starts, ends = ({span[side]: index for index, span in enumerate(tokens.offsets)} for side in (0, 1))
        for entity in set(example.entities):
            losses.entities += 1
            if not all(start in starts and end in ends for start, end in entity.spans):
                losses.lost[OFF_TOKENS] += 1
            elif is_discontinuous(entity) and not design.discontinuous:
                losses.lost[DISCONTINUOUS] += 1
            elif any(ends[end] - starts[start] >= design.longest_span for start, end in entity.spans) or not any(
                each.start <= starts[entity.spans[0][0]] and ends[entity.spans[-1][1]] < each.stop for each in windows
            ):
                losses.lost[_OUT_OF_REACH] += 1
    return losses
