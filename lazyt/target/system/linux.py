"""Linux: affinity masks, control groups, sysfs and huge pages."""

import math
import mmap
import os
from contextlib import suppress
from functools import cached_property
from pathlib import Path

from lazyt.target.system import cgroups
from lazyt.target.system.posix import Posix


class Linux(Posix):
    has_huge_pages = True

    def available_cores(self) -> int:
        return min([len(os.sched_getaffinity(0)), *self._core_limits])

    @cached_property  # reading the files takes as long as planning a small graph
    def _core_limits(self) -> list[int]:
        return [math.ceil(quota) for quota in cgroups.cpu_quotas()]

    def cache_bytes(self, level: int) -> int | None:
        with suppress(OSError, ValueError):  # virtual machines may leave files out
            for entry in Path("/sys/devices/system/cpu/cpu0/cache").glob("index*"):
                is_for_data = (entry / "type").read_bytes().strip() != b"Instruction"
                if is_for_data and int((entry / "level").read_bytes()) == level:
                    return int((entry / "size").read_bytes().strip().removesuffix(b"K")) << 10
        return None

    def prefer_huge_pages(self, pages: mmap.mmap, start: int, nbytes: int) -> None:
        with suppress(OSError):  # the kernel may be built without them
            pages.madvise(mmap.MADV_HUGEPAGE, start, nbytes)
