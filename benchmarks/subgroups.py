# /// script
# requires-python = ">=3.12,<3.13"
# dependencies = ["pysubgroup==0.9.0"]
# ///
"""The pysubgroup half of `benchmarks.findings`, in its own environment because it pins NumPy 1.

Takes a CSV file with a `target` column and one `held_out_N` mask column per split, and prints JSON.
"""

import json
import sys
import time

import pandas as pd
import pysubgroup as ps


class F1Quality(ps.SimplePositivesQF):
    """The metric that the rules are evaluated by, which pysubgroup does not provide."""

    def evaluate(self, subgroup, target, data, statistics=None):
        counts = self.ensure_statistics(subgroup, target, data, statistics)
        return (
            2 * counts.positives_count / (counts.size_sg + self.dataset_statistics.positives_count)
        )


CONFIGURATIONS = {
    "its defaults, WRAcc": (ps.WRAccQF, {}),
    "searching for F1, with one-sided cuts": (F1Quality, {"nbins": 10, "intervals_only": False}),
}


def main() -> None:
    frame = pd.read_csv(sys.argv[1], keep_default_na=False, na_values=[""])
    test_masks = [frame.pop(name) for name in list(frame) if name.startswith("held_out_")]
    results = {name: [] for name in CONFIGURATIONS}
    for test_mask in test_masks:
        train_frame, test_frame = frame[~test_mask], frame[test_mask]
        for name, (quality, options) in CONFIGURATIONS.items():
            start_time = time.perf_counter()
            search_space = ps.create_selectors(train_frame, ignore=["target"], **options)
            task = ps.SubgroupDiscoveryTask(
                train_frame,
                ps.BinaryTarget("target", True),
                search_space,
                quality(),
                result_set_size=1,
                depth=4,
            )
            best = ps.BeamSearch().execute(task).results[0][1]
            seconds = time.perf_counter() - start_time
            covered, selected = best.covers(test_frame), test_frame["target"].to_numpy()
            f1 = 2 * (covered & selected).sum() / (covered.sum() + selected.sum())
            results[name].append({"seconds": seconds, "f1": float(f1), "rule": str(best)})
    print(json.dumps(results))


if __name__ == "__main__":
    main()
