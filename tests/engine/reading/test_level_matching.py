import io

import pandas as pd

from gainscope.engine import Table, fit_tree
from gainscope.engine.formula.inputs import Category


def test_models_match_zero_padded_levels_to_parsed_integers():
    codes = ["00501", "02134", "10001"]
    frame = pd.DataFrame({"zip": codes * 30, "y": list("abb") * 30})
    parsed = pd.read_csv(io.StringIO(frame.to_csv(index=False)))
    assert list(fit_tree(Table(frame), target="y").predict(parsed)) == list(frame.y)
    node = Category("zip", tuple(codes), (1.0, 2.0, 3.0, 4.0, 5.0))
    assert node.compute_output(pd.Series([2134, 501, 7, None])).tolist() == [2, 1, 4, 5]
