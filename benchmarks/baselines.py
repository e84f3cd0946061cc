"""Stock PyTorch, as a competent user would write it. As a script, it samples or scores."""

import sys
from pathlib import Path

import torch
from torch import nn
from torch.nn.functional import cross_entropy


class Stock(nn.Module):
    """torch-rnn's default network."""

    def __init__(self, vocab_size: int, units: int = 128, cell: str = "lstm") -> None:
        super().__init__()
        self.embedding = nn.Embedding(vocab_size, 64)
        self.layers = getattr(nn, cell.upper())(64, units, 2)
        self.head = nn.Linear(units, vocab_size)

    def forward(self, ids: torch.Tensor, state: object = None) -> tuple[torch.Tensor, object]:
        outputs, state = self.layers(self.embedding(ids), state)
        return self.head(outputs), state


def training_steps(network: Stock, ids: torch.Tensor, lanes: int = 50, width: int = 50):
    """The classic recipe: Adam at 2e-3, clipped at 5, with the state carried. Yields each step."""
    optimizer = torch.optim.Adam(network.parameters(), lr=2e-3)
    text = ids[: len(ids) // lanes * lanes].view(lanes, -1).T.contiguous()
    while True:
        state = None
        for start in range(0, len(text) - width, width):
            logits, state = network(text[start : start + width], state)
            loss = cross_entropy(
                logits.flatten(0, 1), text[start + 1 : start + width + 1].flatten()
            )
            optimizer.zero_grad()
            loss.backward()
            nn.utils.clip_grad_norm_(network.parameters(), 5)
            optimizer.step()
            state = tuple(s.detach() for s in state) if isinstance(state, tuple) else state.detach()
            yield


@torch.inference_mode()
def sample(network: Stock, length: int) -> list[int]:
    id, state, ids = torch.zeros(1, 1, dtype=torch.long), None, []
    for _ in range(length):
        logits, state = network(id, state)
        id = torch.multinomial(torch.softmax(logits[0] / 0.8, dim=-1), 1)
        ids.append(id.item())
    return ids


@torch.inference_mode()
def score(network: Stock, ids: torch.Tensor, lanes: int = 128, width: int = 32) -> float:
    text = ids[: len(ids) // lanes * lanes].view(lanes, -1).T.contiguous()
    total, state = 0.0, None
    for start in range(0, len(text) - 1, width):
        targets = text[start + 1 : start + width + 1]
        logits, state = network(text[start : start + len(targets)], state)
        total += cross_entropy(logits.flatten(0, 1), targets.flatten(), reduction="sum").item()
    return total / text[1:].numel()


if __name__ == "__main__":
    action, file, argument, threads = sys.argv[1:]
    torch.set_num_threads(int(threads))
    saved = torch.load(file)
    network = Stock(len(saved["chars"]), saved["units"])
    network.load_state_dict(saved["weights"])
    if action == "sample":
        print("".join(saved["chars"][id] for id in sample(network, int(argument))))
    else:
        index = {char: id for id, char in enumerate(saved["chars"])}
        print(score(network, torch.tensor([index[c] for c in Path(argument).read_text("utf-8")])))
