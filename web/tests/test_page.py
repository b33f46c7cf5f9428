"""The viewer in a browser, as its users work it."""

import base64
import gzip
import json
import math
import re
import subprocess
import tomllib
import zlib
from pathlib import Path

import numpy as np
import pytest
from conftest import TARGET

slow = pytest.mark.slow
# With no gravity, a ball that has moved stays moved, however late the test looks.
ONE_BALL = """
world = { min = [0, 0], max = [4, 3], gravity = [0, 0] }
material.default = { color = "#ff0000" }
ball = [{ name = "<img src=x onerror=alert(1)>", position = [2, 1.5], radius = 0.3 }]
"""
# Where the buttons are, in a window of 1280 by 720 with no note above it.
SHARE, STRESS, COMPARE = (192, 310), (1000, 15), (1090, 15)


def link(text):
    return "#toml=" + base64.urlsafe_b64encode(zlib.compress(text.encode())).decode().rstrip("=")


def at(x, y):
    """Where a point of a world of 4 by 3 m is."""
    return 380 + 201.1 * x, 650 - 201.1 * y


def desktop(*arguments):
    output = subprocess.run([TARGET / "debug/trundle", *arguments, "--json"], capture_output=True, check=True)
    return json.loads(output.stdout)


def test_a_linked_ball_falls_on_the_gpu_and_is_saved(new_viewer):
    scene = "world = { min = [0, 0], max = [4, 1000] }\nball = [{ position = [2, 999], radius = 0.5 }]"
    scene += "\nsolver.preset = 'game'"
    viewer = new_viewer(viewport={"width": 400, "height": 400}).open("?backend=gpu" + link(scene))
    viewer.runs_to(0.1)
    viewer.press("Space")
    assert viewer.save("now.trundle").startswith(b"\x89TRUNDLE")
    assert viewer.page.is_hidden("#note")
    # Start here makes the moment the scene.
    seconds = float(viewer.says(r"^untitled: 1 balls, ([\d.]+) s$")[1])
    viewer.press("k")
    (ball,) = tomllib.loads(viewer.save("now.toml").decode())["ball"]
    assert -ball["velocity"][1] / 9.81 == pytest.approx(seconds, abs=0.01)
    assert 999 - ball["position"][1] == pytest.approx(ball["velocity"][1] ** 2 / (2 * 9.81), rel=0.02)


@slow
def test_the_download_is_small_and_shows_its_progress(new_viewer, folder):
    assert sum(len(gzip.compress(path.read_bytes())) for path in folder.iterdir()) <= 4_000_000
    viewer = new_viewer()
    network = viewer.page.context.new_cdp_session(viewer.page)
    slowly = {"offline": False, "latency": 0, "downloadThroughput": 3e6, "uploadThroughput": -1}
    network.send("Network.enable")
    network.send("Network.emulateNetworkConditions", slowly)
    viewer.page.goto(viewer.site, wait_until="commit")
    viewer.says(r"Loading: [1-8]\d%")
    assert viewer.page.is_visible("#progress")


@slow
@pytest.mark.parametrize("lacks", ["nothing", "webgpu", "suspending"])
def test_the_default_scene_moves(new_viewer, lacks):
    script = "delete WebAssembly.Suspending; delete WebAssembly.promising" if lacks == "suspending" else ""
    viewer = new_viewer(has_webgpu=lacks != "webgpu", script=script).open("")
    viewer.says(r"^avalanche: \d+ balls")
    before = viewer.picture()[60:650, 290:]
    viewer.runs_to(1.0)
    assert (abs(viewer.picture()[60:650, 290:] - before).max(axis=2) > 40).sum() > 2000
    assert ("CPU" in viewer.page.inner_text("#note")) == (lacks != "nothing")


@slow
@pytest.mark.parametrize("has_webgpu", [True, False])
def test_every_built_in_scene_opens(new_viewer, has_webgpu):
    viewer = new_viewer(has_webgpu)
    for scene in desktop("scenes"):
        # The largest keep enough balls for the drawing of crowds.
        balls = min(scene["balls"], 40_000 if scene["name"] == "crowd" else 1000)
        viewer.open(f"?scene={scene['name']}&balls={balls}&backend=gpu").says(f"^{scene['name']}: ")
        viewer.press("c", "n")
        viewer.runs_to(0.01)


@slow
def test_a_kick_off_the_centre_moves_and_spins_the_ball(new_viewer):
    viewer = new_viewer().open("?backend=gpu" + link(ONE_BALL))
    viewer.press("Space")
    viewer.drag(at(2, 1.65), at(2.5, 1.65))
    viewer.press("k")
    (ball,) = tomllib.loads(viewer.save("kicked.toml").decode())["ball"]
    assert ball["velocity"][0] > 1
    assert ball["name"].startswith("<img")
    assert ball["spin"] / ball["velocity"][0] == pytest.approx(-0.15 / (0.4 * 0.3**2), rel=0.05)


@slow
def test_what_is_built_outlasts_a_reload_and_is_shared_by_a_link(new_viewer):
    viewer = new_viewer().open(link(ONE_BALL))
    viewer.press("e", "3")
    viewer.drag(at(0.5, 0.5), at(1.5, 0.8))
    viewer.until("the copy", lambda: "wall" in viewer.page.evaluate("JSON.stringify(localStorage)"))
    viewer.page.reload()
    viewer.until("the work", lambda: viewer.page.title().startswith("untitled*"))
    viewer.page.mouse.click(SHARE[0], 92)
    address = viewer.until("the link", lambda: "#toml=" in viewer.clipboard() and viewer.clipboard())
    scene = tomllib.loads(new_viewer().open(address).save("theirs.toml").decode())
    assert scene["wall"] == [{"points": [[0.5, 0.5], [1.5, 0.8]]}]
    assert len(scene["ball"]) == 1

    viewer.save("mine.toml")
    viewer.until("the copy to go", lambda: viewer.page.evaluate("localStorage.length") == 0)
    viewer.open("?scene=cradle&balls=7").page.mouse.click(*SHARE)
    viewer.until("a link by name", lambda: viewer.clipboard() == viewer.site + "?scene=cradle&balls=7")


@slow
def test_a_shared_lesson_keeps_its_card_and_its_sliders(new_viewer):
    setting = "world = { min = [0, 0], max = [30, 3], gravity = [0, -1.62] }"
    viewer = new_viewer().open("?scene=rolling" + link(setting).replace("toml", "setting", 1))
    viewer.says("^rolling: 1 balls")
    viewer.page.mouse.click(*SHARE)
    other = new_viewer().open(viewer.until("the link", viewer.clipboard))
    other.runs_to(0.1)
    assert b"rolling.angle_by_formula" in other.save("numbers.csv")
    assert tomllib.loads(other.save("scene.toml").decode())["world"]["gravity"] == [0, -1.62]


@slow
def test_a_bad_link_says_why_and_leaves_a_way_on(new_viewer):
    viewer = new_viewer()
    causes = {
        link(ONE_BALL + "gravty = 1"): "line 5: unknown key `gravty`",
        link(ONE_BALL + "import = [{ file = 'index.html' }]"): "cannot import a file",
        link(ONE_BALL + "fill = [{ count = 60000000, radius = 1e-3 }]"): "memory",
        link(ONE_BALL + "'<b id=bold>' = 1"): "<b id=bold>",
        link(ONE_BALL)[:-9]: "cut short",
        link("#" * 5_000_000): "limit of 4 MiB",
        "?scene=kick" + link(ONE_BALL).replace("toml", "setting", 1): "a setting holds no balls",
        "?scene=../index.html": "no built-in scene",
        "?scene=pile&balls=many": "whole number",
    }
    for address, cause in causes.items():
        viewer.open(address).says("This link does not open: .*" + re.escape(cause))
        assert not viewer.page.locator("#bold").count()
    viewer.page.mouse.click(38, 92)
    viewer.says("^incline: 4 balls")


@slow
def test_files_open_by_picker_and_by_drop(new_viewer):
    viewer = new_viewer().open("?scene=cradle")
    checkpoint = viewer.save("cradle.trundle")
    texts = {
        "balls.csv": "x,y,radius\n1,1,0.1\n3,1,0.1\n",
        "mine.toml": ONE_BALL + "import = [{ file = 'data/balls.csv' }]",
    }
    with viewer.page.expect_file_chooser() as chooser:
        viewer.press("Control+o")
    chooser.value.set_files(
        [{"name": name, "mimeType": "text/plain", "buffer": it.encode()} for name, it in texts.items()]
    )
    viewer.says("^mine.toml: 3 balls")
    # Work on it outlasts a reload, though the page forgets the import.
    viewer.page.on("dialog", lambda dialog: dialog.accept())
    viewer.press("e", "2")
    viewer.page.mouse.click(*at(3, 2.5))
    viewer.until("the copy", lambda: viewer.page.evaluate("localStorage.length"))
    viewer.page.reload()
    viewer.says("^untitled: 4 balls")
    viewer.save("kept.toml")
    drop = """bytes => {
        const dataTransfer = new DataTransfer();
        dataTransfer.items.add(new File([new Uint8Array(bytes)], "old.trundle"));
        dispatchEvent(new DragEvent("drop", { dataTransfer }));
    }"""
    viewer.page.evaluate(drop, list(checkpoint))
    viewer.says("^old.trundle: 5 balls")


@slow
def test_on_a_phone_a_pinch_zooms_and_a_tap_kicks(new_viewer):
    viewer = new_viewer(viewport={"width": 375, "height": 667}, has_touch=True, is_mobile=True).open(link(ONE_BALL))
    (x, y), area = viewer.red_ball()
    screen = viewer.page.context.new_cdp_session(viewer.page)
    for kind, reaches in [("touchStart", [20]), ("touchStart", [20, -20]), ("touchMove", [30, -30]), ("touchEnd", [])]:
        points = [{"x": x + reach, "y": y, "id": finger} for finger, reach in enumerate(reaches)]
        screen.send("Input.dispatchTouchEvent", {"type": kind, "touchPoints": points})
    viewer.until("the zoom", lambda: math.isclose(viewer.red_ball()[1] / area, 1.5**2, rel_tol=0.1))
    assert np.linalg.norm(viewer.red_ball()[0] - (x, y)) < 8, "the first finger has not kicked it"
    viewer.page.touchscreen.tap(x, y)
    viewer.until("the kick", lambda: abs(viewer.red_ball()[0][1] - y) > 25)


@slow
def test_a_name_is_composed_as_on_a_phones_keyboard(new_viewer):
    viewer = new_viewer().open(link(ONE_BALL))
    viewer.press("e")
    viewer.page.mouse.click(*at(2, 1.5))
    viewer.page.mouse.click(150, 186)
    viewer.press("Control+a")
    keyboard = viewer.page.context.new_cdp_session(viewer.page)
    for text in ["mar", "marv", "marble"]:
        keyboard.send("Input.imeSetComposition", {"text": text, "selectionStart": len(text), "selectionEnd": len(text)})
    viewer.page.mouse.click(*at(3.5, 2.5))
    assert tomllib.loads(viewer.save("named.toml").decode())["ball"][0]["name"] == "marble"


@slow
def test_the_librarys_async_forms_need_no_suspending(new_viewer):
    subprocess.run([Path(__file__).parents[2] / "scripts/web", "--example"], check=True)
    viewer = new_viewer(script="delete WebAssembly.Suspending")
    viewer.page.route("**/example/*.*", lambda it: it.fulfill(path=TARGET / "web-example" / Path(it.request.url).name))
    viewer.page.route(
        "**/example/", lambda it: it.fulfill(body="<link rel=icon href=data:,>", content_type="text/html")
    )
    viewer.page.goto(viewer.site + "example/")
    run = "import('./trundle.js').then(async (it) => (await it.default(), [...await it.drop_a_ball(0.5)]))"
    assert viewer.page.evaluate(run) == pytest.approx([-9.81 * 0.5, (9.81 * 0.5) ** 2], rel=0.005)


KEEP_DEVICES = """
const prototype = window.GPUAdapter?.prototype ?? {}, request = prototype.requestDevice;
prototype.requestDevice = async function (...all) { return (window.device = await request.apply(this, all)); };
"""
LOSE_CONTEXT = "document.querySelector('canvas').getContext('webgl2').getExtension('WEBGL_lose_context').loseContext()"


@slow
@pytest.mark.parametrize("has_webgpu", [True, False])
def test_a_lost_device_loses_nothing(new_viewer, has_webgpu):
    viewer = new_viewer(has_webgpu, script=KEEP_DEVICES).open(
        "?backend=gpu" + link(ONE_BALL + "solver.preset = 'game'")
    )
    viewer.press("4")
    viewer.page.mouse.click(*at(1, 1))
    viewer.says("2 balls")
    viewer.runs_to(0.3)
    # The page keeps a moment in the first frame that comes half a second after the last.
    viewer.press("Space")
    viewer.save("paused.csv")
    viewer.page.wait_for_timeout(500)
    viewer.save("later.csv")
    before = viewer.status()
    canvas = viewer.page.query_selector("canvas")
    viewer.page.evaluate("device.destroy()" if has_webgpu else LOSE_CONTEXT)
    viewer.until("a new canvas", lambda: not canvas.evaluate("it => it.isConnected"))
    viewer.red_ball()
    viewer.save("after.csv")
    assert viewer.status() == before
    viewer.press("Space")
    viewer.runs_to(float(before.split()[-2]) + 0.2)


def trial(viewer, button):
    viewer.press("Space")
    viewer.page.locator("canvas").click(position={"x": button[0], "y": button[1]})
    viewer.says("Testing: [1-9]")
    viewer.until("the verdict", lambda: not viewer.status().startswith("Testing"))
    viewer.press("Enter")
    return viewer.until("the report", viewer.clipboard)


@slow
@pytest.mark.parametrize("has_webgpu", [True, False])
def test_compare_agrees(new_viewer, has_webgpu):
    report = trial(new_viewer(has_webgpu).open("?scene=incline"), COMPARE)
    assert f"The {'GPU' if has_webgpu else 'CPU stepper'} agrees with the reference" in report, report
    assert ("software adapter" in report) == has_webgpu
    print(report)


@slow
def test_a_step_takes_the_dispatches_and_the_traffic_that_it_does_on_the_desktop(new_viewer):
    report = trial(new_viewer().open("?scene=incline"), STRESS)
    assert re.search("Every run was sound.*software adapter", report), report
    dispatches, traffic = next(line.split()[3:5] for line in report.splitlines() if line.split()[0] == "10000")
    (expected,) = desktop("stress", "pile", "--balls", "10000", "--backend", "gpu")
    # When the lists are rebuilt depends on how late the GPU reports, which moves both a little.
    assert float(dispatches) == pytest.approx(expected["dispatches_per_step"], rel=0.05)
    assert float(traffic) == pytest.approx(expected["traffic_per_ball_step"], rel=0.05)
    print(report, expected["dispatches_per_step"], expected["traffic_per_ball_step"])
