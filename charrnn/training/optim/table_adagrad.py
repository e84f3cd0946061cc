"""How the n-gram table learns: by Adagrad, in only the rows that a step read, anew in each epoch.

A table that has seen the text before holds the answers. The LSTM would learn to trust it, and then
fail on new text. So each epoch fills the table afresh, and only the LSTM carries its learning over.
The model that is saved has an average of the epochs' tables, and so is good at any moment.
"""

from functools import partial

import torch
from torch import Tensor

from charrnn.model.torch_network import NgramTable
from charrnn.model.weights import Table
from charrnn.text.corpus import Corpus
from charrnn.training.hardware.machine import Hardware
from charrnn.training.optim.repeated_ngrams import RepeatedNgrams

_FIRST_SQUARES = 2e-3  # Adagrad's sum starts here, so that a tiny gradient makes a tiny move
# The newest table's share of the average falls as the LSTM settles, and old tables still fit it.
_EPOCHS_TO_HALF, _LEAST_SHARE = 4, 0.35
_SHARED_RATE = 0.4  # where labels have rows of their own, which are to learn their words first
_ROWS_IN_A_TASK = 4096

Bytes = tuple[Tensor, Tensor]  # a `Table` on the device


class TableAdagrad:
    def __init__(
        self,
        tables: tuple[NgramTable, NgramTable],
        start: Table,
        corpus: Corpus,
        steps_per_epoch: int,
        tasks: int,
        hardware: Hardware,
    ) -> None:
        """`tables` are the trained network's and the averaged one's. Both hold `start`."""
        self._table = tables[0]
        self._live, self._average = (table.weight for table in tables)
        self._workers, self._tasks, self._steps_per_epoch = hardware.workers, tasks, steps_per_epoch
        place = hardware.backend.device
        self._by_label = len(self._table.label_terms) > 0
        self._repeated = RepeatedNgrams(corpus, self._table.orders, hardware, self._by_label)
        self._squares = self._live.new_full((len(self._live),), _FIRST_SQUARES)
        self._start = self._earlier = self._averaged = _on(place, start)
        self._steps_before = self._steps_in_epoch = 0
        self._is_averaged = True

    def begin_epoch(self) -> None:
        if self._steps_in_epoch:
            self.average()
            self._earlier = self._averaged
            self._steps_before, self._steps_in_epoch = self._steps_before + self._steps_in_epoch, 0
            self._live.copy_(self._start[0]).mul_(self._start[1][:, None])
            self._squares.fill_(_FIRST_SQUARES)

    def update(self, hashes: Tensor, gradient: Tensor, rate: float) -> None:
        """For each place: its n-grams' hashes, and the gradient of the summed loss by its input."""
        work = partial(self._update, hashes.flatten(0, 1), gradient.flatten(0, 1), rate)
        self._workers.map(work, range(self._tasks))
        self._steps_in_epoch, self._is_averaged = self._steps_in_epoch + 1, False

    def _update(self, hashes: Tensor, gradient: Tensor, rate: float, task: int) -> None:
        orders, rows, hashes = hashes.shape[1], self._table.rows(hashes).flatten(), hashes.flatten()
        if gradient.is_cpu:  # each task has rows of its own
            low, high = (len(self._live) * end // self._tasks for end in (task, task + 1))
            (mine,) = torch.where((rows >= low) & (rows < high))
            mine = mine.masked_select(self._repeated.include(hashes.take(mine)))
            rows, moves = rows.take(mine), gradient.index_select(0, mine // orders)
        else:  # where picking some out would stall the host
            moves = gradient.repeat_interleave(orders, 0) * self._repeated.include(hashes)[:, None]
        self._squares.index_add_(0, rows, moves.norm(dim=1).square() / moves.shape[1])
        moves *= -rate * self._squares.index_select(0, rows).rsqrt()[:, None]
        if self._by_label:
            moves *= torch.where(rows < self._table.shared_rows, _SHARED_RATE, 1)[:, None]
        self._live.index_add_(0, rows, moves)

    def average(self) -> Table:
        """Bring the averaged network's table up to date, rounded just as a file will hold it."""
        if not self._is_averaged:
            self._averaged = torch.empty_like(self._start[0]), torch.empty_like(self._start[1])
            size = _ROWS_IN_A_TASK if self._live.is_cpu else len(self._live)
            blocks = [slice(first, first + size) for first in range(0, len(self._live), size)]
            self._workers.map(partial(self._average_rows, self._share_of_earlier()), blocks)
            self._is_averaged = True
        return Table(*(part.cpu().numpy() for part in self._averaged))

    def average_for(self, ids: Tensor, labels: Tensor | None) -> None:
        """The same, unrounded, for only the rows that these ids read, which is far quicker."""
        if not self._is_averaged:
            no_history = ids.new_zeros(len(ids), self._table.orders[-1] - 1)
            rows = self._table.rows(self._table.hashes(ids, no_history, labels)[0]).flatten()
            self._average[rows] = self._mixed(self._share_of_earlier(), rows)

    def _share_of_earlier(self) -> float:
        """A whole second epoch weighs 0.8, a fifth 0.5. One that is partly read weighs less."""
        epochs_before = self._steps_before / self._steps_per_epoch
        if_whole = max(_EPOCHS_TO_HALF / (_EPOCHS_TO_HALF + epochs_before), _LEAST_SHARE)
        newest = if_whole * self._steps_in_epoch / self._steps_per_epoch
        earlier = (1 - newest) * min(epochs_before, 1)
        return earlier / (earlier + newest)

    def _mixed(self, share_of_earlier: float, rows: slice | Tensor) -> Tensor:
        if not share_of_earlier:
            return self._live[rows]
        earlier = self._earlier[0][rows] * self._earlier[1][rows, None]
        return self._live[rows].lerp(earlier, share_of_earlier)

    def _average_rows(self, share_of_earlier: float, rows: slice) -> None:
        values = self._mixed(share_of_earlier, rows)
        scales = values.abs().amax(dim=1).clamp(min=1e-20) / 127
        as_bytes = (values / scales[:, None]).round()
        self._averaged[0][rows], self._averaged[1][rows] = as_bytes, scales
        torch.mul(as_bytes, scales[:, None], out=self._average[rows])

    def state_dict(self, exact: bool) -> dict[str, Tensor]:
        """What resuming needs. Unless it must be `exact`, the average can stand in for the bulk."""
        steps = torch.tensor([self._steps_before, self._steps_in_epoch])
        tensors = {"table/steps": steps, "table/squares": self._squares}
        if exact and self._steps_in_epoch:
            tensors["table/live"] = self._live
        if exact and self._steps_before:
            tensors["table/earlier"], tensors["table/earlier_scales"] = self._earlier
        if self._start[1].any():
            tensors["table/start"], tensors["table/start_scales"] = self._start
        return tensors

    def load_state_dict(self, saved: dict[str, Tensor]) -> None:
        """Until now, all the tables have held the saved average."""
        self._steps_before, self._steps_in_epoch = saved["table/steps"].tolist()
        self._squares.copy_(saved["table/squares"])
        if "table/live" in saved:
            self._live.copy_(saved["table/live"])
        if "table/earlier" in saved:
            self._earlier = saved["table/earlier"], saved["table/earlier_scales"]
        if "table/start" in saved:
            self._start = saved["table/start"], saved["table/start_scales"]
        else:
            self._start = torch.zeros_like(self._start[0]), torch.zeros_like(self._start[1])


def _on(place: torch.device, table: Table) -> Bytes:
    return torch.tensor(table.bytes, device=place), torch.tensor(table.scales, device=place)
