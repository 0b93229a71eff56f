"""Timing a report in Chromium."""

from collections.abc import Callable
from pathlib import Path

from playwright.sync_api import Page, sync_playwright

from benchmarks.harness import program

CLICKS = 10
Select = Callable[[Page, int], None]
"""Makes the click of this number."""

# Times, on the page's own clock, how long the page stays busy after it opens and after each click.
_STOPWATCH = """
window.waits = [];
const finish = (start) => requestAnimationFrame(() => {
  if (document.body?.getAttribute('aria-busy') !== 'false') finish(start);
  else setTimeout(() => waits.push(performance.now() - start));
});
finish(0);
addEventListener('click', (event) => finish(event.timeStamp), true);
"""


def waits(path: Path, select: Select) -> list[float]:
    """Milliseconds to open the page, and to show each selection."""
    chromium = program("chromium", "chromium-browser", "google-chrome")
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(
            executable_path=chromium, args=["--disable-background-networking"]
        )
        page = browser.new_page(viewport={"width": 1440, "height": 900})
        page.wait_for_timeout(1000)  # The browser's own start is not the page's.
        page.add_init_script(_STOPWATCH)
        page.goto(path.as_uri())
        for click in range(CLICKS):
            page.wait_for_function(f"() => waits.length > {click}")
            select(page, click)
        page.wait_for_function(f"() => waits.length > {CLICKS}")
        return page.evaluate("waits")
