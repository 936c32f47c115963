"""The lock under which everything is planned, compiled and run."""

import os
import threading

LOCK = threading.RLock()

# A child forked in the middle of another thread's compile or launch would inherit its half-done
# work, and LLVM's own locks with nobody to release them.
if hasattr(os, "register_at_fork"):
    os.register_at_fork(
        before=LOCK.acquire, after_in_parent=LOCK.release, after_in_child=LOCK.release
    )
