"""Training with torch. Importing this package imports torch, which takes a second or two."""

import os

# By default an idle OpenMP thread spins for milliseconds. If another program has its core,
# every step then waits on it. OpenMP reads this once, as torch is imported.
_leave_alone = "GOMP_SPINCOUNT" in os.environ or "OMP_WAIT_POLICY" in os.environ
if not _leave_alone:
    os.environ["GOMP_SPINCOUNT"] = "3000"
try:
    import torch  # noqa: F401
finally:
    if not _leave_alone:
        del os.environ["GOMP_SPINCOUNT"]
