"""A setting of the whole process, which only the command may change: a library is a guest."""

import ctypes
import platform


def keep_freed_memory() -> None:
    """glibc hands a step's buffers back to the system, and faulting them in again is slow."""
    if platform.libc_ver()[0] == "glibc":
        trim_threshold, top_pad, mmap_threshold = -1, -2, -3
        libc = ctypes.CDLL(None)
        libc.mallopt(mmap_threshold, 32 * 2**20)
        libc.mallopt(trim_threshold, 512 * 2**20)
        libc.mallopt(top_pad, 64 * 2**20)  # or a worker thread's spare heaps would be unmapped
