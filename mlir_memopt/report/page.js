// The page. What comes from the module enters it only as text nodes.

const PALETTE = [
  "#4e79a7", "#f28e2b", "#59a14f", "#b07aa1", "#e15759", "#76b7b2",
  "#edc948", "#9c755f", "#ff9da7", "#a0cbe8", "#8cd17d", "#b6992d",
];
const ROWS_AT_A_TIME = 200;

const byId = (id) => document.getElementById(id);
const functions = JSON.parse(byId("data").textContent);
let shown = null;

function element(tag, className, ...children) {
  const made = document.createElement(tag);
  if (className) made.className = className;
  made.append(...children);
  return made;
}

/** The largest rows get a colour each. */
function colourOf(row, other) {
  return PALETTE[row] ?? other;
}

function definitions(pairs) {
  const given = pairs.filter(([, text]) => text);
  const parts = ([term, text, className]) => [element("dt", "", term), element("dd", className, text)];
  return element("dl", "", ...given.flatMap(parts));
}

function exactly(bytes) {
  return formatBytes(bytes) + (bytes >= 1024 ? ` (${bytes.toLocaleString("en-US")} bytes)` : "");
}

function describe(buffer) {
  return definitions([
    [buffer.isArena ? "Arena" : "Size", exactly(buffer.bytes)],
    ["Lower bound", buffer.lowerBound && exactly(buffer.lowerBound)],
    ["Count", buffer.count > 1 && `${buffer.count}, which a loop does not free`],
    ["Type", buffer.type],
    ["Offset", buffer.offset?.toLocaleString("en-US")],
    ["Lifetime", `ops ${buffer.first} to ${buffer.last}`],
    ["Line", buffer.line],
    ["Source", buffer.source, "source"],
    ...buffer.reasons.map((reason) => ["Not reused", reason]),
  ]);
}

function showTooltip(contents, event) {
  const tooltip = byId("tooltip");
  tooltip.hidden = !contents;
  if (!contents) return;
  tooltip.replaceChildren(contents);
  const fit = (at, size, room) => `${at + 14 + size < room ? at + 14 : Math.max(0, at - 14 - size)}px`;
  tooltip.style.left = fit(event.clientX, tooltip.offsetWidth, innerWidth);
  tooltip.style.top = fit(event.clientY, tooltip.offsetHeight, innerHeight);
}

/** One function, before or after optimizing: its live bytes above its buffers. */
class Stage {
  constructor(data, levelAxis, view) {
    Object.assign(this, { data, view });
    const title = (text) => element("h2", "", data.name ? `${data.name}: ${text.toLowerCase()}` : text);
    const [levels, buffers] = [element("canvas", "levels"), element("canvas", "buffers")];
    const isPlanned = data.buffers.some((buffer) => buffer.isArena);
    const second = isPlanned ? "Buffers by offset in the arena" : "Heap buffers, piled by lifetime";
    const advice = "Nothing to draw: the peak is not a number. Give shapes with --arg or --size.";
    this.element = element("section", "", title("Live bytes"));
    this.charts = [];
    if (data.peak === null) return void this.element.append(element("p", "muted", advice));
    this.element.append(levels, title(second), buffers);

    this.height = pileUp(data.buffers, data.opCount);
    const time = new Axis(data.opCount);
    const zoom = () => view.draw();
    this.charts = [
      new Chart(levels, time, levelAxis, (plot) => this.paintLevels(plot), {
        zoom,
        point: (at, event) => showTooltip(at && this.describeLevel(Math.floor(at.position)), event),
        click: () => view.choose(null, null),
      }),
      new Chart(buffers, time, new Axis(this.height), (plot) => this.paintBuffers(plot), {
        zoom,
        point: (at, event) => {
          const buffer = this.bufferAt(at);
          showTooltip(buffer && describe(buffer), event);
        },
        click: (at) => {
          const buffer = this.bufferAt(at);
          view.choose(buffer?.row ?? null, buffer);
        },
      }),
    ];
  }

  describeLevel(position) {
    const step = this.data.timeline.findLast(([from]) => from <= position);
    return definitions([["Op", `${position}`], ["Live", exactly(step?.[1] ?? 0)]]);
  }

  bufferAt(at) {
    if (!at) return null;
    const hits = this.data.buffers.filter(
      ({ first, last, bottom, bytes }) =>
        first <= at.position && at.position < last + 1 && bottom <= at.bytes && at.bytes < bottom + bytes,
    );
    return hits.find((buffer) => !buffer.isArena) ?? hits[0] ?? null;
  }

  paintLevels(plot) {
    const { context, x, y } = plot;
    const { timeline, opCount, peak, peakPosition } = this.data;
    context.beginPath();
    context.moveTo(x(0), y(0));
    timeline.forEach(([position, level], index) => {
      context.lineTo(x(position), y(level));
      context.lineTo(x(timeline[index + 1]?.[0] ?? opCount), y(level));
    });
    context.lineTo(x(opCount), y(0));
    context.fillStyle = themed("area");
    context.fill();
    context.strokeStyle = themed("curve");
    context.stroke();
    if (peakPosition === null) return;
    const at = this.markPeak(plot);
    if (at < 0 || at > plot.width) return;
    context.beginPath();
    context.arc(at, y(peak), 3.5, 0, 2 * Math.PI);
    context.fill();
    const isRight = at > plot.width / 2;
    context.textAlign = isRight ? "right" : "left";
    context.fillText(`peak ${formatBytes(peak)}`, at + (isRight ? -7 : 7), y(peak) - 6);
  }

  markPeak({ context, x, y }) {
    const at = x(this.data.peakPosition + 0.5);
    context.fillStyle = themed("peak");
    context.fillRect(Math.round(at), 0, 1, y(0));
    return at;
  }

  paintBuffers(plot) {
    const { context, width, x, y } = plot;
    const { row: chosenRow, buffer: chosen } = this.view.chosen;
    const other = themed("other");
    const outline = ({ first, last, bottom, bytes }) => {
      const [left, top] = [x(first), y(bottom + bytes)];
      return [left, top, x(last + 1) - left, y(bottom) - top];
    };
    for (const buffer of this.data.buffers) {
      const [left, top, across, down] = outline(buffer);
      if (buffer.isArena || left > width || left + across < 0) continue;
      context.globalAlpha = chosenRow === null || buffer.row === chosenRow ? 1 : 0.2;
      context.fillStyle = colourOf(buffer.row, other);
      const inset = (size) => (size > 3 ? size - 1 : Math.max(size, 0.5));
      context.fillRect(left, top, inset(across), inset(down));
    }
    context.globalAlpha = 1;
    context.strokeStyle = context.fillStyle = themed("ink");
    context.textAlign = "left";
    for (const arena of this.data.buffers.filter((buffer) => buffer.isArena)) {
      const [left, top, across, down] = outline(arena);
      context.strokeRect(left, top, across, down);
      const bound = arena.lowerBound === null ? "" : `, lower bound ${formatBytes(arena.lowerBound)}`;
      const isTopmost = arena.bottom + arena.bytes === this.height;
      if (isTopmost) context.fillText(`arena ${formatBytes(arena.bytes)}${bound}`, Math.max(left, 0), top - 5);
      if (!bound) continue;
      context.setLineDash([4, 3]);
      context.strokeRect(left, y(arena.bottom + arena.lowerBound), across, 0);
      context.setLineDash([]);
    }
    if (this.data.buffers.includes(chosen)) context.strokeRect(...outline(chosen));
    if (this.data.peakPosition !== null) this.markPeak(plot);
  }
}

/** The sortable table of places. */
class Table {
  constructor(data, view) {
    this.view = view;
    this.rows = data.rows.map((row, number) => ({ ...row, number }));
    this.limit = ROWS_AT_A_TIME;
    const text = (a, b) => (a < b ? -1 : +(a > b));
    const columns = [
      ["File", "", (a, b) => text(a.file, b.file) || a.line - b.line],
      ["Line", "figure", (a, b) => a.line - b.line],
      ...data.columns.map((name, at) => [name, "figure", (a, b) => a.cells[at][0] - b.cells[at][0], -1]),
      ["Source", "", (a, b) => text(a.source, b.source)],
    ];
    byId("columns").replaceChildren(...columns.map((column) => this.header(...column)));
    this.draw();
  }

  header(name, className, compare, firstDirection = 1) {
    const cell = element("th", className, element("button", "", name));
    cell.addEventListener("click", () => {
      const direction = { ascending: -1, descending: 1 }[cell.ariaSort] ?? firstDirection;
      for (const other of byId("columns").children) other.ariaSort = null;
      cell.ariaSort = direction > 0 ? "ascending" : "descending";
      this.rows.sort((a, b) => direction * compare(a, b) || a.number - b.number);
      this.draw();
    });
    return cell;
  }

  draw() {
    const wanted = byId("filter").value.toLowerCase();
    const matches = ({ file, line, source }) => `${file}:${line} ${source}`.toLowerCase().includes(wanted);
    const rows = this.rows.filter(matches);
    byId("rows").replaceChildren(...rows.slice(0, this.limit).map((row) => this.line(row)));
    byId("more").hidden = rows.length <= this.limit;
    byId("more").textContent = `Show more (${rows.length - this.limit} left)`;
  }

  line({ file, line, cells, source, number }) {
    const swatch = element("span", "swatch");
    swatch.style.background = colourOf(number, "var(--other)");
    const isChosen = number === this.view.chosen.row;
    const made = element(
      "tr",
      isChosen ? "chosen" : "",
      element("td", "", swatch, file),
      element("td", "figure", line ?? ""),
      ...cells.map(([, shown]) => element("td", "figure", shown)),
      element("td", "source", source),
    );
    made.addEventListener("click", () => this.view.choose(isChosen ? null : number, null));
    return made;
  }
}

class FunctionView {
  constructor(data) {
    this.chosen = { row: null, buffer: null };
    byId("heading").textContent = data.heading;
    byId("facts").replaceChildren(...data.facts.map((fact) => element("li", "", fact)));
    byId("details").hidden = true;
    const levelAxis = new Axis(Math.max(...data.stages.map((stage) => stage.peak)));
    this.stages = data.stages.map((stage) => new Stage(stage, levelAxis, this));
    this.charts = this.stages.flatMap((stage) => stage.charts);
    byId("stages").replaceChildren(...this.stages.map((stage) => stage.element));
    this.table = new Table(data, this);
    this.draw();
  }

  draw() {
    for (const chart of this.charts) chart.draw();
  }

  resetZoom() {
    for (const chart of this.charts) [chart.x, chart.y].forEach((axis) => axis.reset());
    this.draw();
  }

  choose(row, buffer) {
    this.chosen = { row, buffer };
    byId("details").hidden = !buffer;
    if (buffer) byId("details").replaceChildren(describe(buffer));
    this.table.draw();
    this.draw();
  }
}

function start() {
  document.querySelector("main").hidden = false;
  const choice = byId("function");
  choice.hidden = functions.length === 1;
  for (const { name } of functions) choice.append(new Option(`@${name}`));
  choice.addEventListener("change", () => (shown = new FunctionView(functions[choice.selectedIndex])));
  byId("filter").addEventListener("input", () => shown.table.draw());
  byId("reset").addEventListener("click", () => shown.resetZoom());
  byId("stages").addEventListener("dblclick", () => shown.resetZoom());
  byId("more").addEventListener("click", () => {
    shown.table.limit *= 4;
    shown.table.draw();
  });
  addEventListener("resize", () => shown.draw());
  matchMedia("(prefers-color-scheme: dark)").addEventListener("change", () => shown.draw());
  shown = new FunctionView(functions[0]);
}

if (functions.length) start();
