"""Choose the device, its precision, and how many threads it gets."""

import os
import warnings
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager, nullcontext
from dataclasses import dataclass
from typing import Any

import numpy as np
import torch
from torch import Tensor

from charrnn.config import Settings
from charrnn.errors import CharRNNError, InputError
from charrnn.text.batches import Array
from charrnn.text.vocabulary import Ids
from charrnn.training.hardware import torchrun

_DTYPES = {"fp32": torch.float32, "bf16": torch.bfloat16, "fp16": torch.float16}


@dataclass(frozen=True)
class Backend:
    device: torch.device
    precision: str
    cores: int = 1  # that this process has to itself; a GPU counts as one
    threads: int = 1  # that it may use. Unlike the cores, they have no say in the result
    note: str = ""  # why it is not the device that the user might expect

    @property
    def is_cpu(self) -> bool:
        return self.device.type == "cpu"

    @property
    def is_cuda(self) -> bool:
        return self.device.type == "cuda"

    @property
    def dtype(self) -> torch.dtype:
        return _DTYPES[self.precision]

    def autocast(self) -> AbstractContextManager[object]:
        if self.precision == "fp32":
            return nullcontext()
        return torch.autocast(self.device.type, self.dtype)

    def ids(self, ids: Array) -> Tensor:
        """Ids on the device. From pinned memory, the copy does not make the host wait."""
        if isinstance(ids, Tensor):
            return ids.long()
        tensor = torch.from_numpy(np.array(ids, np.int64))
        if self.is_cuda:
            return tensor.pin_memory().to(self.device, non_blocking=True)
        return tensor.to(self.device)

    def has_room_for(self, corpus: Ids) -> bool:
        return self.is_cuda and (corpus.size * 8 < torch.cuda.mem_get_info(self.device)[0] / 8)

    def wait(self) -> None:
        if not self.is_cpu:
            torch.accelerator.synchronize(self.device)

    def mark(self) -> Callable[[], None]:
        """A function that waits for the work that has been queued until now."""
        return torch.cuda.current_stream().record_event().synchronize if self.is_cuda else self.wait

    @contextmanager
    def in_use(self) -> Iterator[None]:
        with ExitStack() as stack:
            if self.is_cuda:
                stack.enter_context(torch.cuda.device(self.device))
                stack.enter_context(_adding_in_order())
            stack.enter_context(explaining_memory_errors())
            yield


@contextmanager
def _adding_in_order() -> Iterator[None]:
    """Otherwise CUDA sums an embedding's gradient as its threads come, and no run repeats."""
    deterministic: Any = torch.utils.deterministic
    mode, fills = torch.get_deterministic_debug_mode(), deterministic.fill_uninitialized_memory
    torch.set_deterministic_debug_mode(mode or "warn")
    deterministic.fill_uninitialized_memory = False  # which comes with that mode, and takes time
    try:
        yield
    finally:
        torch.set_deterministic_debug_mode(mode)
        deterministic.fill_uninitialized_memory = fills


@contextmanager
def explaining_memory_errors(
    advice: str = "Lower --batch-size or --seq-len first, then --hidden-size.",
) -> Iterator[None]:
    try:
        yield
    except (RuntimeError, MemoryError) as error:
        signs = "out of memory", "can't allocate memory", "not enough memory", "ALLOC_FAILED"
        if isinstance(error, RuntimeError) and not any(sign in str(error) for sign in signs):
            raise
        raise CharRNNError(f"Out of memory. {advice}") from None


def choose_backend(settings: Settings) -> Backend:
    device, note = _automatic() if settings.device == "auto" else (_named(settings.device), "")
    available = _precisions(device)
    precision = available[0] if settings.precision == "auto" else settings.precision
    if precision not in available:
        raise InputError(
            f"{precision} has no fast path on this {device.type} device. "
            f"Give --precision {' or '.join(available)}."
        )
    if device.type != "cpu":
        return Backend(device, precision)
    return Backend(device, precision, _cores(), settings.threads or torch.get_num_threads(), note)


def _automatic() -> tuple[torch.device, str]:
    """Never MPS: it is often slower than the CPU at this, and some Macs only claim to have it."""
    if not torch.cuda.is_available():
        return torch.device("cpu"), ""
    device = _existing("cuda")
    if problem := _why_cuda_fails(device):
        return torch.device("cpu"), f"Using the CPU. {problem}"
    return device, ""


def _named(name: str) -> torch.device:
    device = _existing(name)
    if device.type == "cuda" and (problem := _why_cuda_fails(device)):
        raise InputError(f"{problem}\nOr give --device cpu.")
    return device


def _why_cuda_fails(device: torch.device) -> str:
    """Torch counts a card even if its build has no kernels for it, so try some."""
    try:
        with warnings.catch_warnings(action="ignore"), torch.random.fork_rng(devices=[]):
            output, _ = torch.nn.LSTM(8, 8).to(device)(torch.ones(1, 1, 8, device=device))
            output.sum().item()
    except Exception as error:  # the driver, torch and cuDNN each have errors of their own
        if "out of memory" in str(error):
            return f"Other programs have taken the memory of {device}."
        cause = str(error).strip().partition("\n")[0].rstrip(".")
        return (
            f"The installed torch ({torch.__version__}) cannot run on {device}: {cause}. "
            "See pytorch.org/get-started for a build that can."
        )
    return ""


def _cores() -> int:
    allowed = os.process_cpu_count() or 1  # a container may have only some
    cores = min(torch.cpu.get_capabilities().get("num_physical_cores") or allowed, allowed)
    return max(1, cores // torchrun.local_processes())


def _existing(name: str) -> torch.device:
    if name.startswith("cuda:") and torchrun.local_processes() > 1:
        raise InputError(f"Several processes cannot share {name}. Give --device cuda.")
    if name == "cuda":
        name += f":{torchrun.local_rank()}"
    device = torch.device(name)
    if device.type == "cuda" and not torch.backends.cuda.is_built():
        raise InputError(
            f"The installed torch ({torch.__version__}) has no CUDA. "
            "Install a CUDA build (see pytorch.org/get-started), or give --device cpu."
        )
    if device.type == "cuda" and device.index >= (found := torch.cuda.device_count()):
        raise InputError(
            f"There is no {device}: torch finds {found} GPUs. "
            "Check the driver, or give --device cpu."
        )
    if device.type == "mps" and not torch.backends.mps.is_available():
        raise InputError("There is no mps device: it needs an Apple GPU. Give --device cpu.")
    return device


def _precisions(device: torch.device) -> list[str]:
    """What the hardware runs natively, the fastest first."""
    if device.type == "cuda":
        return ["fp16", "fp32"]  # asked for bf16, autocast would still run cuDNN's layers in fp16
    # The first test is of the processor; the second, of what oneDNN is allowed to use.
    native = device.type == "cpu" and torch.cpu.get_capabilities().get("avx512_bf16")
    return ["bf16", "fp32"] if native and torch.ops.mkldnn._is_mkldnn_bf16_supported() else ["fp32"]
