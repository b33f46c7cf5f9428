"""A real Chromium, and the built page on a loopback server."""

import functools
import http.server
import io
import os
import re
import shutil
import threading
import time
from pathlib import Path

import numpy as np
import pytest
from PIL import Image
from playwright.sync_api import sync_playwright

TARGET = Path(os.environ.get("CARGO_TARGET_DIR", Path(__file__).parents[2] / "target"))
# SwiftShader stands in for a GPU.
WEBGL = ["--use-angle=swiftshader", "--enable-unsafe-swiftshader", "--disable-background-networking"]
WEBGPU = [
    "--enable-unsafe-webgpu",
    "--enable-features=Vulkan",
    "--use-vulkan=swiftshader",
    "--use-webgpu-adapter=swiftshader",
]
# Only a bound on a hang: nothing here is timed.
PATIENCE = float(os.environ.get("TRUNDLE_PATIENCE", 300))


class QuietHandler(http.server.SimpleHTTPRequestHandler):
    def log_message(self, *_):
        pass


@pytest.fixture(scope="session")
def folder():
    return TARGET / os.environ.get("TRUNDLE_WEB", "web")


@pytest.fixture(scope="session")
def site(folder):
    assert (folder / "index.html").exists(), "run scripts/web first"
    server = http.server.ThreadingHTTPServer(("127.0.0.1", 0), functools.partial(QuietHandler, directory=folder))
    threading.Thread(target=server.serve_forever, daemon=True).start()
    yield f"http://127.0.0.1:{server.server_port}/"
    server.shutdown()


class Viewer:
    """A tab with the viewer in it."""

    def __init__(self, page, site):
        self.page, self.site, self.complaints = page, site, []
        page.set_default_timeout(1000 * PATIENCE)
        page.on("pageerror", lambda error: self.complaints.append(str(error)))
        page.on("console", self.hear)
        page.on("request", lambda it: it.url.startswith((site, "blob:", "data:")) or self.complaints.append(it.url))

    def hear(self, message):
        # WebGPU's validation errors come as warnings.
        is_expected = re.search("No available adapters|GPU stall|was lost|CONTEXT_LOST|loseContext", message.text)
        if message.type in ("error", "warning") and not is_expected:
            self.complaints.append(message.text)

    def open(self, address):
        self.page.goto("about:blank")
        self.page.goto(address if address.startswith("http") else self.site + address)
        self.until("the first frame", lambda: not self.page.locator("body.waiting").count())
        return self

    def status(self):
        return self.page.text_content("#status")

    def until(self, what, look):
        deadline = time.monotonic() + PATIENCE
        while not (found := look()):
            status = self.status()
            assert "Trundle has stopped" not in status, self.complaints
            assert time.monotonic() < deadline, (what, status, self.complaints)
            self.page.wait_for_timeout(100)
        return found

    def says(self, pattern):
        return self.until(pattern, lambda: re.search(pattern, self.status()))

    def runs_to(self, seconds):
        return self.until(f"{seconds} s", lambda: float(self.says(r"balls, ([\d.]+) s$")[1]) >= seconds)

    def press(self, *keys):
        for key in keys:
            self.page.keyboard.press(key)

    def drag(self, start, end):
        self.page.mouse.move(*start)
        self.page.mouse.down()
        self.page.mouse.move(*end)
        self.page.mouse.up()

    def picture(self):
        return np.asarray(Image.open(io.BytesIO(self.page.screenshot())).convert("RGB")).astype(int)

    def red_ball(self):
        """The centre of what is red, and its area, in the screenshot's pixels."""

        def look():
            red, green, blue = self.picture().transpose(2, 0, 1)
            rows, columns = np.nonzero(red // 3 > np.maximum(np.maximum(green, blue), 25))
            return len(rows) > 100 and (np.array([columns.mean(), rows.mean()]), len(rows))

        return self.until("a red ball", look)

    def save(self, name):
        """Through the dialog, and so after all earlier input."""
        with self.page.expect_download() as download:
            self.press("Control+s")
            self.page.keyboard.type(name)
            self.press("Enter")
        assert download.value.suggested_filename == name
        return download.value.path().read_bytes()

    def clipboard(self):
        return self.page.evaluate("navigator.clipboard.readText()")


@pytest.fixture
def new_viewer(site):
    """Makes viewers, each in a browser of its own. None may have complained by the end of the test."""
    chromium = os.environ.get("TRUNDLE_CHROMIUM") or shutil.which("chromium") or shutil.which("google-chrome")
    viewers = []

    def make(has_webgpu=True, script="", **options):
        browser = playwright.chromium.launch(executable_path=chromium, args=WEBGL + WEBGPU * has_webgpu)
        options = {"viewport": {"width": 1280, "height": 720}, **options}
        context = browser.new_context(permissions=["clipboard-read", "clipboard-write"], **options)
        context.add_init_script(script)
        viewers.append(Viewer(context.new_page(), site))
        return viewers[-1]

    with sync_playwright() as playwright:
        yield make
    assert [complaint for viewer in viewers for complaint in viewer.complaints] == []
