"""Trans-Attention: a Transformer encoder per kind of source, attention across sources, a head."""

from collections.abc import Callable

import torch
from torch import Tensor, nn

from models.fusion.channels import HISTORY
from models.fusion.features import CONTEXT, CONTEXT_AT, DIRECT_AT, SENSORS, TOKEN

DEPTH, HEADS, FEED_FORWARD, DROPOUT = 24, 6, 48, 0.1
# The head's terms: metres east, north, along and across the course, and seconds of lag.
_TERM_SCALES = (5.0, 5.0, 5.0, 5.0, 0.5)
_MASKED = -1e4


class SourceEncoder(nn.Module):
    """One Transformer encoder layer over a source's reports, whose ages are their positions.

    Only the newest report's output is used, so only its query is computed.
    """

    head_of: Tensor

    def __init__(self) -> None:
        super().__init__()
        self.embed, self.situate = nn.Linear(TOKEN, DEPTH), nn.Linear(CONTEXT, DEPTH, bias=False)
        self.query, self.key = nn.Linear(DEPTH, DEPTH), nn.Linear(DEPTH, DEPTH, bias=False)
        self.value, self.out = nn.Linear(DEPTH, DEPTH, bias=False), nn.Linear(DEPTH, DEPTH)
        self.feed_forward = nn.Sequential(
            nn.Linear(DEPTH, FEED_FORWARD), nn.ReLU(), nn.Linear(FEED_FORWARD, DEPTH)
        )
        self.norms = nn.ModuleList([nn.LayerNorm(DEPTH), nn.LayerNorm(DEPTH)])
        self.dropout = nn.Dropout(DROPOUT)
        head_of = torch.eye(HEADS).repeat_interleave(DEPTH // HEADS, dim=0)
        self.register_buffer("head_of", head_of, persistent=False)

    def forward(self, tokens: Tensor, context: Tensor) -> Tensor:
        """(sources, HISTORY, TOKEN) and (sources, CONTEXT) to (sources, DEPTH)."""
        embedded = torch.relu(self.embed(tokens) + self.situate(context)[:, None])
        newest = embedded[:, 0]
        # Summing by head with a matrix is far quicker than many tiny batched products.
        products = self.key(embedded) * self.query(newest)[:, None]
        scores = products @ (self.head_of * (DEPTH // HEADS) ** -0.5)
        attention = (scores + (1.0 - tokens[..., :1]) * _MASKED).softmax(dim=1)
        attended = ((attention @ self.head_of.T) * self.value(embedded)).sum(dim=1)
        state = self.norms[0](newest + self.dropout(self.out(attended)))
        encoded: Tensor = self.norms[1](state + self.dropout(self.feed_forward(state)))
        return encoded


class TransAttention(nn.Module):
    """Regresses a correction to the filter's position. Untrained, it changes nothing."""

    def __init__(self, encoder: Callable[[], nn.Module] = SourceEncoder) -> None:
        super().__init__()
        self.encoders = nn.ModuleList([encoder() for _ in range(SENSORS)])
        self.key, self.query = nn.Linear(DEPTH, DEPTH), nn.Linear(DEPTH, DEPTH, bias=False)
        self.score = nn.Linear(DEPTH, 1, bias=False)
        self.hidden, self.head = nn.Linear(DEPTH, DEPTH), nn.Linear(DEPTH, len(_TERM_SCALES))
        # What each kind of source is always wrong by.
        self.errors = nn.Parameter(torch.zeros(SENSORS, len(_TERM_SCALES)))
        for parameter in (self.score.weight, self.head.weight, self.head.bias):
            nn.init.zeros_(parameter)

    def encode(self, features: Tensor, kinds: Tensor) -> Tensor:
        """Each source through its kind's encoder; zero where there is none."""
        rows, kinds = features.flatten(0, 1), kinds.flatten()
        parts, places = [], []
        for kind, encoder in enumerate(self.encoders):
            places.append((kinds == kind).nonzero()[:, 0])
            chosen = rows.index_select(0, places[-1])
            tokens = chosen[:, :CONTEXT_AT].reshape(-1, HISTORY, TOKEN)
            parts.append(encoder(tokens, chosen[:, CONTEXT_AT:DIRECT_AT]))
        encoded = rows.new_zeros(rows.shape[0], DEPTH)
        encoded = encoded.index_put((torch.cat(places),), torch.cat(parts))
        return encoded.reshape(-1, features.shape[1], DEPTH)

    def attend(self, encoded: Tensor, shares: Tensor) -> Tensor:
        """Additive attention across sources, with their mean as the query."""
        query = self.query(shares[:, None] @ encoded)
        scores = self.score(torch.tanh(self.key(encoded) + query))[..., 0]
        weights: Tensor = shares * scores.clamp(-15.0, 15.0).exp()
        return weights / weights.sum(dim=1, keepdim=True).clamp(min=1e-20)

    def forward(self, features: Tensor, sources: Tensor) -> tuple[Tensor, Tensor]:
        """Corrections (objects, 2) and weights (objects, CHANNELS); see `write_features`."""
        kinds = sources % SENSORS
        encoded = self.encode(features, torch.where(sources < 0, sources, kinds))
        weights = self.attend(encoded, features[..., DIRECT_AT])
        mixed = (weights[:, None] @ encoded)[:, 0]
        errors = (weights[:, None] @ self.errors[kinds])[:, 0]
        terms = (self.head(torch.relu(self.hidden(mixed))) + errors) * torch.tensor(_TERM_SCALES)
        offset = (weights[:, None] @ features[..., DIRECT_AT + 1 : DIRECT_AT + 3])[:, 0]
        course = features[:, 0, DIRECT_AT + 3 : DIRECT_AT + 5]
        left = course @ torch.tensor([[0.0, 1.0], [-1.0, 0.0]])
        velocity = features[:, 0, DIRECT_AT + 5 : DIRECT_AT + 7]
        moved = terms[:, 2:3] * course + terms[:, 3:4] * left + terms[:, 4:5] * velocity
        return offset + (terms[:, :2] + moved) * weights.sum(dim=1, keepdim=True), weights
