"""Chromium and Firefox, driven through WebDriver BiDi. Firefox speaks it itself, and Chromium through chromedriver."""

import base64
import json
import os
import re
import shutil
import subprocess
import time
from contextlib import contextmanager, suppress
from itertools import count

import psutil
from websockets.sync.client import connect

PROGRAMS = {"chromium": ["chromedriver"], "firefox": ["firefox-esr", "firefox"]}

# Neither browser is to call home.
CHROMIUM_FLAGS = [
    *("--headless", "--hide-scrollbars", "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-sync"),
    "--no-proxy-server",
    *("--disable-background-networking", "--disable-component-update", "--host-resolver-rules=MAP * ~NOTFOUND"),
    *["--no-sandbox"] * (hasattr(os, "geteuid") and os.geteuid() == 0),
]
FIREFOX_PREFERENCES = {
    "network.dns.disabled": True,
    "network.proxy.type": 0,
    "network.captive-portal-service.enabled": False,
    "network.connectivity-service.enabled": False,
}


def program_of(name):
    return next(filter(None, map(shutil.which, PROGRAMS[name])), None)


class Browser:
    def __init__(self, socket, capabilities):
        self._socket, self._ids = socket, count()
        self._send("session.new", capabilities={"alwaysMatch": capabilities})
        self._context = self._send("browsingContext.create", type="tab")["context"]

    def _send(self, method, **params):
        number = next(self._ids)
        self._socket.send(json.dumps({"id": number, "method": method, "params": params}))
        while (answer := json.loads(self._socket.recv(timeout=120))).get("id") != number:
            pass
        assert answer["type"] == "success", answer
        return answer["result"]

    def _in_tab(self, method, **params):
        return self._send(method, context=self._context, **params)

    def open(self, path, width=1280):
        self._in_tab("browsingContext.setViewport", viewport={"width": width, "height": 800})
        self._in_tab("browsingContext.navigate", url=path.as_uri(), wait="complete")

    def back(self):
        self._in_tab("browsingContext.traverseHistory", delta=-1)
        time.sleep(0.5)

    def evaluate(self, expression):
        code = f"(async () => JSON.stringify(await ({expression}) ?? null))()"
        answer = self._send("script.evaluate", expression=code, target={"context": self._context}, awaitPromise=True)
        assert answer["type"] == "success", answer["exceptionDetails"]["text"]
        return json.loads(answer["result"]["value"])

    def texts(self, selector):
        nodes = f"[...document.querySelectorAll({json.dumps(selector)})]"
        return [" ".join(text.split()) for text in self.evaluate(f"{nodes}.map(node => node.textContent)")]

    def _act(self, kind, actions):
        self._in_tab("input.performActions", actions=[{"type": kind, "id": kind, "actions": actions}])

    def point_at(self, selector, x=0.5, y=0.5, *more):
        """Scroll to an element, and move the mouse to these fractions of its width and height."""
        box = self.evaluate(
            f"(node => (node.scrollIntoView({{block: 'center'}}), node.getBoundingClientRect()))"
            f"(document.querySelector({json.dumps(selector)}))"
        )
        place = {"x": round(box["left"] + x * box["width"]), "y": round(box["top"] + y * box["height"])}
        self._act("pointer", [{"type": "pointerMove", **place}, *more])

    def click(self, selector):
        self.point_at(selector, 0.5, 0.5, {"type": "pointerDown", "button": 0}, {"type": "pointerUp", "button": 0})

    def type(self, selector, text):
        """Replace what a box holds."""
        self.evaluate(f"(box => (box.focus(), box.select()))(document.querySelector({json.dumps(selector)}))")
        backspace = "\ue003"
        self._act("key", [{"type": step, "value": key} for key in backspace + text for step in ("keyDown", "keyUp")])

    def screenshot(self):
        return base64.b64decode(self._in_tab("browsingContext.captureScreenshot", origin="document")["data"])

    def print(self):
        return base64.b64decode(self._in_tab("browsingContext.print", page={"width": 21, "height": 29.7})["data"])


@contextmanager
def started(name, folder):
    if name == "chromium":
        command, ready = [program_of(name), "--port=0"], r"successfully on port (\d+)"
        capabilities = {"goog:chromeOptions": {"args": [*CHROMIUM_FLAGS, f"--user-data-dir={folder}"]}}
    else:
        lines = (f"user_pref({json.dumps(key)}, {json.dumps(value)});\n" for key, value in FIREFOX_PREFERENCES.items())
        (folder / "user.js").write_text("".join(lines))
        command = [program_of(name), "--headless", "--no-remote", "--profile", folder, "--remote-debugging-port=0"]
        ready, capabilities = r"ws://127.0.0.1:(\d+)", {}
    log = folder / "output.txt"
    with log.open("w") as output:
        process = psutil.Popen(command, stdout=output, stderr=subprocess.STDOUT, env=os.environ | {"HOME": str(folder)})
    try:
        deadline = time.monotonic() + 60
        while not (port := re.search(ready, log.read_text())):
            assert process.poll() is None and time.monotonic() < deadline, log.read_text()
            time.sleep(0.05)
        with connect(f"ws://127.0.0.1:{port[1]}/session", max_size=None, proxy=None, ping_interval=None) as socket:
            yield Browser(socket, capabilities)
    finally:
        members = [*process.children(recursive=True), process]
        for member in members:
            with suppress(psutil.NoSuchProcess):
                member.kill()
        process.wait()
