"""Where tensors live, which is always the CPU."""

from typing import Any

_TYPES = ("cpu", "cuda", "mps", "xpu", "xla", "meta")


class Device:
    """A device as torch names it. Only "cpu" can hold a tensor."""

    __slots__ = ("index", "type")

    def __init__(self, type: "str | Device", index: int | None = None) -> None:
        name, _, number = str(type).partition(":")
        if name not in _TYPES or (number and not number.isdecimal()):
            raise RuntimeError(f"device(): expected one of {', '.join(_TYPES)}, not {type!r}")
        self.type = name
        self.index = int(number) if number else index

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Device) and str(self) == str(other)

    def __hash__(self) -> int:
        return hash(str(self))

    def __enter__(self) -> "Device":
        """Allow "meta" too: a tensor has no memory until it is read, so building is as cheap."""
        if self.type != "meta":
            check_placement("device", self)
        return self

    def __exit__(self, *exception: object) -> None:
        pass

    def __str__(self) -> str:
        return self.type if self.index is None else f"{self.type}:{self.index}"

    def __repr__(self) -> str:
        index = "" if self.index is None else f", index={self.index}"
        return f"device(type={self.type!r}{index})"


CPU = Device("cpu")


def check_placement(op: str, device: Any = None) -> None:
    """Refuse any device but the CPU."""
    if device is None or device is CPU:
        return
    if isinstance(device, int) or Device(device).type != "cpu":
        raise RuntimeError(f"{op}(): lazyt runs on the CPU only, not on device '{device}'")
