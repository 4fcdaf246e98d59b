"""The paper's other networks, on the same inputs and with the same head as Trans-Attention."""

import torch
from torch import Tensor, nn

from models.fusion.features import CONTEXT, TOKEN
from models.fusion.training.network import DEPTH, TransAttention


class RecurrentEncoder(nn.Module):
    """A source's reports, oldest first, through one recurrent layer."""

    def __init__(self, layer: type[nn.RNN] | type[nn.LSTM]) -> None:
        super().__init__()
        self.layer, self.norm = layer(TOKEN + CONTEXT, DEPTH, batch_first=True), nn.LayerNorm(DEPTH)

    def forward(self, tokens: Tensor, context: Tensor) -> Tensor:
        """The state after the newest report."""
        if not len(tokens):
            return tokens.new_zeros(0, DEPTH)
        inputs = torch.cat([tokens.flip(1), context[:, None].expand(-1, tokens.shape[1], -1)], 2)
        return self.norm(self.layer(inputs)[0][:, -1])


def lstm_attention() -> TransAttention:
    """An LSTM per source, and attention across sources."""
    return TransAttention(lambda: RecurrentEncoder(nn.LSTM))


def plain_rnn() -> TransAttention:
    """An RNN per source, and no attention: the scores stay zero."""
    network = TransAttention(lambda: RecurrentEncoder(nn.RNN))
    network.score.requires_grad_(False)
    return network
