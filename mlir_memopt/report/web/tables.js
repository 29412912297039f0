// The tables: rows of the program, and lists of buffers.

const naturally = new Intl.Collator("en", { numeric: true }).compare;

/**
 * Shows `limit` entries at first. A column has a `title`, a `className`, the `text` of an entry,
 * and to be sortable a `compare`. The first cell holds a button, so that Tab reaches each entry.
 */
class Table {
  constructor(columns, entries, limit, on) {
    const used = columns.filter((column) => entries.some((entry) => column.text(entry)));
    Object.assign(this, { columns: used, entries, limit, on, sorted: entries, filter: () => true });
    this.header = element("tr", "", ...used.map((column) => this.headerCell(column)));
    this.body = element("tbody");
    this.more = element("button", "more");
    this.more.addEventListener("click", () => {
      const firstNew = this.limit;
      this.limit = Math.max(4 * this.limit, 200);
      this.draw();
      this.body.rows[firstNew].querySelector("button").focus();
    });
    const table = element("table", "", element("thead", "", this.header), this.body);
    this.element = element("div", "", element("div", "scroller", table), this.more);
    this.draw();
  }

  headerCell({ title, className, compare }) {
    const cell = element("th", className === "figure" ? className : "", compare ? element("button", "", title) : title);
    if (!compare) return cell;
    cell.addEventListener("click", () => {
      const direction = { ascending: -1, descending: 1 }[cell.ariaSort] ?? (className === "figure" ? -1 : 1);
      for (const other of this.header.children) other.ariaSort = null;
      cell.ariaSort = direction > 0 ? "ascending" : "descending";
      this.sorted = this.entries.toSorted((a, b) => direction * compare(a, b));
      this.draw();
    });
    return cell;
  }

  draw() {
    const entries = this.sorted.filter(this.filter);
    this.buttons = new Map();
    this.body.replaceChildren(...entries.slice(0, this.limit).map((entry) => this.row(entry)));
    this.more.hidden = entries.length <= this.limit;
    this.more.textContent = `Show more (${entries.length - this.limit} left)`;
    this.markChosen();
  }

  row(entry) {
    const swatch = element("span", "swatch");
    swatch.style.background = colourOf(this.on.rowOf(entry), "var(--other)");
    const [first, ...others] = this.columns;
    const button = element("button", "", swatch, first.text(entry));
    button.title = first.hint?.(entry) ?? "";
    this.buttons.set(entry, button);
    const cells = others.map((column) => element("td", column.className, column.text(entry)));
    const row = element("tr", "", element("td", first.className, button), ...cells);
    row.addEventListener("click", () => this.on.choose(entry));
    return row;
  }

  /** Leaves the rows in place, so that the keyboard's focus stays on its own. */
  markChosen() {
    for (const [entry, button] of this.buttons) button.ariaPressed = this.on.isChosen(entry);
  }
}

function placeTable({ placeTitle, columns, rows }, view) {
  const textual = (title, key, className) => ({
    title,
    className,
    text: (row) => row[key],
    compare: (a, b) => naturally(a[key], b[key]),
  });
  const figure = (title, at) => ({
    title,
    className: "figure",
    text: (row) => row.cells[at][1],
    compare: (a, b) => a.cells[at][0] - b.cells[at][0],
  });
  const place = { ...textual(placeTitle, "label"), hint: (row) => row.file };
  const isChosen = (row) => view.chosen?.row === row.number;
  return new Table(
    [place, ...columns.map(figure), textual("Source", "source", "source")],
    rows.map((row, number) => ({ ...row, number })),
    25,
    {
      rowOf: (row) => row.number,
      isChosen,
      choose: (row) => view.choose(isChosen(row) && !view.chosen.buffer ? null : { row: row.number }),
    },
  );
}

/** Each entry has a `buffer`. */
function bufferTable(columns, entries, view, rowToKeep) {
  return new Table(columns, entries, 12, {
    rowOf: ({ buffer }) => buffer.row,
    isChosen: ({ buffer }) => view.chosen?.buffer === buffer,
    choose: ({ buffer }) => view.choose({ row: rowToKeep ?? buffer.row, buffer }),
  });
}

function peakTable(placeTitle, stage, side, view) {
  const entries = side.atPeak.map(([index, share, contents]) => ({ buffer: stage.buffers[index], share, contents }));
  const columns = [
    { title: "Bytes", text: ({ share }) => share },
    { title: "Buffer", text: ({ contents }) => contents },
    { title: placeTitle, text: ({ buffer }) => (buffer.isArena ? "" : buffer.place) },
    { title: "Not reused because", className: "rest", text: ({ buffer }) => buffer.reasons.at(-1) ?? "" },
  ];
  return bufferTable(columns, entries, view);
}

/** The buffers that are made or used in a row, largest first. */
function rowTable(row, buffers, view) {
  const entries = buffers.map((buffer) => ({ buffer })).sort((a, b) => b.buffer.bytes - a.buffer.bytes);
  const role = (buffer) => (["argument", "global"].includes(buffer.kind) ? buffer.kind : buffer.row === row ? "made" : "used");
  const columns = [
    { title: "Bytes", text: ({ buffer }) => buffer.size },
    { title: "Buffer", text: ({ buffer }) => buffer.type },
    { title: "Here", text: ({ buffer }) => role(buffer) },
  ];
  return bufferTable(columns, entries.sort((a, b) => (b.buffer.row === row) - (a.buffer.row === row)), view, row);
}
