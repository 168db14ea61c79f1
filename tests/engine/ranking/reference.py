"""A brute-force implementation of docs/scoring.md, in which every candidate is a set of rows."""

import itertools
import math
from collections import Counter
from dataclasses import dataclass

import pandas as pd


@dataclass
class ExpectedSplit:
    score: float = 0
    gain: float = 0
    gain_ratio: float = 0
    above_chance: bool = False
    left: frozenset | None = None
    kind: str | None = None


def compute_entropy(labels):
    counts = Counter(labels).values()
    return -sum(c / sum(counts) * math.log2(c / sum(counts)) for c in counts)


class Reference:
    """`classes` maps each row in scope to its class, and `strata` to its stratum."""

    def __init__(self, classes, column_count, strata=None, textbook=False, measure="gain_ratio"):
        self.classes, self.column_count, self.textbook = classes, column_count, textbook
        self.measure = measure
        self.strata = strata or dict.fromkeys(classes, 0)
        self.row_count = len(classes)
        self.entropy = self.compute_conditional_entropy(self.strata)
        pairs = {(self.strata[row], c) for row, c in classes.items()}
        self.degrees_of_freedom = max(1, len(pairs) - len({stratum for stratum, _ in pairs}))

    def compute_conditional_entropy(self, groups):
        members = {}
        for row, c in self.classes.items():
            members.setdefault(groups[row], []).append(c)
        return (
            sum(len(group) * compute_entropy(group) for group in members.values()) / self.row_count
        )

    def compute_gain(self, branches):
        groups = {row: (self.strata[row], branches[row]) for row in self.classes}
        return max(self.entropy - self.compute_conditional_entropy(groups), 0)

    def assign_sides(self, left):
        return {row: row in left for row in self.classes}

    def is_above_chance(self, gain, cost, branch_count=2):
        base = cost + math.log2(self.column_count / 0.05)
        extra = (self.degrees_of_freedom * (branch_count - 1) - 1) / math.log(2)
        return self.row_count * gain > base + math.sqrt(extra * base) + extra / 2

    def select_best(self, candidates):
        """Return the first `(kind, left, cost)` of highest net gain, with its gain appended."""
        scored = [
            (*c, self.compute_gain(self.assign_sides(c[1])))
            for c in candidates
            if 0 < len(c[1]) < self.row_count
        ]
        max_net_gain = max((gain - cost / self.row_count for *_, cost, gain in scored), default=0)
        return next(
            (c for c in scored if c[3] - c[2] / self.row_count > max_net_gain - 1e-12), None
        )

    def make_result(self, kind, left, cost, gain, *, penalty=0, branches=None):
        branches = branches or self.assign_sides(left)
        split_info = compute_entropy(branches.values())
        min_denominator = 0 if self.textbook else 0.75 * min(self.entropy, 1)
        denominator = 1 if self.measure == "information_gain" else max(split_info, min_denominator)
        above_chance = self.is_above_chance(gain, cost, len(set(branches.values())))
        score = max(gain - penalty / self.row_count, 0) / denominator
        return ExpectedSplit(score, gain, gain / split_info, above_chance, frozenset(left), kind)

    def score_column(self, series):
        values = [None if pd.isna(value) else value for value in series.tolist()]
        if series.dtype.kind in "fiuM":
            return self.score_ordered(values)
        present = [value for value in values if value is not None]
        if len(set(present)) <= max(20, len(present) / 2):
            return self.score_category(values)
        result = self.score_category(values, is_label=True)
        return result if result.above_chance and not self.textbook else ExpectedSplit()

    def score_ordered(self, values):
        missing = {row for row in self.classes if values[row] is None}
        all_values = sorted(value for value in values if value is not None)
        distinct = sorted(set(all_values))

        def get_rows_up_to(value):
            return {row for row in self.classes if row not in missing and values[row] <= value}

        in_scope = sorted({values[row] for row in self.classes if row not in missing})
        count = min((len(distinct) - 1) * (2 if missing else 1), 2 * self.row_count)
        candidates = [("missing", missing, 0)]
        for value in in_scope[:-1]:
            for missing_left in [set(), missing] if missing else [set()]:
                candidates.append(
                    ("threshold", get_rows_up_to(value) | missing_left, math.log2(count))
                )
        best = self.select_best(candidates)
        if best is None:
            return ExpectedSplit()

        grid = distinct
        if len(distinct) > 64:
            grid = [all_values[math.ceil(j * len(all_values) / 64) - 1] for j in range(1, 64)]

        def list_ends(values):
            """Return the rows before each boundary that has present rows on both sides."""
            ends = dict.fromkeys(frozenset(get_rows_up_to(value)) for value in values)
            return [end for end in ends if 0 < len(end) < self.row_count - len(missing)]

        if self.textbook:
            bands, cost = [], 0
        elif len(distinct) <= 64:
            bands = list(itertools.combinations(list_ends(grid), 2))
            cost = math.log2(max(len(bands), 1))
        else:
            bands = self.list_exact_bands(list_ends(grid), list_ends(distinct), best[3])
            cost = math.log2(max(math.comb(min(len(distinct), self.row_count) - 1, 2), 1))
        band = self.select_best([("band", high - low, cost) for low, high in bands])
        min_gain = min(1.5 * best[3], self.entropy)
        if band and self.is_above_chance(band[3], cost) and band[3] >= min_gain - 1e-12:
            best = self.select_best([best[:3], band[:3]])
        return self.make_result(*best)

    def list_exact_bands(self, grid, ends, other_gain):
        """Return `(low, high)` for the refined seeds, and for a band that is one of two classes."""
        bands, pairs = [], list(itertools.combinations(grid, 2))
        for seeds, factor in ((pairs, 1.2), (list(itertools.pairwise(grid)), 0.5)):
            if seeds:
                seed, gain = self.select_band(seeds)
                is_strong = gain >= factor * other_gain - 1e-12
                if is_strong and self.is_above_chance(gain, math.log2(len(pairs))):
                    bands.append(self.climb_band(seed, gain, grid, ends))
        if len(classes := set(self.classes.values())) == 2:
            for c, low in itertools.product(classes, ends):
                rows = {row for row in self.classes if self.classes[row] == c}
                if not low & rows and low | rows in ends:
                    bands.append((low, low | rows))
        return sorted(bands, key=lambda band: tuple(map(len, band)))

    def select_band(self, bands):
        gains = [self.compute_gain(self.assign_sides(high - low)) for low, high in bands]
        return next(x for x in zip(bands, gains, strict=True) if x[1] > max(gains) - 1e-12)

    def climb_band(self, band, gain, grid, ends):
        def list_window(end):
            start = max((len(x) for x in grid if x < end), default=0)
            stop = min((len(x) for x in grid if x > end), default=math.inf)
            return [x for x in ends if start <= len(x) <= stop]

        lows, highs = map(list_window, band)
        while True:
            previous = band
            for moves_high in (True, False):
                trials = (
                    [(band[0], x) for x in highs] if moves_high else [(x, band[1]) for x in lows]
                )
                trial, trial_gain = self.select_band([x for x in trials if x[0] < x[1]])
                if trial_gain > gain + 1e-12:
                    band, gain = trial, trial_gain
            if band == previous:
                return band

    def score_category(self, values, is_label=False):
        levels = {}
        for row in self.classes:
            levels.setdefault((values[row] is None, str(values[row])), set()).add(row)
        k = len(levels)
        if k < 2:
            return ExpectedSplit()
        present = sorted(set(self.classes.values()))
        targets = present[-1:] if len(present) == 2 else present
        if is_label or (not self.textbook and sum(not key[0] for key in levels) > 20):
            return self.score_many_valued(levels, targets, is_label)
        candidates = []
        for target in targets:
            order = sorted(
                levels,
                key=lambda key: (
                    -self.compute_excess_rate(levels[key], target),
                    -len(levels[key]),
                    key,
                ),
            )
            for m in range(1, k):
                left = set().union(*(levels[key] for key in order[:m]))
                cost = math.log2(math.comb(k, m) * (k - 1) * len(targets))
                candidates.append(("levels", left, cost))
        best = self.select_best(candidates)
        if self.textbook:
            branches = {row: key for key, rows in levels.items() for row in rows}
            return self.make_result(
                "branches", best[1], 0, self.compute_gain(branches), branches=branches
            )
        return self.make_result(*best, penalty=best[2] if k > 20 else 0)

    def covers_a_class(self, rows):
        class_sizes = Counter(self.classes.values())
        fractions = [n / class_sizes[c] for c, n in Counter(map(self.classes.get, rows)).items()]
        return any(x >= 0.1 and x > len(rows) / self.row_count for x in fractions)

    def score_many_valued(self, levels, targets, is_label):
        nameable = {key: rows for key, rows in levels.items() if key[0] or len(rows) >= 5}
        k = len(nameable)
        candidates = [("missing", rows, 0) for key, rows in levels.items() if key[0]]
        gains = {key: self.compute_gain(self.assign_sides(rows)) for key, rows in nameable.items()}
        for target, sign in itertools.product(targets, (1, -1)):
            rates = {x: sign * self.compute_excess_rate(nameable[x], target) for x in nameable}
            for strengths in (gains, rates):
                ranked = sorted(
                    (-round(strengths[key], 10), -len(rows), key)
                    for key, rows in nameable.items()
                    if rates[key] > 0
                )
                for m in range(1, min(len(ranked), 10) + 1):
                    left = set().union(*(nameable[key] for *_, key in ranked[:m]))
                    cost = math.log2(math.comb(k, m) * min(k, 10) * len(targets))
                    if not is_label or self.covers_a_class(left):
                        candidates.append(("levels", left, cost))
        if not (best := self.select_best(candidates)):
            return ExpectedSplit()
        level_count = k + (k < len(levels))
        return self.make_result(*best, penalty=best[2] if level_count > 20 else 0)

    def compute_excess_rate(self, rows, target):
        def compute_rate(subset):
            return sum(self.classes[row] == target for row in subset) / len(subset)

        strata = Counter(self.strata[row] for row in rows)
        expected = sum(
            count * compute_rate([row for row in self.classes if self.strata[row] == stratum])
            for stratum, count in strata.items()
        )
        return round(compute_rate(rows) - expected / len(rows), 10)
