"""A page object that drives the dashboard with real pointer and key events."""

import os
import shutil
from contextlib import contextmanager

from selenium import webdriver
from selenium.common.exceptions import StaleElementReferenceException
from selenium.webdriver import ActionChains
from selenium.webdriver.common.by import By
from selenium.webdriver.common.keys import Keys
from selenium.webdriver.support.wait import WebDriverWait

CHROMIUM_FLAGS = (
    "--headless --disable-gpu --disable-quic --no-first-run --disable-background-networking "
    "--disable-component-update --disable-sync"
)

_DOT_GROUPS = ("rest", "selected", "baseline", "left_out")

_TO_SCREEN = """
const [name, points] = arguments;
const view = Bokeh.index.get_one(Bokeh.documents[0].get_model_by_name(name));
const {left, top} = view.canvas_view.el.getBoundingClientRect();
const {x_scale, y_scale} = view.frame;
return points.map(([x, y]) => [left + x_scale.compute(x), top + y_scale.compute(y)]);
"""


def start_chromium(download_directory=None):
    options = webdriver.ChromeOptions()
    options.binary_location = shutil.which("chromium") or shutil.which("chromium-browser") or ""
    is_root = hasattr(os, "geteuid") and os.geteuid() == 0
    for flag in CHROMIUM_FLAGS.split() + ["--no-sandbox"] * is_root:
        options.add_argument(flag)
    options.set_capability("goog:loggingPrefs", {"browser": "SEVERE"})
    if download_directory:
        options.add_experimental_option(
            "prefs", {"download.default_directory": str(download_directory)}
        )
    driver = webdriver.Chrome(options, webdriver.ChromeService(shutil.which("chromedriver")))
    Page(driver).set_viewport(1440, 900)
    return driver


class Page:
    """Every action returns once the page is idle. A `target` is a CSS selector or an element."""

    def __init__(self, driver):
        self.driver = driver
        self._errors = []

    def open_url(self, url):
        self.driver.get(url)
        return self.wait_until_idle()

    def open_blank(self):
        self.driver.get("about:blank")

    def set_viewport(self, width, height):
        metrics = {"width": width, "height": height, "deviceScaleFactor": 1, "mobile": False}
        self.driver.execute_cdp_cmd("Emulation.setDeviceMetricsOverride", metrics)

    def get_console_errors(self):
        self._errors += [entry["message"] for entry in self.driver.get_log("browser")]
        return self._errors

    def run_script(self, script, *args):
        return self.driver.execute_script(script, *args)

    def wait_until(self, condition, timeout=90):
        """Poll `condition()` for up to `timeout` seconds, and return its first truthy result."""
        ignored = [StaleElementReferenceException]
        return WebDriverWait(self.driver, timeout, 0.02, ignored).until(lambda _: condition())

    def wait_until_idle(self):
        """Wait until every request, except background jobs, is answered and painted."""
        script = """
            const done = arguments[0];
            const settled = () => document.body?.dataset.settled === "true";
            if (!settled()) done(false);
            else requestAnimationFrame(() => requestAnimationFrame(() => done(settled())));"""

        def is_idle():
            if self.driver.execute_async_script(script):
                return True
            assert not [error for error in self.get_console_errors() if "Uncaught" in error]

        self.wait_until(is_idle)
        return self

    # Reading

    def find_all(self, selector):
        return self.driver.find_elements(By.CSS_SELECTOR, selector)

    def find_element(self, target):
        return (
            self.wait_until(lambda: self.find_all(target), 20)[0]
            if isinstance(target, str)
            else target
        )

    def get_text(self, target):
        return self.wait_until(lambda: [self.find_element(target).text])[0]

    def get_texts(self, selector):
        script = "return [...document.querySelectorAll(arguments[0])].map((e) => e.textContent)"
        return self.run_script(script, selector)

    def find_button(self, label, within="body"):
        """The visible, enabled button with this text or accessible name."""
        script = """
            const [label, within] = arguments;
            const named = (b) => [b.textContent, b.querySelector("span")?.innerText, b.ariaLabel];
            return [...within.querySelectorAll("button:enabled")]
                .findLast((b) => b.checkVisibility() && named(b).includes(label));"""
        return self.wait_until(
            lambda: self.run_script(script, label, self.find_element(within)), 20
        )

    def find_bar(self, column, label):
        """Return the histogram bar of `column` with this `label`: "USA", "80" or "missing"."""
        script = """
            const [column, label] = arguments;
            const card = [...document.querySelectorAll(".histogram")]
                .find((card) => card.dataset.column === column);
            return [...card.querySelectorAll(".bar")].find((bar) => bar.dataset.label === label);"""
        return self.run_script(script, column, label)

    @property
    def selected_count(self):
        return int(self.find_element("#selection-count").get_attribute("data-selected"))

    @contextmanager
    def record_notifications(self):
        """Yield a list that receives the notifications shown in the block, even expired ones."""
        self.run_script("""
            window.recorded = [];
            const add = ({addedNodes}) => addedNodes.forEach((n) => recorded.push(n.textContent));
            new MutationObserver((changes) => changes.forEach(add))
                .observe(document.querySelector("#notices"), {childList: true});""")
        notifications = []
        yield notifications
        notifications += self.wait_until(lambda: self.run_script("return recorded"))

    @property
    def ranking(self):
        """The attributes listed in the panel, from the top."""
        script = """return [...document.querySelectorAll('[aria-label=Ranking] [data-attribute]')]
            .map((row) => row.dataset.attribute)"""
        return self.run_script(script)

    def get_axis_titles(self, figure):
        """The titles of a Bokeh figure's x and y axes."""
        script = """
            const {below, left} = Bokeh.documents[0].get_model_by_name(arguments[0]);
            return [below, left].map(([axis]) => axis.axis_label.text);"""
        return tuple(self.run_script(script, figure))

    def get_plot_window(self, figure):
        """Left, right, bottom and top of what a Bokeh figure shows."""
        script = """
            const {x_range: x, y_range: y} = Bokeh.documents[0].get_model_by_name(arguments[0]);
            return [x.start, x.end, y.start, y.end];"""
        return self.run_script(script, figure)

    def get_layer_data(self, figure, layer):
        """The data of one layer of a scatterplot, excluding its image, or the dots of one group."""
        script = """
            const {image, ...data} = Bokeh.documents[0].get_model_by_name(arguments[0]).data;
            return Object.fromEntries(Object.entries(data).map(([k, v]) => [k, [...v]]));"""
        if layer not in _DOT_GROUPS:
            return self.run_script(script, f"{figure}.{layer}")
        dots = self.run_script(script, f"{figure}.dots")
        indices = [i for i, group in enumerate(dots["group"]) if _DOT_GROUPS[group] == layer]
        return {name: [dots[name][i] for i in indices] for name in "xy"}

    def to_screen_coordinates(self, figure, points):
        """Convert `points` from a Bokeh figure's coordinates to viewport coordinates."""
        return self.run_script(_TO_SCREEN, figure, points)

    def get_center(self, target):
        script = """
            arguments[0].scrollIntoView({block: "nearest"});
            const {x, y, width, height} = arguments[0].getBoundingClientRect();
            return [x + width / 2, y + height / 2];"""
        return self.run_script(script, self.find_element(target))

    # Acting

    @contextmanager
    def perform_pointer_actions(self, *keys):
        """Pointer actions, performed with some keys held."""
        for key in keys:
            ActionChains(self.driver).key_down(key).perform()
        actions = ActionChains(self.driver, duration=0)
        yield actions.w3c_actions.pointer_action
        actions.perform()
        for key in keys:
            ActionChains(self.driver).key_up(key).perform()
        self.wait_until_idle()

    def hover(self, target):
        """Move the pointer to `target`, which may also be a point in the viewport."""
        point = target if isinstance(target, list | tuple) else self.get_center(target)
        with self.perform_pointer_actions() as pointer:
            pointer.move_to_location(*map(round, point))

    def click(self, target, *keys):
        point = target if isinstance(target, list | tuple) else self.get_center(target)
        with self.perform_pointer_actions(*keys) as pointer:
            pointer.move_to_location(*map(round, point)).pointer_down().pointer_up()

    def click_button(self, label, within="body"):
        """Click a button, tab or menu item by its name."""
        self.click(self.find_button(label, within))

    def drag(self, points, *keys, release=True):
        """Drag through points of the window."""
        with self.perform_pointer_actions(*keys) as pointer:
            pointer.move_to_location(*map(round, points[0])).pointer_down()
            for point in points[1:]:
                pointer.move_to_location(*map(round, point))
            if release:
                pointer.pointer_up()

    def drag_bars(self, column, first, last, *keys, release=True):
        ends = [self.get_center(self.find_bar(column, label)) for label in (first, last)]
        self.drag(ends, *keys, release=release)

    def drag_lasso(self, figure, points, *keys):
        """Drag through points in a Bokeh figure's coordinates, with whatever tool is active."""
        first, *rest = self.to_screen_coordinates(figure, points)
        # Bokeh takes a drag to have begun only after a first small move.
        self.drag([first, (first[0] + 1, first[1]), first, *rest], *keys)

    def drag_box(self, figure, corner, opposite, *keys):
        self.click_button("Box")
        middle = [(a + b) / 2 for a, b in zip(corner, opposite, strict=True)]
        self.drag_lasso(figure, [corner, middle, opposite], *keys)

    def type_text(self, target, text):
        """Replace the value of an input."""
        self.find_element(target).send_keys(Keys.CONTROL, "a", Keys.NULL, Keys.DELETE, text)
        self.wait_until_idle()

    def press_keys(self, *keys, holding=()):
        """Press keys wherever the focus is."""
        actions = ActionChains(self.driver)
        for key in holding:
            actions.key_down(key)
        actions.send_keys(*keys)
        for key in holding:
            actions.key_up(key)
        actions.perform()
        self.wait_until_idle()

    def enter_condition(self, condition, *keys):
        self.type_text("#condition", "".join([condition, *keys, Keys.ENTER]))

    def open_table(self, name):
        self.click("#table-chooser")
        self.click_button(name, ".menu")

    def choose_axis(self, side, column):
        self.click(f"#{side}-axis")
        self.type_text(".picker input", column + Keys.ENTER)

    def get_share_link(self):
        """Create a link to the current state."""
        self.click_button("Share")
        link = self.find_element("#share-link").get_attribute("value")
        self.press_keys(Keys.ESCAPE)
        return link
