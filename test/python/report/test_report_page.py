"""The HTML page, used as a person would in headless Chromium."""

import json
import os
import re
import subprocess
from html import unescape

import pytest

FLAGS = [
    "--headless",
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--window-size=1200,900",
    "--dump-dom",
]

PROBE = """<script>
const all = (selector) => [...document.querySelectorAll(selector)];
const column = (number) => all(`#rows td:nth-child(${number})`).map((cell) => cell.textContent);
function point(chart, types, position, bytes) {
  const box = chart.canvas.getBoundingClientRect();
  const clientX = box.left + MARGIN.left + chart.x.fraction(position) * chart.width;
  const clientY = box.top + MARGIN.top + (1 - chart.y.fraction(bytes)) * chart.height;
  for (const type of types.split(" ")) {
    chart.canvas.dispatchEvent(new PointerEvent(`pointer${type}`, { clientX, clientY }));
  }
}
const seen = {};
try { STEPS } catch (error) { seen.error = String(error); }
document.body.replaceChildren(element("output", "", JSON.stringify(seen)));
</script>"""


@pytest.fixture
def browse(chromium, tmp_path):
    """Report on a module, run `steps` in the page, and return what they put in `seen`."""

    def browse(text, steps, *flags):
        command = ["memopt-report", "-", "--html=-", *flags]
        html = subprocess.check_output(command, input=text, text=True, cwd=tmp_path)
        assert not re.search(r"https?:|\b(src|href)=", html)
        page = tmp_path / "page.html"
        page.write_text(html + PROBE.replace("STEPS", steps))
        flags = [*FLAGS, f"--user-data-dir={tmp_path / 'profile'}"]
        flags += ["--no-sandbox"] * (os.geteuid() == 0)
        done = subprocess.run(
            [chromium, *flags, page.as_uri()], capture_output=True, text=True, timeout=120
        )
        seen = json.loads(unescape(re.search("<output>(.*)</output>", done.stdout)[1]))
        assert "error" not in seen, seen["error"]
        return seen

    return browse


PRODUCTS = """
func.func @main(%x: memref<16x16xf32>) {
  %a = memref.alloc() : memref<16x16xf32> loc("net.py":2:0)
  %b = memref.alloc() : memref<16x64xf32> loc("net.py":1:0)
  %c = memref.alloc() : memref<16x16xf32> loc("lib.py":9:0)
  linalg.matmul ins(%x, %x : memref<16x16xf32>, memref<16x16xf32>) outs(%a : memref<16x16xf32>)
  linalg.matmul ins(%a, %a : memref<16x16xf32>, memref<16x16xf32>) outs(%c : memref<16x16xf32>)
  linalg.matmul ins(%c, %c : memref<16x16xf32>, memref<16x16xf32>) outs(%x : memref<16x16xf32>)
  return
}"""


def test_pointing_sorting_and_zooming(browse, tmp_path):
    (tmp_path / "net.py").write_text("wide = expand(x)\nsquare = x @ x\n")
    seen = browse(
        PRODUCTS,
        """
        const [before, after] = shown.stages, chart = before.charts[1];
        seen.scales = shown.stages.map((stage) => stage.charts[0].y.range[1]);
        point(chart, "move", 4, 2000);
        seen.tooltip = all("#tooltip dd").map((each) => each.textContent);
        const slot = after.data.buffers.find((buffer) => buffer.line === "lib.py:9");
        point(after.charts[1], "down up", slot.first + 0.5, slot.bottom + 512);
        seen.details = all("#details dt").map((each) => each.textContent);
        seen.chosen = all(".chosen td")[0].textContent;
        seen.lines = [column(2)];
        for (const _ of "ab") all("th button")[0].click(), seen.lines.push(column(2));
        point(chart, "down", 2, 1000), point(chart, "move up", 5, 1000);
        seen.zoomed = before.charts[0].x.range.map(Math.round);
        byId("reset").click();
        seen.reset = before.charts[0].x.range;
        """,
        "--optimize",
    )
    assert seen["scales"] == [6144, 6144]
    assert seen["tooltip"] == [
        "4.00 KiB (4,096 bytes)",
        "memref<16x64xf32>",
        "ops 1 to 6",
        "net.py:1",
        "wide = expand(x)",
    ]
    assert {"Offset", "Not reused"} <= set(seen["details"])
    assert seen["chosen"] == "lib.py"
    by_size, ascending, descending = seen["lines"]
    assert by_size[0] == "1"
    assert ascending[-3:] == ["9", "1", "2"]
    assert descending == ascending[::-1]
    assert (seen["zoomed"], seen["reset"]) == ([2, 5], [0, 7])


def test_names_stay_text_and_formulas_need_no_chart(browse):
    name = "</script><i>&amp;$data<!--"
    text = f"""func.func @"{name}"(%n: index) {{
      %a = memref.alloc(%n) : memref<?xi8> loc("{name}":1:1)
      return
    }}"""
    steps = """seen.texts = [byId("heading").textContent, column(1)[0], column(3)[0]];
               seen.elements = all("i, canvas").length;"""
    assert browse(text, steps) == {"texts": [f"@{name}: peak arg0", name, "arg0"], "elements": 0}


def test_ten_thousand_buffers_pile_up_and_stay_quick(browse):
    def lines(n):
        yield f"%b{n} = memref.alloc() : memref<{1 + n % 97}xi8>"
        if n >= 30 and (n - 30) % 3:
            yield f"memref.dealloc %b{n - 30} : memref<{1 + (n - 30) % 97}xi8>"

    body = "\n".join(line for n in range(10_000) for line in lines(n))
    seen = browse(
        f"func.func @main() {{\n{body}\nreturn }}",
        """
        const start = performance.now();
        shown = new FunctionView(functions[0]);
        seen.milliseconds = performance.now() - start;
        const { buffers } = shown.stages[0].data;
        seen.counts = [buffers.length, column(1).length];
        const live = buffers.filter((each) => each.first <= 9000 && 9000 <= each.last);
        live.sort((a, b) => a.bottom - b.bottom);
        seen.overlap = live.some((each, n) => each.bottom + each.bytes > live[n + 1]?.bottom);
        """,
    )
    assert seen["counts"] == [10_000, 200]
    assert not seen["overlap"]
    assert seen["milliseconds"] < 3000
