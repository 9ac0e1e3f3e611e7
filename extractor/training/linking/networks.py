"""The line sorter and the linker in torch. Both take a batch of `Inputs`, with word vectors in place of tokens."""

import torch
from torch import Tensor, nn

from extractor.facts.linking.features import ROLES
from extractor.facts.linking.folder import EXAMS, STATUSES
from extractor.facts.terms import HEADS

WORD_WIDTH = 128
_WIDTH, _HEADS, _PAIR_WIDTH = 192, 6, 64
# Two terms are so many terms, heads, commas and sentences apart. Beyond these, all distances are alike.
_NEAR = (16, 6, 3, 4)
_GRIDS = ((2 * _NEAR[0] + 1) * (2 * _NEAR[3] + 1), (2 * _NEAR[1] + 1) * (2 * _NEAR[2] + 1) * 2)
_SAME_SIZE = 0.08  # two sizes this close, in proportion, may be one size rounded twice


def _take(states: Tensor, indexes: Tensor) -> Tensor:
    return states.gather(1, indexes[..., None].expand(-1, -1, states.shape[-1]))


def _at_edges(states: Tensor, edges: Tensor) -> Tensor:
    return torch.cat([_take(states, edges[..., 0]), _take(states, edges[..., 1])], dim=-1)


class _Tokens(nn.Module):
    """Each token's word, with the hints of its term and its sentence, read by a BiLSTM."""

    def __init__(self, hints: int, size: int, layers: int, dropout: float) -> None:
        super().__init__()
        self.hints = nn.Embedding(hints, WORD_WIDTH, padding_idx=0)
        self.opens = nn.Embedding(4, WORD_WIDTH)
        for table in (self.hints, self.opens):
            table.weight.data *= 0.3
        self.dropout = nn.Dropout(dropout)
        self.lstm = nn.LSTM(WORD_WIDTH, size, layers, batch_first=True, bidirectional=True)

    def forward(
        self, words: Tensor, terms: Tensor, sentences: Tensor, sentence_hints: Tensor, term_hints: Tensor
    ) -> tuple[Tensor, Tensor]:
        hinted = self.hints(term_hints).sum(dim=2)
        states = words + _take(nn.functional.pad(hinted, (0, 0, 1, 0)), terms)
        states = states + _take(self.hints(sentence_hints).sum(dim=2), sentences)
        states = states + self.opens(2 * _changes(sentences) + _changes(terms))
        return self.dropout(self.lstm(self.dropout(states))[0]), hinted


def _changes(numbers: Tensor) -> Tensor:
    return (numbers != torch.cat([numbers[:, :1] - 1, numbers[:, :-1]], dim=1)).long()


class Sorter(nn.Module):
    """Each sentence's role, and the kind of exam."""

    def __init__(self, hints: int, dropout: float = 0.0) -> None:
        super().__init__()
        self.tokens = _Tokens(hints, 64, 1, dropout)
        self.sentences = nn.LSTM(384, 64, batch_first=True, bidirectional=True)
        self.roles = nn.Linear(512, len(ROLES))
        self.exam_hints = nn.Embedding(hints, WORD_WIDTH, padding_idx=0)
        self.signs = nn.Linear(128 + WORD_WIDTH, 128)
        self.exams = nn.Linear(128 + WORD_WIDTH, len(EXAMS))

    def forward(
        self, words: Tensor, token_terms: Tensor, token_sentences: Tensor, sentence_hints: Tensor,
        sentence_edges: Tensor, term_hints: Tensor,
    ) -> tuple[Tensor, Tensor]:  # fmt: skip
        tokens, _ = self.tokens(words, token_terms, token_sentences, sentence_hints, term_hints)
        sums = tokens.float().cumsum(dim=1)
        first, last = sentence_edges[..., 0], sentence_edges[..., 1]
        mean = (_take(sums, last) - _take(sums - tokens, first)) / (last - first + 1).clamp(min=1)[..., None]
        own = torch.cat([_at_edges(tokens, sentence_edges), mean], dim=-1)
        roles = self.roles(torch.cat([own, self.sentences(own)[0]], dim=-1))
        signs = self.signs(torch.cat([tokens, words], dim=-1)).amax(dim=1).relu()
        hinted = self.exam_hints(sentence_hints).flatten(1, 2).amax(dim=1)
        return roles, self.exams(self.tokens.dropout(torch.cat([signs, hinted], dim=-1)))


class _Distances(nn.Module):
    """A vector for each pair of terms: by the terms and sentences between them, and by the heads and commas."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.by_terms, self.by_heads = (nn.Embedding(count, width) for count in _GRIDS)
        for table in (self.by_terms, self.by_heads):
            table.weight.data *= 0.1

    def forward(self, distances: tuple[Tensor, Tensor]) -> Tensor:
        vectors: Tensor = self.by_terms(distances[0]) + self.by_heads(distances[1])
        return vectors


def _distances(is_head: Tensor, clauses: Tensor, sentences: Tensor) -> tuple[Tensor, Tensor]:
    def apart(numbers: Tensor, near: int) -> Tensor:
        return (numbers[:, None] - numbers[..., None]).clamp(-near, near) + near

    up_to, places = is_head.cumsum(dim=1), torch.ones_like(clauses).cumsum(dim=1)
    before, is_later = up_to - is_head, places[:, None] > places[..., None]
    heads = torch.where(is_later, up_to[:, None] - up_to[..., None], before[:, None] - before[..., None])
    heads = heads.clamp(-_NEAR[1], _NEAR[1]) + _NEAR[1]
    by_heads = (heads * (2 * _NEAR[2] + 1) + apart(clauses, _NEAR[2])) * 2 + (
        sentences[:, None] == sentences[..., None]
    )
    return apart(places, _NEAR[0]) * (2 * _NEAR[3] + 1) + apart(sentences, _NEAR[3]), by_heads


class _Attention(nn.Module):
    def __init__(self, dropout: float) -> None:
        super().__init__()
        self.project, self.mix = nn.Linear(_WIDTH, 3 * _WIDTH), nn.Linear(_WIDTH, _WIDTH)
        self.feed = nn.Sequential(nn.Linear(_WIDTH, 2 * _WIDTH), nn.ReLU(), nn.Linear(2 * _WIDTH, _WIDTH))
        self.norms = nn.ModuleList([nn.LayerNorm(_WIDTH), nn.LayerNorm(_WIDTH)])
        self.bias = _Distances(_HEADS)
        # Each head starts out looking nearer than the next.
        terms, sentences = torch.meshgrid(*(torch.arange(-n, n + 1.0) for n in (_NEAR[0], _NEAR[3])), indexing="ij")
        far = (terms.abs() / 4 + sentences.abs()).flatten()
        self.bias.by_terms.weight.data = -far[:, None] * 0.5 ** torch.arange(_HEADS)
        self.dropout = nn.Dropout(dropout)

    def forward(self, states: Tensor, distances: tuple[Tensor, Tensor], hidden: Tensor) -> Tensor:
        projected = self.project(self.norms[0](states)).view(states.shape[0], -1, 3, _HEADS, _WIDTH // _HEADS)
        query, key, value = projected.permute(2, 0, 3, 1, 4).unbind()
        scores = query @ key.transpose(2, 3) / (_WIDTH // _HEADS) ** 0.5 + self.bias(distances).permute(0, 3, 1, 2)
        weights = (scores + hidden[:, None]).softmax(dim=-1)
        states = states + self.dropout(self.mix((weights @ value).transpose(1, 2).flatten(2)))
        result: Tensor = states + self.dropout(self.feed(self.norms[1](states)))
        return result


class _Pairs(nn.Module):
    """Scores of each term with each other."""

    def __init__(self, scores: int) -> None:
        super().__init__()
        self.norm = nn.LayerNorm(_WIDTH)
        self.sides = nn.Linear(_WIDTH, (1 + 2 * scores) * _PAIR_WIDTH)
        self.distances = _Distances(_PAIR_WIDTH // 2)
        self.scores = nn.Linear(_PAIR_WIDTH // 2, scores)
        self.scores.bias.data -= 4  # few pairs are linked

    def forward(self, states: Tensor, distances: tuple[Tensor, Tensor]) -> Tensor:
        sums, *products = self.sides(self.norm(states)).split(_PAIR_WIDTH, dim=-1)
        own, other = sums.chunk(2, dim=-1)
        scores = self.scores((own[:, :, None] + other[:, None] + self.distances(distances).to(own.dtype)).relu())
        matches = [left @ right.transpose(1, 2) for left, right in zip(products[::2], products[1::2], strict=True)]
        result: Tensor = scores + torch.stack(matches, dim=-1) / _PAIR_WIDTH**0.5
        return result


class Linker(nn.Module):
    """Links the terms once, lets each learn what it is linked with, and then decides everything."""

    def __init__(self, hints: int, tags: list[str], codes: int, dropout: float = 0.0) -> None:
        super().__init__()
        self.is_head: Tensor  # a tag's hint has the tag's own number
        self.register_buffer("is_head", torch.tensor([tag in HEADS for tag in tags]).long())
        self.tokens = _Tokens(hints, 128, 2, dropout)
        self.terms = nn.Linear(512 + 3 * WORD_WIDTH, _WIDTH)
        self.layers = nn.ModuleList([_Attention(dropout / 2) for _ in range(3)])
        self.first_links, self.pairs = _Pairs(1), _Pairs(2)
        self.linked_norm, self.linked = nn.LayerNorm(_WIDTH), nn.Linear(2 * _WIDTH, _WIDTH)
        self.sizes = nn.Linear(2, 1, bias=False)
        self.sizes.weight.data = torch.tensor([[2.0, -2.0]])
        self.norm = nn.LayerNorm(_WIDTH)
        self.counts = [len(tags), len(STATUSES), codes]
        self.answers = nn.Linear(_WIDTH + WORD_WIDTH, sum(self.counts))

    def forward(
        self, words: Tensor, token_terms: Tensor, token_sentences: Tensor, sentence_hints: Tensor, term_hints: Tensor,
        term_edges: Tensor, term_sentences: Tensor, term_clauses: Tensor, millimetres: Tensor,
    ) -> tuple[Tensor, ...]:  # fmt: skip
        """Scores of tags, statuses and codes for each term; and of links, sameness and first links for each pair."""
        tokens, hinted = self.tokens(words, token_terms, token_sentences, sentence_hints, term_hints)
        states = self.terms(torch.cat([_at_edges(tokens, term_edges), _at_edges(words, term_edges), hinted], dim=-1))
        distances = _distances(self.is_head[term_hints[..., 0]], term_clauses, term_sentences)
        real = (term_hints[..., 0] > 0).float()
        hidden = (real[:, None] - 1) * 1e4
        states = self.layers[0](states, distances, hidden)
        first = self.first_links(states, distances)[..., 0].float()
        links, normed = first.sigmoid() * real[:, None] * real[..., None], self.linked_norm(states)
        heard = [each @ normed / (1 + each.sum(dim=2, keepdim=True)).sqrt() for each in (links, links.transpose(1, 2))]
        states = states + self.linked(torch.cat(heard, dim=-1))
        for layer in self.layers[1:]:
            states = layer(states, distances, hidden)
        linked, same = self.pairs(states, distances).float().unbind(dim=-1)
        same = same + self.sizes(_size_agreement(links.detach(), millimetres))[..., 0]
        answers = self.answers(torch.cat([self.norm(states), hinted], dim=-1)).float()
        return (*answers.split(self.counts, dim=-1), linked + first, same, first)


def _size_agreement(links: Tensor, millimetres: Tensor) -> Tensor:
    """For each pair of heads: whether they share a size, and whether both have sizes but share none."""
    own, other = millimetres[..., None], millimetres[:, None]
    both = (own * other > 0).float()
    equal = both * ((own - other).abs() <= _SAME_SIZE * (own + other) / 2).float()
    shared, sized = ((links.transpose(1, 2) @ each @ links).clamp(max=1) for each in (equal, both))
    return torch.stack([shared, sized - shared], dim=-1)
