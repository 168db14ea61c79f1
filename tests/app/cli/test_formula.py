import csv
import io
import json
import signal
from xml.etree import ElementTree

import numpy as np
import pytest

from gainscope.engine import InputError, fit_formula, read_table
from gainscope.engine.formula.trainer import Trainer
from tests.commands import run_command

EXAMPLE_OPTIONS = ["--shape", "tanh(mean perimeter, worst concave points)"]


def run_formula(command_line, *arguments):
    return run_command("formula", *command_line.split(), *arguments)


def test_documented_example_prints_formula_and_baselines():
    result = run_formula("breast_cancer --target diagnosis", *EXAMPLE_OPTIONS)
    assert 'tanh("mean perimeter", "worst concave points")' in result.stdout
    assert "Linear model" in result.stdout
    assert "Depth-3 tree" in result.stdout
    assert "P(diagnosis = malignant) = logistic(" in result.stdout
    assert "427 rows; AUC is on 142 other rows" in result.stderr


def test_svg_labels_columns_contours_and_class():
    svg = run_formula("breast_cancer --target diagnosis --format svg", *EXAMPLE_OPTIONS).stdout
    texts = set(ElementTree.fromstring(svg).itertext())
    assert {"mean perimeter", "worst concave points", "0.1", "0.5", "0.9", "malignant"} <= texts


@pytest.mark.slow
def test_every_format_matches_the_python_api():
    table = read_table("cars")
    expected = fit_formula(table, target="mpg", rounds=2, seed=3)

    def get_output(format_options):
        return run_formula(
            f"cars --target mpg --rounds 2 --seed 3 --format {format_options}"
        ).stdout

    result = json.loads(get_output("json"))
    scores = [record["score"] for record in result["formulas"]]
    assert scores == [candidate.score for candidate in expected.candidates]
    assert (result["measure"], result["linear"]) == ("r2", expected.linear)
    csv_rows = list(csv.DictReader(io.StringIO(get_output("csv"))))
    assert csv_rows[-1]["formula"] == expected.to_text()
    assert get_output("latex") == expected.to_latex() + "\n"
    assert get_output("text --choose 2") == expected.choose(0).to_text() + "\n"
    namespace, frame = {}, table.frame()
    exec(get_output("numpy"), namespace)
    np.testing.assert_allclose(namespace["predict"](frame), expected.predict(frame), atol=1e-9)


def test_selected_on_columns_are_excluded():
    result = run_formula("cars --rounds 1 --format svg --where", "origin = 'USA'")
    assert "origin" not in result.stdout
    assert "left out: origin" in result.stderr


def test_sigint_stops_the_search_and_prints_the_result(monkeypatch):
    run_round, previous_handler = Trainer.run_round, signal.getsignal(signal.SIGINT)

    def run_round_after_sigint(self, should_stop):
        signal.raise_signal(signal.SIGINT)
        return run_round(self, should_stop)

    monkeypatch.setattr(Trainer, "run_round", run_round_after_sigint)
    assert (
        json.loads(run_formula("cars --target mpg --rounds 999 --format json").stdout)["rounds"]
        == 1
    )
    assert signal.getsignal(signal.SIGINT) is previous_handler


@pytest.mark.parametrize(
    "command_line", ["cars", "iris --target species", "cars --target mpg --seconds 0"]
)
def test_invalid_arguments_raise_input_error(command_line):
    with pytest.raises(InputError):
        run_formula(command_line)
