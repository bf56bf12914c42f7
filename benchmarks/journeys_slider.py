"""How long a cost slider takes to change the headline, in Chromium.

    python -m benchmarks.journeys_slider ADDRESS

ADDRESS is that of a "Sample size and costs" page with a finished run.
"""

import shutil
import statistics
import sys

from playwright.sync_api import sync_playwright

# Timed in the page, from the key's press until the headline's figures have changed.
_WATCH = """() => {
    const main = document.querySelector('[data-testid="stMain"]');
    const read = () => [...main.querySelectorAll('[data-testid="stMetricValue"]')]
        .map(figure => figure.textContent).join();
    const before = read();
    let pressed;
    addEventListener("keydown", () => pressed = performance.now(), {once: true, capture: true});
    window.answered = new Promise(done => new MutationObserver(() => {
        if (read() !== before) done(performance.now() - pressed);
    }).observe(main, {subtree: true, childList: true, characterData: true}));
}"""


def main(address: str) -> None:
    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=shutil.which("chromium")).new_page()
        page.goto(address)
        slider = page.get_by_test_id("stSlider").first.get_by_role("slider")
        slider.focus()
        milliseconds = []
        for key in ["ArrowRight"] * 5 + ["ArrowLeft"] * 5:
            page.wait_for_timeout(2000)
            page.evaluate(_WATCH)
            slider.press(key)
            milliseconds.append(page.evaluate("window.answered"))
    print(f"Median {statistics.median(milliseconds):.0f} ms, slowest {max(milliseconds):.0f} ms")


if __name__ == "__main__":
    main(sys.argv[1])
