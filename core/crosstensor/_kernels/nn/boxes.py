"""The overlap of boxes, and non-maximum suppression. A box is its low corner, then its high one.

Suppression is greedy: from the best box down, it keeps each that overlaps no box kept before it.
To go box by box would be slow, so it goes block by block. The boxes kept from earlier blocks strike
out their neighbours in one step. The block's own boxes are settled by rounds, each of which keeps
those that no box kept in the last round suppresses. A round settles at least one more box, and a
few rounds usually settle all.
"""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple, TypeAlias

from crosstensor._base.typing import Dimension, Tensor
from crosstensor._kernels import terms as t
from crosstensor._kernels.declarations import kernel
from crosstensor._kernels.nn.base import FLOAT, Derivations, floating
from crosstensor._kernels.terms import Term

WhileLoop: TypeAlias = Callable[[Callable[[Any], Any], Callable[[Any], Any], Any], Any]
"""`xt.while_loop`. Kernels lie below the transforms, so it is handed to the one that needs it."""

_BLOCK = 256


class _Block(NamedTuple):
    """Some consecutive boxes of each row."""

    boxes: Tensor
    classes: Tensor | None


class Boxes(Derivations):
    @floating(0, 1)
    def box_iou(self, boxes: Tensor, others: Tensor) -> Tensor:
        """Return the intersection over the union. The shapes broadcast, and end in 4."""
        first = self._corners(boxes)
        second = self._corners(others)
        low = [t.maximum(first[i], second[i]) for i in (0, 1)]
        high = [t.minimum(first[i], second[i]) for i in (2, 3)]
        shared = _area([*low, *high])
        union = _area(first) + _area(second) - shared
        return (shared / t.where(shared > 0, union, 1)).tensor

    @kernel(FLOAT, keeps_dtype=False)
    def non_max_suppression(
        self,
        boxes: Tensor,
        competes: Tensor,
        classes: Tensor | None,
        threshold: float,
        most: int | None,
        while_loop: WhileLoop,
    ) -> Tensor:
        """Mark the boxes that stay. Its namesake in `_functions/nn` tells the arguments."""
        functions = self.functions
        rows, count, _ = functions.dims(boxes)
        boxes = functions.detach(boxes)

        def block(start: Dimension, stop: Dimension) -> _Block:
            its_classes = None if classes is None else functions.slice(classes, 1, start, stop)
            return _Block(functions.slice(boxes, 1, start, stop), its_classes)

        kept = None
        for start, stop in _spans(count, most):
            current = block(start, stop)
            waiting = self.term(functions.slice(competes, 1, start, stop))
            if kept is not None:
                if most is not None and self._has_enough(kept, most):
                    rest = functions.filled([rows, count - start], False, kept)
                    kept = functions.concat([kept, rest], 1)
                    break
                overlaps = self._overlaps(block(0, start), current, threshold)
                waiting = self._unsuppressed(waiting, overlaps, kept)
            settled = self._settled(
                waiting, self._overlaps(current, current, threshold), while_loop
            )
            kept = settled if kept is None else functions.concat([kept, settled], 1)
        return kept if most is None else self._first(kept, most)

    def _corners(self, boxes: Tensor) -> list[Term]:
        return self.components(boxes, self.rank(boxes) - 1, 4)

    def _overlaps(self, better: _Block, worse: _Block, threshold: float) -> Term:
        """Mark at [row, i, j] whether box i of one block is too near box j of another."""
        expand_dims = self.functions.expand_dims
        box_iou = self.functions.fused(self.box_iou)
        iou = self.term(box_iou(expand_dims(better.boxes, 2), expand_dims(worse.boxes, 1)))
        overlaps = iou > t.number(threshold, iou)
        if better.classes is None:
            return overlaps
        own = self.term(expand_dims(better.classes, 2))
        return overlaps & (own == self.term(expand_dims(worse.classes, 1)))

    def _unsuppressed(self, waiting: Term, overlaps: Term, kept: Tensor) -> Term:
        """Mark the waiting boxes that overlap no kept one."""
        hits = overlaps & self.term(self.functions.expand_dims(kept, 2))
        return waiting & t.invert(self.term(self.functions.any(hits.tensor, (1,), False)))

    def _settled(self, waiting: Term, overlaps: Term, while_loop: WhileLoop) -> Tensor:
        """Find which boxes of a block stay, given how they overlap each other."""
        functions = self.functions
        order = functions.positions(functions.dims(waiting.tensor)[1], waiting.tensor)
        overlaps = overlaps & (self.along(order.tensor, 0, 2) < order)

        def has_changed(state: tuple[Tensor, Tensor]) -> Tensor:
            return functions.any(functions.not_equal(*state), None, False)

        def next_round(state: tuple[Tensor, Tensor]) -> tuple[Tensor, Tensor]:
            kept, _ = state
            return self._unsuppressed(waiting, overlaps, kept).tensor, kept

        state = next_round((waiting.tensor, waiting.tensor))
        if not functions.is_readable(state[0]):
            return while_loop(has_changed, next_round, state)[0]
        while self.adapter.to_numpy(has_changed(state)):
            state = next_round(state)
        return state[0]

    def _has_enough(self, kept: Tensor, most: int) -> bool:
        """Tell whether each row is known to have `most` boxes already."""
        values = self.functions.readable_values(kept)
        return values is not None and bool((values.sum(1) >= most).all())

    def _first(self, kept: Tensor, most: int) -> Tensor:
        """Leave only the first `most` marks of each row."""
        functions = self.functions
        ranks = functions.cumulative_sum(functions.cast(kept, functions.index_dtype()), 1)
        return (self.term(kept) & (self.term(ranks) <= most)).tensor


def _spans(count: Dimension, most: int | None) -> list[tuple[Dimension, Dimension]]:
    """Cut a row into blocks. Where few boxes are wanted, a short first block may have them all."""
    if type(count) is not int:
        return [(0, count)]
    first = _BLOCK if most is None else min(_BLOCK, 4 * max(most, 1))
    edges = [0, *range(first, count, _BLOCK), count]
    return [(edges[i], edges[i + 1]) for i in range(len(edges) - 1)]


def _area(corners: Sequence[Term]) -> Term:
    width = t.maximum(corners[2] - corners[0], 0)
    height = t.maximum(corners[3] - corners[1], 0)
    return width * height
