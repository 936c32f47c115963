"""Recording elementwise ops cheaply. This decides how small graphs compare with eager torch.

A rule whose formula ignores its operands' values records the same Ops whenever it meets the same
layouts and scalar types, so they are worked out once, as a Recipe. The commonest recipe is a single
Map; for that, `fast_unary` and `fast_binary` build the node and the tensor in line.
"""

from collections.abc import Callable, Sequence
from functools import partial
from itertools import cycle
from typing import Any

from lazyt.core import limits, observer, tags
from lazyt.core.layout import Layout, ordered_layout
from lazyt.core.tags import tag
from lazyt.core.tensor import Tensor, wrap
from lazyt.ir import graph
from lazyt.ir.dtypes import DType
from lazyt.ir.graph import MEMO_SIZE, Axes, Node, Op, Shape
from lazyt.ir.graph.recipe import Recipe
from lazyt.ops.machinery.any_size import AnySize
from lazyt.ops.machinery.folding import Folder, folder_for
from lazyt.ops.machinery.pointwise import Rule, apply_formula, is_operand, signature_of
from lazyt.ops.machinery.promotion import Operand, get_default_dtype, operand
from lazyt.ops.machinery.recipes import stand_in

EXACT_INTEGERS = 1 << 53  # larger ones take the path that checks their range

# The one Map, its result's layout, the Const for a scalar, and the way to do it on two numbers.
Shortcut = tuple[Op, Layout, Op, Folder | None]
# The operands' dtypes on entry, the result's memory order, and that way again.
Notes = tuple[list[DType], Axes | None, Folder | None]
Known = tuple[Recipe, Notes]

_new = object.__new__


class Recipes:
    """`record` for one rule, whose formula must use no check of its own."""

    def __init__(self, rule: Rule) -> None:
        self.rule = rule
        self.known: dict[Any, Known] = {}
        self.of_one_shape: dict[Any, Known] = {}  # by dtypes and ranks alone
        self.any_size = AnySize[Notes]()
        self.shortcuts: dict[Any, Shortcut | None] = {}
        self.single_maps: dict[Any, tuple[graph.Map, Op]] = {}  # by dtypes and ranks alone

    def __call__(self, *operands: Operand) -> Tensor:
        recipe, (entering, order, folder) = self.find(operands)
        if (
            folder
            and not observer.active
            and limits.depth_limit > 0
            and (node := folder(*operands))
        ):
            return wrap(node)
        return wrap(recipe.follow(list(map(operand, operands, entering))), order)

    def find(self, operands: tuple[Operand, ...]) -> Known:
        # Not `type(x)`, which is the same for a Varying int and a Varying float.
        kinds = [x._layout.base if isinstance(x, Tensor) else x.__class__ for x in operands]
        key = (get_default_dtype(), *kinds)
        return self.known.get(key) or self.add(operands, key)

    def add(self, operands: tuple[Operand, ...], key: tuple[Any, ...]) -> Known:
        return _remember(self.known, key, self._for_new(operands, key))

    def _for_new(self, operands: tuple[Operand, ...], key: tuple[Any, ...]) -> Known:
        """If nothing but 0-d operands is broadcast, each step has the one shape, or none."""
        shape: Shape = ()
        kinds = list(key)
        for place, x in enumerate(key):
            if type(x) is Layout:
                if not x.is_descending or (shape and x.shape and x.shape != shape):
                    return self.any_size.find(key, partial(self._work_out, operands))
                shape, kinds[place] = x.shape or shape, (x.dtype, len(x.shape))
        if known := self.of_one_shape.get(alike := tuple(kinds)):
            return known[0].with_numbers(cycle(shape)), known[1]
        known = self._work_out(operands, key)
        numbers = tuple([n for op, _ in known[0].steps for n in op.numbers])
        assert numbers == shape * (len(numbers) // (len(shape) or 1)), "it is not elementwise"
        return _remember(self.of_one_shape, alike, known)

    def _work_out(self, operands: tuple[Operand, ...], key: Sequence[Any]) -> Known:
        pairs = zip(operands, key[1:], strict=True)
        stand_ins = [stand_in(kind) if isinstance(x, Tensor) else x for x, kind in pairs]
        signature = signature_of(self.rule, *stand_ins)
        shapes = [x._layout.shape if isinstance(x, Tensor) else () for x in stand_ins]
        leaves = [Node(op) for op in map(graph.Buffer, shapes, signature.entering)]
        rule, kinds = self.rule, tuple(map(type, operands))
        is_pair = not signature.shape and kinds in ((Tensor, Tensor), (Tensor, float))
        folder = folder_for(rule.formula, signature.dtype, rule.swapped) if is_pair else None
        recipe = Recipe(leaves, apply_formula(rule, signature, leaves))
        return recipe, (signature.entering, signature.order, folder)

    def learn(self, key: Any, *operands: Any) -> Shortcut | None:
        """How calls like this one can be built in line, if they can."""
        if key in self.shortcuts:
            return self.shortcuts[key]
        first, last = operands[0]._layout, operands[-1]
        second = last._layout if type(last) is Tensor else first
        kinds = first.dtype, len(first.shape), type(last), second.dtype, len(second.shape)
        found = (
            self.single_maps.get(kinds) if first.is_descending and second.is_descending else None
        )
        shape = found and _broadcast(first.shape, second.shape)
        if found and shape is not None:
            op, const = found[0].resized(shape), found[1]
        elif found := self._single_map(operands):
            op, const = self.single_maps[kinds] = found
        else:
            return _remember(self.shortcuts, key, None)
        folder = None if op.shape else folder_for(op.name, const.dtype, self.rule.swapped)
        shortcut = op, ordered_layout(op.shape, op.dtype, None), const, folder
        return _remember(self.shortcuts, key, shortcut)

    def _single_map(self, operands: tuple[Operand, ...]) -> tuple[graph.Map, Op] | None:
        if not isinstance(self.rule.formula, str):
            return None
        recipe, (entering, order, _) = self.find(operands)
        dtype = entering[-1]
        scalar_types = {"f": (int, float), "i": (int,), "u": (int,)}.get(dtype.kind, ())
        is_single = len(recipe.steps) == 1 and order is None
        if is_single and type(operands[-1]) in (Tensor, *scalar_types):
            op = recipe.steps[0][0]
            return (op, graph.Const((), dtype)) if isinstance(op, graph.Map) else None
        return None


def _broadcast(a: Shape, b: Shape) -> Shape | None:
    if len(a) < len(b):
        a, b = b, a
    if a == b or not b:
        return a
    shape = list(a)
    for axis, n in enumerate(b, len(a) - len(b)):
        if shape[axis] == 1:
            shape[axis] = n
        elif n != 1 and n != shape[axis]:
            return None
    return tuple(shape)


def _remember(memo: dict[Any, Any], key: Any, value: Any) -> Any:
    if len(memo) >= MEMO_SIZE:
        memo.clear()
    memo[key] = value
    return value


def fast_unary(rule: Rule) -> Callable[[Tensor], Tensor]:
    """`Recipes` for a rule of one operand."""
    recipes = Recipes(rule)
    memo = recipes.shortcuts

    def by_recipe(input: Tensor) -> Tensor:
        key = get_default_dtype(), input._layout.moved_from or input._layout
        recipe, notes = recipes.known.get(key) or recipes.add((input,), key)
        return wrap(recipe.follow([input._node or input._read()]), notes[1])

    def unary(input: Tensor) -> Tensor:
        key = input._layout.moved_from or input._layout
        shortcut = memo.get(key)
        if shortcut is None:
            shortcut = recipes.learn(key, input)
            if shortcut is None:
                return by_recipe(input)
        source = input._node or input._read()
        result = _new(Tensor)
        result._layout = shortcut[1]
        result._node = node = Node(shortcut[0], (source,), source.depth + 1)
        if node.depth > limits.depth_limit:
            limits.settle(node)
        return result

    return unary if isinstance(rule.formula, str) else by_recipe


def fast_binary(rule: Rule, operator: bool = False) -> Callable[[Any, Any], Tensor]:
    """`Recipes` for a rule of two operands. An operator leaves foreign types to their own class.

    It also tags its result, as `@op` does for a function.
    """
    recipes = Recipes(rule)
    memo, name, swapped = recipes.shortcuts, rule.name, rule.swapped

    def binary(input: Any, other: Any) -> Tensor:
        kind = type(other)
        try:
            key = (
                input._layout.moved_from or input._layout,
                (other._layout.moved_from or other._layout) if kind is Tensor else kind,
            )
        except AttributeError:
            return recipes(input, other)
        shortcut = memo.get(key)
        if shortcut is None or (kind is int and not -EXACT_INTEGERS <= other <= EXACT_INTEGERS):
            if operator and not is_operand(other):
                return NotImplemented
            shortcut = recipes.learn(key, input, other)
            if shortcut is None or (kind is int and abs(other) > EXACT_INTEGERS):
                result = recipes(input, other)
                return tag(result, name, tags.frame(1)) if operator else result
        op, layout, const, folder = shortcut
        node = folder and not observer.active and limits.depth_limit > 0 and folder(input, other)
        if not node:
            left = input._node or input._read()
            depth = left.depth
            if kind is Tensor:
                right = other._node or other._read()
                if right.depth > depth:
                    depth = right.depth
            else:
                right = Node(const, (), 0, float(other) if const.dtype.is_floating_point else other)
            node = Node(op, (right, left) if swapped else (left, right), depth + 1)
        result = _new(Tensor)
        result._layout = layout
        result._node = node
        if operator:
            caller = tags.frame(1)
            node.origin = (name, caller.f_code, caller.f_lasti, layout)
        if node.depth > limits.depth_limit:
            limits.settle(node)
        return result

    return binary
