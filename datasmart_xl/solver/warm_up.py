"""Compiles Solve's kernels, so that a first model need not wait for that."""

import math

import numpy as np

from datasmart_xl.analytics.progress import Progress
from datasmart_xl.cells.addresses import Area
from datasmart_xl.compiler.builder import Builder
from datasmart_xl.compiler.graph import ExpressionGraph, Op
from datasmart_xl.compiler.ordering import finished
from datasmart_xl.compiler.terms import ONE, ZERO, Terms, Texts
from datasmart_xl.solver.model import Model
from datasmart_xl.solver.problem import Problem, Rows
from datasmart_xl.solver.search.convexity import Convexity
from datasmart_xl.solver.search.landscape import Landscape
from datasmart_xl.solver.search.local import descend
from datasmart_xl.solver.search.strategy import Search
from datasmart_xl.solver.structures.tour_search import short_tour


@np.errstate(all="ignore")
def warm_up() -> None:
    build = Builder(Texts())
    square = build.power(Terms.of_nodes(build.emit(Op.INPUT, np.ones((1, 1, 1), bool))), 2.0)
    build.match(ONE, ONE.listed(), ZERO)
    none, bounds = np.zeros(0, np.int64), (np.zeros(1), np.ones(1))
    nodes, level, _, outputs = finished(build.finish()[0], square.node.ravel(), none, 0)
    graph, cell = (
        ExpressionGraph(nodes, 1, level, np.ones((len(level), 3), np.int64), ("", "")),
        Area.at("", 1, 1),
    )
    rows = Rows(none, none, none, none, none, np.zeros(0, bool))
    model = Model("", (cell,), cell, "min")
    problem = Problem(
        model, graph, int(outputs[0]), rows, *bounds, *bounds, np.zeros(1, bool), (), np.ones(1)
    )
    search = Search(Landscape(problem, math.inf, Progress()), 0)
    Convexity(search.space).holds()
    descend(search.space, search.annealer.run(problem.start, 100).x)
    short_tour(np.ones((10, 10)), 0, lambda length: False)
