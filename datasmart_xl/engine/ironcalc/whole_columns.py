"""Telling the formulas to which the empty end of a whole column may matter, such as SUM(--(A:A=""))."""

from functools import lru_cache

from datasmart_xl.cells.addresses import MAX_COLUMNS, MAX_ROWS
from datasmart_xl.engine.ironcalc.adapting import is_reference
from datasmart_xl.engine.ironcalc.signatures import COUNT_EMPTY_CELLS, NUMBER_CELLS
from datasmart_xl.engine.syntax.tree import Call, Node, Operation, Ref, StandIn, walk


@lru_cache(maxsize=1024)
def may_count_blanks(adapted: Node) -> bool:
    """Whether it works on each cell of a whole column or row, or pairs them with their numbers."""
    is_numbered = is_read = False
    for node in walk(adapted):
        if not isinstance(node, Call | Operation | StandIn) or not any(map(_is_endless, node.arguments)):
            continue
        name = "" if isinstance(node, Operation) else node.name
        is_numbered |= name in NUMBER_CELLS
        if name not in COUNT_EMPTY_CELLS and not is_reference(node):
            if node.many:
                return True
            is_read = True
    return is_numbered and is_read


def _is_endless(node: Node) -> bool:
    if not (node.many and is_reference(node)):
        return False
    ends = [part.reference.bounds()[2:] for part in walk(node) if isinstance(part, Ref) and part.many]
    return any(bottom == MAX_ROWS or right == MAX_COLUMNS for bottom, right in ends)
