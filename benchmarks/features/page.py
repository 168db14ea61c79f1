"""Each feature in Chromium, from the message that its control sends to the repaint."""

from __future__ import annotations

import gc
import tempfile
from collections.abc import Callable, Iterator, Mapping
from pathlib import Path
from typing import NamedTuple

from benchmarks.features import orders
from benchmarks.servers import serve_in_thread, wait_for_warm_up
from tests.browser.page_object import Page, start_chromium

# Resolves with the server's error messages, once all jobs and any download have finished.
_SEND_COMMAND_SCRIPT = """
const [name, args, resolve] = arguments;
const {sendCommand, onTopic, getPayload, isAcknowledged} =
  await import("./assets/core/transport.js");
const waitForFrame = () => new Promise(requestAnimationFrame);
if (!window.errors) {
  onTopic("notice", ({error, text}) => error && errors.push(text));
  for (const topic of ["reply", "tree", "formula", "rule"]) {
    onTopic(topic, (payload) => errors.push(payload.error, payload.result?.error));
  }
  onTopic("download", (url) => (window.download = fetch(url).then((reply) => reply.blob())));
}
window.errors = [];
sendCommand(name, args);
const isIdle = () => isAcknowledged() && document.body.dataset.settled === "true"
  && !Object.keys(getPayload("status").jobs).length;
do await waitForFrame(); while (!isIdle() || !(await waitForFrame(), isIdle()));
await window.download;
resolve(errors.filter(Boolean));
"""


class Step(NamedTuple):
    feature: str | None
    """The feature that the step's time is reported under, or None for an untimed step."""
    command: str
    arguments: Mapping[str, object] = {}


def _iter_steps(where: str) -> Iterator[Step]:
    """Yield steps that use every feature, and then restore the initial state."""
    yield Step("rank", "selection.condition", {"text": where})
    yield Step("rank every column", "export.ranking")
    yield Step("report", "export.report")
    yield Step("export CSV", "export.rows", {"format": "csv"})
    yield Step("export Parquet", "export.rows", {"format": "parquet"})
    yield Step("what else", "panel.accept", {"column": orders.TOP_COLUMN})
    yield Step(None, "panel.remove_given", {"index": 0})
    yield Step("rule", "rule.open", {"on": True})
    yield Step(None, "rule.open", {"on": False})
    yield Step("best pair", "top_two.pair", {"pair": "best_pair"})
    yield Step(None, "top_two.pair", {"pair": "top_two"})
    yield Step("tree", "header.tab", {"name": "tree"})
    yield Step("tree of 12 classes", "tree.options", {"changes": {"target": orders.TARGET}})
    yield Step(None, "header.tab", {"name": "formula"})
    yield Step(None, "tree.options", {"changes": {"target": None}})
    formula_options = {"rounds": orders.FORMULA_ROUNDS, "seconds": 300}
    yield Step(None, "formula.options", {"changes": formula_options})
    yield Step("formula", "formula.search")
    yield Step(None, "rows.sort", {"column": orders.SORT_COLUMN, "descending": True})
    yield Step("sorted rows", "header.tab", {"name": "rows"})
    yield Step(None, "header.tab", {"name": "explore"})
    yield Step(None, "selection.condition", {"text": orders.FOCUS})
    yield Step(None, "selection.focus")
    yield Step(None, "selection.condition", {"text": orders.BASELINE})
    yield Step(None, "selection.pin")
    yield Step("focus and baseline", "selection.condition", {"text": where})
    yield Step(None, "selection.clear")
    yield Step(None, "selection.unpin")
    yield Step(None, "selection.unfocus", {"depth": 0})


def time_features(
    path: Path, clock: Callable[[], float]
) -> tuple[dict[str, float], dict[str, float]]:
    """Return the seconds of each feature's first use after opening `path`, and of its second."""
    with (
        tempfile.TemporaryDirectory() as directory,
        serve_in_thread({"iris": "iris", "orders": path}) as server,
        start_chromium(download_directory=directory) as driver,
    ):
        driver.set_script_timeout(300)
        page = Page(driver).open_url(server.url)
        wait_for_warm_up(server)
        gc.freeze()  # As `gainscope serve` does.

        def time_step(step: Step) -> float:
            start_time = clock()
            errors = driver.execute_async_script(_SEND_COMMAND_SCRIPT, step.command, step.arguments)
            assert not errors, (step.command, errors)
            return clock() - start_time

        first_use = {"open": time_step(Step("open", "header.open", {"table": "orders"}))}
        second_use: dict[str, float] = {}
        for timings, where in zip((first_use, second_use), orders.SELECTIONS, strict=True):
            for step in _iter_steps(where):
                seconds = time_step(step)
                if step.feature:
                    timings[step.feature] = seconds
                if step.feature == "rank":
                    assert page.ranking[0] == orders.TOP_COLUMN
    return first_use, second_use
