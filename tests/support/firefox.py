"""The system's Firefox, headless, driven by Marionette. Playwright drives only the Firefox that it builds itself."""

import json
import os
import shutil
import socket
import subprocess
from contextlib import contextmanager, suppress

from tests.support.client import eventually

ENTER, SHIFT, ESCAPE, RIGHT = "\ue007", "\ue008", "\ue00c", "\ue014"
_PREFERENCES = {
    "marionette.port": 0,
    # With no name looked up, its own services reach nobody. The tests' servers have a loopback address.
    "network.dns.disabled": True,
    "network.proxy.type": 0,
    "network.captive-portal-service.enabled": False,
    "network.connectivity-service.enabled": False,
    "app.normandy.enabled": False,
    "browser.region.network.url": "",
    "datareporting.healthreport.uploadEnabled": False,
    "datareporting.policy.dataSubmissionEnabled": False,
    "datareporting.usage.uploadEnabled": False,
    "dom.push.connection.enabled": False,
    "services.settings.server": "data:,#remote-settings-dummy/v1",
    "telemetry.fog.test.localhost_port": -1,
    "toolkit.telemetry.server": "",
    "toolkit.telemetry.unified": False,
    "browser.download.alwaysOpenPanel": False,
    "browser.download.folderList": 2,
}
_ENVIRONMENT = {"MOZ_CRASHREPORTER_DISABLE": "1", "MOZ_REMOTE_SETTINGS_DEVTOOLS": "1"}
# The limit only ends a hang.
_SECONDS = 120


class DrawnAnew(Exception):
    """The page replaced an element after it was found, and before anything was done to it."""


class Firefox:
    def __init__(self, stream, downloads):
        self._stream, self.downloads = stream, downloads
        self._read()
        self.send("NewSession")
        self.send("SetWindowRect", width=1360, height=940)

    def send(self, command, **parameters):
        message = json.dumps([0, 1, f"WebDriver:{command}", parameters]).encode()
        self._stream.write(b"%d:%s" % (len(message), message))
        self._stream.flush()
        _, _, error, result = self._read()
        if error and error["error"] == "stale element reference":
            raise DrawnAnew(error["message"])
        assert error is None, error["message"]
        return result

    def _read(self):
        """A message is its length, a colon, and JSON."""
        length = b""
        while (digit := self._stream.read(1)).isdigit():
            length += digit
        return json.loads(self._stream.read(int(length)))

    def run(self, script, *arguments):
        return self.send("ExecuteScript", script=script, args=arguments)["value"]

    def find(self, selector, text=None):
        """Waits for an element that is in the window, with just this text if one is given."""
        script = """const [selector, text] = arguments;
            return [...document.querySelectorAll(selector)].find((each) => {
                const {top, bottom} = each.getBoundingClientRect();
                return (text === null || each.textContent.trim() === text) && bottom > 0 && top < innerHeight;
            })"""
        return eventually(lambda: self.run(script, selector, text), _SECONDS, pause=0.2)

    def closes_dialog(self):
        """What a dialog saved can show a moment before it closes, and until then it takes every key and click."""
        eventually(lambda: self.run("return !document.querySelector('dialog')"), _SECONDS, pause=0.2)

    def type(self, keys, holding=None):
        presses = [{"type": kind, "value": key} for key in keys for kind in ("keyDown", "keyUp")]
        if holding:
            presses = [{"type": "keyDown", "value": holding}, *presses, {"type": "keyUp", "value": holding}]
        self.send("PerformActions", actions=[{"type": "key", "id": "keyboard", "actions": presses}])

    def fill(self, selector, text):
        """A field for files takes a path."""
        (reference,) = self.find(selector).values()
        self.send("ElementClear", id=reference)
        self.send("ElementSendKeys", id=reference, text=text)

    def drag(self, first, last):
        """From the start of one element to the end of another."""

        def move_to(element, side):
            width = self.run("return arguments[0].getBoundingClientRect().width", element)
            return {"type": "pointerMove", "origin": element, "x": side * int(width / 2 - 1), "y": 0, "duration": 50}

        down, up = ({"type": kind, "button": 0} for kind in ("pointerDown", "pointerUp"))
        steps = [move_to(first, -1), down, move_to(last, 1), up]
        self.send("PerformActions", actions=[{"type": "pointer", "id": "mouse", "actions": steps}])

    def click(self, selector, text=None):
        def has_clicked():
            (reference,) = self.find(selector, text).values()
            with suppress(DrawnAnew):
                self.send("ElementClick", id=reference)
                return True

        eventually(has_clicked, _SECONDS)


@contextmanager
def firefox(folder):
    profile, downloads = folder / "profile", folder / "downloads"
    profile.mkdir()
    downloads.mkdir()
    preferences = _PREFERENCES | {"browser.download.dir": str(downloads)}
    lines = [f"user_pref({json.dumps(name)}, {json.dumps(value)});" for name, value in preferences.items()]
    (profile / "user.js").write_text("\n".join(lines))
    program = shutil.which("firefox-esr") or "firefox"
    command = [program, "--headless", "--marionette", "--no-remote", "--profile", profile]
    with (folder / "firefox.log").open("w") as log:
        process = subprocess.Popen(command, env=os.environ | _ENVIRONMENT, stdout=log, stderr=log)
    announced = profile / "MarionetteActivePort"
    try:
        port = int(eventually(lambda: announced.exists() and announced.read_text(), _SECONDS))
        with socket.create_connection(("127.0.0.1", port), _SECONDS) as link, link.makefile("rwb") as stream:
            yield Firefox(stream, downloads)
    finally:
        process.terminate()
        process.wait()
