// Puts the page together for one function at a time, and keeps what is chosen and zoomed.

const { functions, tradeOff } = JSON.parse(byId("data").textContent);
let shown = null;

class FunctionView {
  constructor(data) {
    this.data = data;
    /** Null, or the number of a `row` and perhaps one `buffer`. */
    this.chosen = null;
    this.opAxes = new OpAxes(data.stages, data.matches);
    byId("heading").textContent = data.heading;
    byId("facts").replaceChildren(...data.facts.map((fact) => element("li", "", fact)));
    this.addCharts();
    this.addTables();
    this.choose(null);
  }

  addCharts() {
    const { pools, stages } = this.data;
    const panels = pools.map(({ kind, sides }) =>
      sides.map((side, at) => new Panel(POOL_WORDS[kind], stages[at], side, this.opAxes.axes[at], this)),
    );
    byId("pools").replaceChildren(...panels.map((pair) => element("div", "pool", ...pair.map((each) => each.element))));
    this.panels = panels.flat();
    this.charts = this.panels.flatMap((panel) => panel.charts);
    byId("zoom").hidden = !this.charts.length;
  }

  addTables() {
    const { pools, stages, placeTitle, rows } = this.data;
    this.places = placeTable(this.data, this);
    this.filter();
    byId("place-title").textContent = rows.length ? `By ${placeTitle.toLowerCase()}` : "";
    byId("places").replaceChildren(this.places.element);
    this.tables = [this.places];
    byId("at-peak").replaceChildren();
    for (const { kind, sides } of pools) {
      for (const [at, stage] of [...stages.entries()].reverse()) {
        if (!sides[at].atPeak.length) continue;
        const table = peakTable(placeTitle, stage, sides[at], this);
        const when = stage.name && ` ${stage.name.toLowerCase()} optimizing`;
        byId("at-peak").append(element("h2", "", POOL_WORDS[kind].atPeak + when), table.element);
        this.tables.push(table);
      }
    }
  }

  filter() {
    const wanted = byId("filter").value.toLowerCase();
    this.places.filter = ({ label, file, source }) => `${label} ${file ?? ""} ${source}`.toLowerCase().includes(wanted);
    this.places.draw();
  }

  draw() {
    for (const panel of this.panels) panel.draw();
  }

  /** A chart has zoomed this axis of ops. */
  follow(axis) {
    this.opAxes.follow(axis);
    this.draw();
  }

  reset() {
    for (const chart of this.charts) {
      chart.x.reset();
      chart.y.reset();
      chart.cursor = null;
    }
    showTooltip(null);
    this.choose(null);
  }

  /** For each stage, the buffers that are made or used in a row. */
  buffersByStage(row) {
    const indices = this.data.rows[row]?.buffers ?? [];
    return indices.map((each, at) => each.map((index) => this.data.stages[at].buffers[index]));
  }

  buffersOf(row) {
    return this.buffersByStage(row).flat();
  }

  choose(chosen) {
    const details = byId("details");
    const isFromDetails = details.contains(document.activeElement);
    const isSameRow = chosen && this.chosen?.row === chosen.row;
    if (chosen && !isFromDetails) this.opener = document.activeElement;
    this.chosen = chosen ?? null;
    if (!isSameRow) this.describeRow(chosen?.row);
    this.bufferDetails.replaceChildren(chosen?.buffer ? describeBuffer(chosen.buffer) : "");
    details.hidden = !chosen;
    if (chosen) details.scrollTop = 0;
    else if (isFromDetails) this.opener?.focus();
    for (const table of [...this.tables, ...this.rowTables]) table.markChosen();
    this.draw();
    // Where the details are stacked, they may be far from the row that was chosen.
    if (chosen && byId("tables").contains(this.opener)) details.scrollIntoView({ block: "nearest" });
  }

  describeRow(number) {
    const row = this.data.rows[number];
    this.bufferDetails = element("div");
    this.rowTables = [];
    byId("detail").replaceChildren(this.bufferDetails);
    if (!row) return;
    byId("detail").append(element("h2", "", row.label), element("div", "source", row.source));
    this.buffersByStage(number).forEach((buffers, at) => {
      const { name } = this.data.stages[at];
      const count = `${buffers.length} buffer${buffers.length === 1 ? "" : "s"}`;
      const table = rowTable(number, buffers, this);
      byId("detail").append(element("h3", "", name ? `${name}: ${count}` : count), table.element);
      this.rowTables.push(table);
    });
  }
}

/** The address holds the number of the function, so that Back and Reload return to it. */
function showFunctionOfAddress() {
  const wanted = Number(location.hash.slice(1));
  const number = wanted in functions ? wanted : 0;
  byId("function").selectedIndex = number;
  if (shown?.data !== functions[number]) shown = new FunctionView(functions[number]);
}

function start() {
  document.querySelector("main").hidden = false;
  const menu = byId("function");
  menu.hidden = functions.length === 1;
  for (const { name } of functions) menu.append(new Option(`@${name}`));
  menu.addEventListener("change", () => {
    location.hash = menu.selectedIndex;
    showFunctionOfAddress();
  });
  const actions = {
    "zoom-in": () => shown.charts[0].scale(ZOOM_IN),
    "zoom-out": () => shown.charts[0].scale(1 / ZOOM_IN),
    earlier: () => shown.charts[0].pan(-0.5),
    later: () => shown.charts[0].pan(0.5),
    reset: () => shown.reset(),
    close: () => shown.choose(null),
  };
  for (const [id, action] of Object.entries(actions)) byId(id).addEventListener("click", action);
  byId("filter").addEventListener("input", () => shown.filter());
  addEventListener("keydown", (event) => event.key === "Escape" && shown.reset());
  addEventListener("hashchange", showFunctionOfAddress);
  addEventListener("pageshow", showFunctionOfAddress);
  addEventListener("resize", () => shown.draw());
  matchMedia("(prefers-color-scheme: dark)").addEventListener("change", () => shown.draw());
  showFunctionOfAddress();
  if (tradeOff.points.length) showTradeOff(tradeOff);
}

if (functions.length) start();
