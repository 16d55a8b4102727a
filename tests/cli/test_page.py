"""The HTML page, in headless Chromium, 400 pixels wide."""

import html
import json
import os
import re
import shutil

import pytest
from conftest import FAKE, ROOT, shell

pytestmark = pytest.mark.slow

NEXT, FEW = "fake-1.1.0+mine/cpu", "fake-1.2.0/cpu"

# The page is in a frame, since a window cannot be so narrow.
HARNESS = """<iframe style="width: 400px; height: 700px; border: 0"></iframe><pre></pre><script>
const frame = document.querySelector('iframe');
const pause = () => new Promise(done => setTimeout(done, 20));
const all = selector => [...frame.contentDocument.querySelectorAll(selector)];
const one = selector => all(selector)[0];
const texts = selector => all(selector).map(each => each.textContent);
const focused = () => frame.contentDocument.activeElement;
const address = () => frame.contentWindow.location.hash;
const press = key => focused().dispatchEvent(new KeyboardEvent('keydown', {key, bubbles: true}));
const choose = (id, value) => Object.assign(one(id), {value}).dispatchEvent(new Event('change'));
const isInSight = each => each.getBoundingClientRect().top > -2 && each.getBoundingClientRect().top < 700;
const fits = () => one('html').scrollWidth <= 400;
async function visit(hash) {
  for (const address of ['about:blank', PAGE + hash]) {
    await new Promise(done => Object.assign(frame, {onload: done, src: address}));
  }
  while (!one('#heading')) await pause();
}
(async () => { STEPS })().catch(error => error.stack).then(seen => {
  document.querySelector('pre').textContent = JSON.stringify(seen);
});
</script>"""


def browse(bcast, steps, page="out/index.html"):
    chromium = shutil.which("chromium") or pytest.skip("needs chromium")
    bcast.write("harness.html", HARNESS.replace("PAGE", repr((bcast.folder / page).as_uri())).replace("STEPS", steps))
    command = [
        chromium,
        "--headless",
        "--disable-gpu",
        "--no-first-run",
        "--disable-background-networking",
        "--disable-component-update",
        "--disable-sync",
        "--allow-file-access-from-files",
        f"--user-data-dir={bcast.folder / 'profile'}",
        "--virtual-time-budget=600000",
        "--dump-dom",
        *(["--no-sandbox"] if os.geteuid() == 0 else []),
    ]
    shown = shell(*command, (bcast.folder / "harness.html").as_uri(), timeout=200)
    seen = json.loads(html.unescape(re.search("<pre>(.*?)</pre>", shown, re.S)[1]))
    assert isinstance(seen, dict), seen
    return seen


@pytest.fixture
def report(bcast):
    """A silent defect that stays, a refusal that is fixed, a crash that is new, and a release that ran little."""
    bcast.add_fake("1.1.0", "mine")
    bcast.add_fake("1.2.0")
    message = {"MESSAGE": "</script><b>bold</b>"}
    bcast.fake("smoke", "grid-onnx", faults="wrong@sub/f32/3x3x3x3/ refuse@mul/f32/2x1/", status=1, **message)
    bcast.fake("smoke", "grid-onnx", faults="wrong@sub/f32/3x3x3x3/ segv@pow/f32/2x1/", target=NEXT, status=1)
    bcast.fake("--case", "sub/f32/2x3/3", target=FEW)
    bcast("report", "out", "--expected", "expected")
    assert not re.search(r"https?:|src=|href=", (bcast.folder / "out/index.html").read_text())
    return bcast


def test_a_defect_opens_on_its_map_and_a_link_brings_it_back(report):
    seen = browse(
        report,
        f"""await visit('#target={FAKE}');
        const seen = {{badges: texts('.badge'), first: isInSight(one('.defect'))}};
        one('.defect').click();
        Object.assign(seen, {{own: all('#map td.this').length, right: all('#map td.pass').length}});
        Object.assign(seen, {{detail: one('#detail').textContent, near: isInSight(one('#detail')), fits: fits()}});
        frame.contentWindow.navigator.clipboard.writeText = async text => seen.copied = text;
        one('.copy').click();
        one('#map').focus();
        press('ArrowUp');
        Object.assign(seen, {{picked: one('#case').textContent, link: address()}});
        await visit(seen.link);
        seen.restored = one('#case').textContent;
        all('.defect')[1].click();
        return {{...seen, message: one('#detail').textContent, bold: all('b').length}};""",
    )
    assert seen["badges"] == ["Wrong value, silently", "Runtime error"]
    assert seen["first"] and seen["near"] and seen["fits"]
    assert (seen["own"], seen["right"] > 3000) == (62, True)
    for words in ["Witness: the simplest", "Twins: cases", "Has it: fake-1.0.0, fake-1.1.0+mine", "n is an extent"]:
        assert words in seen["detail"]
    assert "wrong-value" in report(*seen["copied"].split()[1:], faults="wrong@sub/f32/3x3x3x3/", status=1)
    assert seen["restored"] == seen["picked"]
    assert ": right" in seen["picked"]
    assert re.fullmatch(r"#[\w=&/.%-]*cell=[\w.]*[a-z0-9]", seen["link"])
    assert "</script><b>bold</b>" in seen["message"]
    assert seen["bold"] == 0


def test_releases_are_compared_and_few_cases_are_flagged(report):
    seen = browse(
        report,
        f"""await visit('#target={FAKE}');
        choose('#versus', '{NEXT}');
        await visit(address());
        const seen = {{lists: all('section').map(each => each.textContent)}};
        one('.defect').click();
        seen.map = all('#map td.this').length;
        await visit('#target={FEW}');
        seen.few = texts('.warning');
        seen.mark = one('#matrix [title^="sub on {FEW}"]').textContent;
        await visit('#target=nobody&op=nothing&defect=none');
        return {{...seen, message: one('#message').textContent, shown: all('.defect').length}};""",
    )
    new, fixed, still = seen["lists"]
    assert re.match(r"New \(1\).*Crash", new) and re.match(r"Fixed \(1\).*Runtime error", fixed)
    assert re.match(r"Still there \(1\).*Wrong value", still)
    assert seen["map"] > 0
    assert "ran 1 case. That is few" in seen["few"][0]
    assert seen["mark"] == "☑️°"
    assert re.search(r"Cases run \| 5,684 \| 5,684 \| 1 \|(.|\n)*☑️°", (report.folder / "out/README.md").read_text())
    assert all(f"“{name}”" in seen["message"] for name in ["nobody", "nothing", "none"])


def test_the_keyboard_keeps_its_place(report):
    seen = browse(
        report,
        f"""await visit('#target={FAKE}&matrix=open');
        const stops = () => all('button, select, summary, table').filter(each => each.tabIndex >= 0).length;
        const seen = {{stops: stops(), fits: fits()}};
        one('#matrix [tabindex="0"]').focus();
        ['ArrowDown', 'ArrowRight'].forEach(press);
        focused().click();
        Object.assign(seen, {{heading: focused().textContent, near: isInSight(one('.defect'))}});
        one('#op').focus();
        choose('#op', '');
        seen.menu = focused().id;
        one('.defect').focus();
        press('ArrowDown');
        focused().click();
        return {{...seen, opened: focused().textContent, expanded: focused().ariaExpanded}};""",
    )
    assert seen["stops"] == 6
    assert seen["fits"] and seen["near"]
    assert (seen["heading"], seen["menu"], seen["expanded"]) == (f"sub on {NEXT}", "op", "true")
    assert seen["opened"].startswith("Crash")


def test_each_bug_of_the_published_matrix_leads_to_a_map_that_shows_it(bcast):
    seen = browse(
        bcast,
        """await visit('');
        const seen = {cells: 0, amiss: []};
        for (const target of data().targets) {
          for (const [op, [mark]] of Object.entries(target.ops)) {
            const has = each => each.status < 3 && each.ops.some(([number]) => data().ops[number] === op);
            seen.cells += mark === 0;
            if (mark === 0 && !target.defects.some(has)) seen.amiss.push(`${target.name} ${op}`);
          }
          target.defects.forEach((defect, number) => {
            const cells = frame.contentWindow.cellsOf(data().texts, target.maps[defect.map], number);
            if (![...cells.values()].some(cell => cell.kind === 'this')) seen.amiss.push(data().texts[defect.id]);
          });
        }
        function data() { return frame.contentWindow.eval('data'); }
        return {...seen, first: one('.badge').textContent};""",
        ROOT / "reports/published/index.html",
    )
    assert seen["cells"] > 100
    assert (seen["amiss"], seen["first"]) == ([], "Wrong value, silently")
