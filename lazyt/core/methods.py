"""The base class that receives the methods defined in `lazyt.ops`."""


class TensorMethods:
    """Empty here. Its stub lists the methods, for editors and type checkers."""

    __slots__ = ()
