"""The HTML page, in headless Chromium."""

import os
import re
import shutil

import pytest
from conftest import shell

pytestmark = pytest.mark.slow

CLICK = """<script>
document.querySelector('#matrix button[title^="sub on"]').click();
setTimeout(() => document.querySelector('#map td.wrong-value').click(), 100);
</script>"""


def test_a_cell_shows_its_case_and_the_map_its_pattern(bcast):
    chromium = shutil.which("chromium") or pytest.skip("needs chromium")
    bcast.fake("smoke", "grid-onnx", faults="wrong@sub/f32/3x3x3x3/ refuse@sub/f32/1x3x3x3x3/", status=1)
    bcast("report", "out", "--expected", "expected")
    page = (bcast.folder / "out/index.html").read_text()
    assert not re.search(r"https?:|src=|href=", page)
    bcast.write("clicked.html", page + CLICK)
    command = [
        chromium,
        "--headless",
        "--disable-gpu",
        "--no-first-run",
        "--disable-background-networking",
        "--disable-component-update",
        "--disable-sync",
        f"--user-data-dir={bcast.folder / 'profile'}",
        "--virtual-time-budget=2000",
        "--dump-dom",
        *(["--no-sandbox"] if os.geteuid() == 0 else []),
    ]
    shown = shell(*command, (bcast.folder / "clicked.html").as_uri(), timeout=120)
    assert len(re.findall(r'<td class="wrong-value[^>]*>×', shown)) == 62
    assert len(re.findall(r'<td class="runtime-error[^>]*>/', shown)) == 62
    assert "<code>bcast run --target fake-1.0.0/cpu --case sub/f32/3x3x3x3/1 --expected expected</code>" in shown
    assert re.search(r'id="types".*f16.*f32', shown)
