"""The device, the precision and the threads."""

import ctypes
import platform
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from dataclasses import dataclass

import numpy as np
import torch

from charrnn import torchrun
from charrnn.config import Settings
from charrnn.errors import CharRNNError, InputError
from charrnn.text.batches import Array
from charrnn.text.vocabulary import Ids

_DTYPES = {"fp32": torch.float32, "bf16": torch.bfloat16, "fp16": torch.float16}
_MOST_THREADS = 8  # a step is many small products, too small to share out further


@dataclass(frozen=True)
class Machine:
    device: torch.device
    precision: str
    threads: int

    def __str__(self) -> str:
        threads = f", {self.threads} thread{'s' * (self.threads > 1)}"
        return f"{self.device}, {self.precision}{threads if self.device.type == 'cpu' else ''}"

    @property
    def dtype(self) -> torch.dtype:
        return _DTYPES[self.precision]

    def autocast(self) -> AbstractContextManager[object]:
        if self.precision == "fp32":
            return nullcontext()
        return torch.autocast(self.device.type, self.dtype)

    def ids(self, ids: Array) -> torch.Tensor:
        """Ids on the device. From pinned memory, the copy does not make the host wait."""
        if isinstance(ids, torch.Tensor):
            return ids.long()
        tensor = torch.from_numpy(np.array(ids, np.int64))
        if self.device.type == "cuda":
            return tensor.pin_memory().to(self.device, non_blocking=True)
        return tensor.to(self.device)

    def has_room_for(self, corpus: Ids) -> bool:
        return self.device.type == "cuda" and (
            corpus.size * 8 < torch.cuda.mem_get_info(self.device)[0] / 8
        )

    def wait(self) -> None:
        if self.device.type != "cpu":
            torch.accelerator.synchronize(self.device)

    @contextmanager
    def in_use(self) -> Iterator[None]:
        """Set torch up for training, and put the caller's settings back afterwards."""
        flushing = (torch.tensor(1e-39) * 1).item() == 0
        torch.set_flush_denormal(True)  # arithmetic on denormals is many times slower
        current = torch.cuda.device(self.device) if self.device.type == "cuda" else nullcontext()
        try:
            with (
                current,
                thread_count(self.threads),
                torch.enable_grad(),
                explaining_memory_errors(),
            ):
                yield
        finally:
            torch.set_flush_denormal(flushing)


@contextmanager
def thread_count(threads: int) -> Iterator[None]:
    before = torch.get_num_threads()
    torch.set_num_threads(threads)
    try:
        yield
    finally:
        torch.set_num_threads(before)


def keep_freed_memory() -> None:
    """glibc hands a step's buffers back to the system, and faulting them in again is slow."""
    if platform.libc_ver()[0] == "glibc":
        trim_threshold, mmap_threshold = -1, -3
        ctypes.CDLL(None).mallopt(mmap_threshold, 32 * 2**20)
        ctypes.CDLL(None).mallopt(trim_threshold, 512 * 2**20)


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


def choose_machine(settings: Settings) -> Machine:
    device = _choose_device(settings.device)
    available = _precisions(device)
    precision = available[0] if settings.precision == "auto" else settings.precision
    if precision not in available:
        raise InputError(
            f"{precision} has no fast path on this {device.type} device. "
            f"Give --precision {' or '.join(available)}."
        )
    threads = settings.threads or min(torch.get_num_threads(), _MOST_THREADS)
    return Machine(device, precision, threads)


def _choose_device(name: str) -> torch.device:
    if name == "auto":
        has_mps = torch.backends.mps.is_available() and torchrun.processes() == 1
        name = "cuda" if torch.cuda.is_available() else "mps" if has_mps else "cpu"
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
