"""The parts of a step, each against what it should come to."""

import copy
import math
from types import SimpleNamespace

import numpy as np
import pytest
import torch
from torch.nn.functional import nll_loss

from charrnn.model.torch_network import Network
from charrnn.text.batches import TextBatches
from charrnn.training.dropout import Dropout
from charrnn.training.hardware.backend import Backend
from charrnn.training.hardware.distributed import World
from charrnn.training.hardware.machine import Hardware
from charrnn.training.hardware.threads import Workers
from charrnn.training.optim.adam import Adam
from charrnn.training.optim.ema import EMA
from charrnn.training.optim.soap import Soap
from tests.helpers import LIST, PROSE, corpus_of, random_weights
from tests.training.helpers import take_steps, trainer_of

CPU = Backend(torch.device("cpu"), "fp32")
HARDWARE = Hardware(CPU, Workers(), World())


@pytest.mark.parametrize("shards", [1, 3, 50])
@pytest.mark.parametrize("data", [{}, {"data": LIST, "lines": True}], ids=["text", "items"])
def test_the_shards_add_up_to_the_gradient_of_the_whole_batch(data, shards, monkeypatch):
    monkeypatch.setattr("charrnn.training.pointing._COLD_SHARE", 1)  # as `predict` starts
    trainer = trainer_of(CPU, **data, batch_size=8, shards=shards, clip=1e9, dropout=0, pointer=99)
    batch, network = next(trainer.batches.starting_at(0)), copy.deepcopy(trainer.network)
    log_probs, state = network.predict(CPU.ids(batch.inputs))
    loss = nll_loss(log_probs.mT, CPU.ids(batch.targets), reduction="sum")
    (loss / trainer.batches.chars_per_step).backward()
    trainer.step(batch, 0, 0.01)
    expected = torch.cat([parameter.grad.flatten() for parameter in network.parameters()])
    torch.testing.assert_close(trainer.optimizer.gradient, expected)
    torch.testing.assert_close(trainer.sharder.state, state.state)
    assert trainer.means.take().loss == pytest.approx(loss.item() / batch.chars)


def test_clipping_bounds_the_norm():
    trainer = trainer_of(CPU, clip=0.01)
    take_steps(trainer, 1)
    assert trainer.optimizer.gradient.norm() == pytest.approx(0.01, rel=1e-3)
    assert trainer.means.take().grad_norm > 0.05  # it is reported before clipping


def test_a_step_with_a_non_finite_gradient_is_skipped():
    trainer = trainer_of()
    take_steps(trainer, 5)
    before = trainer.network.arrays()
    hook = trainer.network.head.bias.register_hook(lambda gradient: gradient * math.inf)
    take_steps(trainer, 1, first=5)
    hook.remove()
    assert all(np.array_equal(a, before[n]) for n, a in trainer.network.arrays().items())
    take_steps(trainer, 2, first=6)
    steps, skipped, loss, *_ = trainer.means.take()
    assert (steps, skipped) == (8, 1) and math.isfinite(loss)


def test_fp16_scales_the_loss_and_backs_off_on_overflow():
    trainer = trainer_of(Backend(torch.device("cpu"), "fp16"), cell="gru")
    trainer.load_state_dict(trainer.state_dict() | {"loss_scale": np.float32(2**30)})
    take_steps(trainer, 30)
    _, skipped, loss, norm, _ = trainer.means.take()
    assert 0 < skipped < 10 and loss < 3.2 and 0.1 < norm < 10


def stock_adamw(parameters):
    groups = [
        {"params": [p for p in parameters if p.ndim == 2], "weight_decay": 0.1},
        {"params": [p for p in parameters if p.ndim == 1], "weight_decay": 0},
    ]
    return torch.optim.AdamW(groups, lr=0.01, betas=(0.8, 0.99), eps=1e-8)


@pytest.mark.parametrize("shards", [1, 2])
@pytest.mark.parametrize("rotated", [False, True])
def test_the_optimiser_is_torchs_adamw_in_its_basis(rotated, shards):
    torch.manual_seed(0)
    network = Network(random_weights(units=160))
    recipe = SimpleNamespace(weight_decay=0.1, shards=shards)
    ours = (Soap if rotated else Adam)(network, recipe, HARDWARE)
    bases = {
        name.removeprefix("basis/"): tensor.copy_(torch.linalg.qr(torch.randn_like(tensor))[0])
        for name, tensor in ours.state_dict().items()
        if name.startswith("basis/")
    }
    assert bool(bases) == rotated

    def in_basis(tensors):
        names = dict(network.named_parameters())
        return [t @ bases[n] if n in bases else t for n, t in zip(names, tensors, strict=True)]

    theirs = [p.detach().clone() for p in in_basis(network.parameters())]
    stock = stock_adamw(theirs)
    for step in range(21, 27):  # in which the basis does not turn
        gradients = [torch.randn_like(parameter) for parameter in theirs]
        ours.gradient.copy_(torch.cat([gradient.flatten() for gradient in gradients]))
        ours.step(step, 0.01, skip=torch.tensor(False))
        for parameter, gradient in zip(theirs, in_basis(gradients), strict=True):
            parameter.grad = gradient
        stock.step()
    torch.testing.assert_close(in_basis(network.parameters()), theirs, atol=2e-4, rtol=0)


def test_a_run_moves_between_soap_and_adam():
    trainer = trainer_of(CPU)
    take_steps(trainer, 25)
    saved = {name: torch.tensor(array) for name, array in trainer.state_dict().items()}
    recipe = SimpleNamespace(weight_decay=0.1, shards=1)
    rotating, plain = (kind(trainer.network, recipe, HARDWARE) for kind in (Soap, Adam))
    plain.load_state_dict(saved)
    expected = saved["mean/head.weight"] @ saved["basis/head.weight"].T
    torch.testing.assert_close(plain.state_dict()["mean/head.weight"], expected)
    rotating.load_state_dict(plain.state_dict())
    torch.testing.assert_close(rotating.state_dict()["mean/head.weight"], expected)


def test_the_average_starts_as_the_weights_and_spans_more_steps_the_more_epochs_there_were():
    def share_of_the_latest(step, steps_per_epoch):
        trained, average = Network(random_weights(scale=1)), Network(random_weights(scale=0))
        ema = EMA(trained, average, steps_per_epoch)
        weight = average.layers[0].weight_hh_l0
        weight.data = weight.data.clone()  # as cuDNN moves them
        ema.update(step)
        return (weight / trained.layers[0].weight_hh_l0).mean().item()

    shares = [share_of_the_latest(*each) for each in [(0, 999), (999, 999), (999, 250), (999, 1)]]
    assert 1 == shares[0] > shares[1] > shares[2] > shares[3] > 1 / 999


def test_dropout_hides_its_share_keeps_the_mean_and_follows_from_the_step():
    size = random_weights(units=100).architecture
    dropout = Dropout(0.2, size, seed=1, device=CPU.device)
    masks = dropout.masks(step=7, lanes=50)
    assert masks.unique().tolist() == [0, 1.25] and masks.mean() == pytest.approx(1, abs=0.02)
    assert not torch.equal(masks, dropout.masks(8, 50)) and torch.equal(masks, dropout.masks(7, 50))
    assert not torch.equal(masks, Dropout(0.2, size, 2, CPU.device).masks(7, 50))


def test_a_mask_hides_a_unit_through_the_whole_window():
    network, ids = Network(random_weights()), torch.randint(7, (2, 9))
    x, empty = network.embedding(ids), network.empty_state(2).state
    plain, plain_state = network.run(x, empty)
    masks = torch.ones(2, 2, 5)
    masks[1, 0, 3] = 0
    torch.testing.assert_close(network.run(x, empty, masks)[0], plain * masks[1, :, None])
    masks[0, 1] = 0  # the second layer now sees nothing of the first, in that row
    _, state = network.run(x, empty, masks)
    assert torch.equal(state[0], plain_state[0]) and torch.equal(
        state[:, :, 0], plain_state[:, :, 0]
    )
    assert not torch.allclose(state[1, :, 1], plain_state[1, :, 1])


def test_a_corpus_kept_as_a_tensor_gives_the_same_batches():
    ids = corpus_of(PROSE).train.ids
    on_host = next(TextBatches(ids, 4, 8, 0).starting_at(5))
    on_device = next(TextBatches(ids, 4, 8, 0, put=CPU.ids).starting_at(5))
    assert on_device.targets.tolist() == on_host.targets.tolist() and on_device.chars == 32
