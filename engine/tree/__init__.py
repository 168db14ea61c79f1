"""Decision trees grown from the ranking's splits. `engine.render.tree` draws them."""

from gainscope.engine.tree.api import fit_target_tree, fit_tree
from gainscope.engine.tree.evaluation import Evaluation
from gainscope.engine.tree.grower import GrowthOptions
from gainscope.engine.tree.model import Tree
from gainscope.engine.tree.paths import Path, Step
from gainscope.engine.tree.structure import Node, TreeStructure

__all__ = [
    "Evaluation",
    "GrowthOptions",
    "Node",
    "Path",
    "Step",
    "Tree",
    "TreeStructure",
    "fit_target_tree",
    "fit_tree",
]
