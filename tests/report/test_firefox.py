"""Each kind of page, from disk, in the Firefox that is installed, which Playwright cannot drive."""

import json
import os
import shutil
import subprocess
import threading

import pytest

from constellation_report import build
from constellation_report.resources import SAMPLE_PROJECTS

pytestmark = pytest.mark.browser

# It stands before the page's Content-Security-Policy, which would forbid it.
PROBE = """<script>
const errors = [];
addEventListener("error", (event) => errors.push(event.message));
addEventListener("unhandledrejection", (event) => errors.push(String(event.reason)));
addEventListener("securitypolicyviolation", (event) => errors.push(event.violatedDirective));
const poll = setInterval(() => {
  if (!document.body || document.body.getAttribute("aria-busy") === "true") return;
  if (document.querySelector("object")) return;
  clearInterval(poll);
  const drawn = [...document.querySelectorAll("[data-view]")].map((part) =>
    [part.dataset.view, part.querySelectorAll("svg path, tbody tr").length]);
  const home = document.querySelector("#home")?.getAttribute("href");
  dump(`\\nPROBE ${JSON.stringify({ errors, drawn, home })}\\n`);
  location = NEXT;
}, 200);
</script>"""
PREFERENCES = {
    "browser.dom.window.dump.enabled": True,
    "browser.preonboarding.enabled": False,
    "datareporting.policy.dataSubmissionEnabled": False,
    "network.dns.disabled": True,
}


@pytest.fixture
def firefox(tmp_path):
    found = shutil.which("firefox-esr") or shutil.which("firefox")
    if not found:
        (pytest.fail if os.environ.get("CI") else pytest.skip)("Firefox is not on PATH")
    (profile := tmp_path / "profile").mkdir()
    lines = (f"user_pref({json.dumps(k)}, {json.dumps(v)});\n" for k, v in PREFERENCES.items())
    (profile / "user.js").write_text("".join(lines))
    return [found, "--headless", "--no-remote", "--profile", profile]


def probed(command, pages):
    """What the probe saw on each page, which then opens the next."""
    for page, following in zip(
        pages, [*(p.as_uri() for p in pages[1:]), "about:blank"], strict=True
    ):
        probe = PROBE.replace("NEXT", json.dumps(following))
        page.write_bytes(page.read_bytes().replace(b"<head>", b"<head>" + probe.encode(), 1))
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL}
    with subprocess.Popen([*command, pages[0].as_uri()], **pipes) as process:
        (timer := threading.Timer(180, process.kill)).start()
        reports = (json.loads(line[6:]) for line in process.stdout if line.startswith(b"PROBE "))
        try:
            return [report for _, report in zip(pages, reports, strict=False)]
        finally:
            timer.cancel()
            process.terminate()


def test_every_kind_of_page_draws_without_an_error(firefox, tmp_path):
    pages = []
    for sample in ("leukemia", "chromatin", "cell-types"):
        built = build(SAMPLE_PROJECTS / sample, out=tmp_path / sample)
        pages += [built.site / "index.html", built.comparisons[-1].folder / "index.html"]
    seen = probed(firefox, pages)
    assert [page["errors"] for page in seen] == [[]] * len(pages)
    assert [page["home"] for page in seen[1::2]] == ["../index.html"] * 3
    drawn = [(view, shapes) for page in seen for view, shapes in page["drawn"]]
    assert {view.partition("/")[0] for view, _ in drawn} >= {"constellation", "signal", "mem"}
    assert [view for view, shapes in drawn if not shapes] == []
