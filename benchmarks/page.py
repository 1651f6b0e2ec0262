"""How soon Chromium shows the report on two listings, and how long it takes to paint a scroll.

    python -m benchmarks.page LEFT RIGHT

`benchmarks/diff_speed.py --keep FOLDER` leaves large listings to try.
"""

import shutil
import statistics
import sys
import tempfile
import time
from pathlib import Path

from playwright.sync_api import sync_playwright

import isatool

NEXT_FRAME = "new Promise((painted) => requestAnimationFrame(() => setTimeout(painted)))"
SCROLL = f"""async () => {{
  const frames = [];
  for (let step = 0; step < 200; step++) {{
    const start = performance.now();
    document.getElementById("scroller").scrollTop += 120;
    await {NEXT_FRAME};
    frames.push(performance.now() - start);
  }}
  return frames;
}}"""


def main():
    with tempfile.TemporaryDirectory() as folder, sync_playwright() as playwright:
        file = Path(folder, "page.html")
        diff = isatool.diff(*sys.argv[1:3], html=file)
        sizes = " and ".join(f"{side.counted.instructions:,}" for side in (diff.left, diff.right))
        print(f"{sizes} instructions, {file.stat().st_size / 1e6:.1f} MB")
        page = playwright.chromium.launch(executable_path=shutil.which("chromium")).new_page()
        openings = []
        for _ in range(5):
            page.goto("about:blank")
            start = time.perf_counter()
            page.goto(file.as_uri())
            page.evaluate(NEXT_FRAME)
            openings.append(time.perf_counter() - start)
        print(f"opens in {statistics.median(openings):.2f} s (the aim is 1 s)")
        page.evaluate("document.getElementById('unfold').click()")
        page.locator("#scroller").scroll_into_view_if_needed()
        frames = sorted(page.evaluate(SCROLL))
        print(f"a frame while scrolling: median {frames[100]:.0f} ms, 95th percentile {frames[190]:.0f} ms")


if __name__ == "__main__":
    main()
