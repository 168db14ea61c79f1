"""A coordinator with a fake transport and a fake executor, so that tests control all ordering."""

import itertools
import json
from collections import deque
from concurrent.futures import Future
from types import SimpleNamespace

from gainscope.app.dashboard.coordinator import Coordinator
from gainscope.engine import InputError


class FakeExecutor:
    """Runs a task only when `run_task` is called."""

    def __init__(self):
        self.tasks = []

    def submit(self, task):
        future = Future()
        self.tasks.append((task, future))
        return future

    def run_task(self, index=0):
        task, future = self.tasks.pop(index)
        try:
            future.set_result(task())
        except Exception as error:
            future.set_exception(error)


class FakeTransport:
    def __init__(self):
        self.callbacks = deque()
        self.messages = []

    def post(self, callback):
        self.callbacks.append(callback)

    def send(self, messages, expects_more):
        self.messages += messages

    def mount_figure(self, name, figure):
        pass

    def run_callbacks(self):
        while self.callbacks:
            self.callbacks.popleft()()


class FakeCatalog:
    def __init__(self, tables):
        self.tables = tables
        self.opened_names = []

    def list_names(self):
        return list(self.tables)

    def check_current(self, name, table):
        pass

    def get_file_options(self, name, options):
        return options

    def open_table(self, name, progress, options):
        self.opened_names.append(name)
        if name not in self.tables:
            raise InputError(f"No table {name}.")
        return self.tables[name]


class CoordinatorHarness:
    """A connected session of `feature_types` that has opened the first of `tables`.

    `tables` is a dict of tables by name, or a real catalog.
    """

    def __init__(self, tables, feature_types, **session_fields):
        self.executor, self.transport = FakeExecutor(), FakeTransport()
        self.catalog = FakeCatalog(tables) if isinstance(tables, dict) else tables
        session = SimpleNamespace(**session_fields)
        self.coordinator = Coordinator(
            self.transport, self.catalog, session, feature_types, self.executor
        )
        self.store, self.scheduler = self.coordinator.store, self.coordinator.scheduler
        self._request_numbers = itertools.count(1)
        self.run_command("hello")

    @property
    def status(self):
        return self.get_payloads("status")[-1]

    def send_request(self, name, /, reply=False, **arguments):
        """Deliver a request without running any worker task, and return its number."""
        number = next(self._request_numbers)
        request = {"number": number, "name": name, "arguments": arguments, "reply": reply}
        self.coordinator.receive_message(json.dumps(request))
        return number

    def run_command(self, name, /, **arguments):
        self.send_request(name, **arguments)
        self.run_until_idle()

    def set_state(self, **changes):
        self.store.update_state(**changes)
        self.run_until_idle()

    def run_task(self, index=0):
        self.executor.run_task(index)
        self.transport.run_callbacks()

    def run_until_idle(self):
        self.coordinator.post(lambda: None)
        self.transport.run_callbacks()
        while self.executor.tasks:
            self.run_task()

    def run_requests(self):
        """Run every task except jobs, which stay queued as if they were slow."""
        self.coordinator.post(lambda: None)
        self.transport.run_callbacks()
        while self.scheduler.running_requests:
            names = [getattr(task, "__name__", None) for task, _ in self.executor.tasks]
            self.run_task(next(index for index, name in enumerate(names) if name != "run_job"))

    def get_payloads(self, topic):
        return [payload for name, payload in self.transport.messages if name == topic]

    def get_reply(self, number):
        (reply,) = [reply for reply in self.get_payloads("reply") if reply.number == number]
        return reply
