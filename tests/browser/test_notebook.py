"""`explore` in a real JupyterLab, and from a script."""

import json
import os
import subprocess
import sys

import nbformat
import pytest
from selenium.webdriver.common.keys import Keys

from gainscope.app.storage.database import Database
from tests.polling import wait_until

EXPLORE = """
import pandas as pd
from gainscope import datasets
from gainscope.app import explore

cars = pd.read_csv(datasets.get_path("cars")).rename(index="car {}".format)
explorer = explore(cars, state="state")
"""
READ = "print(explorer.mask.sum(), explorer.rows.index[0], explorer.ranking.best(1)[0].name)"


@pytest.fixture
def notebook_url(tmp_path):
    """The address of a notebook of three cells."""
    cells = [EXPLORE, READ, "explorer.select(cars.year >= 80)"]
    notebook = nbformat.v4.new_notebook(cells=[nbformat.v4.new_code_cell(c) for c in cells])
    notebook.metadata.kernelspec = {"name": "python3", "display_name": "Python 3"}
    nbformat.write(notebook, tmp_path / "cars.ipynb")
    directory_variables = [
        "JUPYTER_CONFIG_DIR",
        "JUPYTER_DATA_DIR",
        "JUPYTER_RUNTIME_DIR",
        "IPYTHONDIR",
    ]
    options = [
        "--no-browser",
        "--allow-root",
        "--ip=127.0.0.1",
        "--port=0",
        "--LabApp.news_url=None",
        "--LabApp.check_for_updates_class=jupyterlab.NeverCheckForUpdate",
        "--LabApp.extension_manager=readonly",
        "--LabApp.expose_app_in_browser=True",
    ]
    with subprocess.Popen(
        [sys.executable, "-m", "jupyterlab", *options],
        cwd=tmp_path,
        env=os.environ | dict.fromkeys(directory_variables, str(tmp_path / ".jupyter")),
    ) as process:
        try:
            text = wait_until(
                lambda: "".join(p.read_text() for p in tmp_path.glob(".jupyter/jpserver-*.json"))
            )
            info = json.loads(text)
            yield f"{info['url']}doc/tree/cars.ipynb?token={info['token']}"
        finally:
            process.terminate()


def test_explore_in_jupyterlab(blank_page, notebook_url, tmp_path):
    page, driver = blank_page, blank_page.driver

    def run_cell(number):
        page.run_script(
            """const notebook = jupyterapp.shell.currentWidget.content;
            notebook.activeCellIndex = arguments[0];
            notebook.activeCell.node.focus();""",
            number,
        )
        driver.switch_to.active_element.send_keys(Keys.CONTROL, Keys.ENTER)

    def enter_dashboard():
        frame = page.wait_until(lambda: page.find_all("iframe[title=Gainscope]"))[0]
        page.run_script("arguments[0].scrollIntoView()", frame)
        driver.switch_to.frame(frame)
        page.wait_until_idle()

    driver.get(notebook_url)
    status = "return window.jupyterapp?.shell.currentWidget?.sessionContext?.kernelDisplayStatus"
    page.wait_until(
        lambda: page.run_script(status) == "idle" and not page.find_all("#jupyterlab-splash")
    )
    run_cell(0)
    enter_dashboard()
    page.enter_condition("origin = 'USA'")
    assert page.selected_count == 245

    driver.switch_to.default_content()
    run_cell(1)
    page.wait_until(
        lambda: "245 car 0 displacement\n" in page.get_texts(".jp-OutputArea-output pre")
    )
    run_cell(2)
    enter_dashboard()
    page.wait_until(lambda: page.selected_count == 85)

    driver.switch_to.default_content()
    page.run_script("return jupyterapp.commands.execute('docmanager:save').then(() => null)")
    saved = (tmp_path / "cars.ipynb").read_text()
    assert "Open Gainscope" in saved
    assert Database(tmp_path / "state" / "private").get_secret("token") not in saved
    page.open_blank()
    # JupyterLab logs errors of its own.
    assert not [error for error in page.get_console_errors() if "/assets/" in error]


def test_a_script_waits_for_the_tab_to_close_and_then_has_the_selection(blank_page, tmp_path):
    quiet = "import webbrowser; webbrowser.open = lambda address: True"
    with subprocess.Popen(
        [sys.executable, "-c", "\n".join([quiet, EXPLORE, READ])],
        cwd=tmp_path,
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        text=True,
    ) as script:
        try:
            address = next(line for line in script.stderr if "?ticket=" in line).split()[-1]
            blank_page.open_url(address).enter_condition("origin = 'USA'")
            blank_page.open_blank()
            assert script.communicate(timeout=100)[0] == "245 car 0 displacement\n"
        finally:
            script.kill()
