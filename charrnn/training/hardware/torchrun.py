"""This process's place among those that torchrun started. Without torchrun, it is the only one."""

import os


def rank() -> int:
    return int(os.environ.get("RANK", 0))


def local_rank() -> int:
    return int(os.environ.get("LOCAL_RANK", 0))


def processes() -> int:
    return int(os.environ.get("WORLD_SIZE", 1)) if "RANK" in os.environ else 1


def local_processes() -> int:
    return int(os.environ.get("LOCAL_WORLD_SIZE", 1))
