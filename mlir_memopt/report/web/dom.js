// Elements, colours and byte counts. What comes from the module enters the page only as text nodes.

const PALETTE = [
  "#4e79a7", "#f28e2b", "#59a14f", "#b07aa1", "#e15759", "#76b7b2",
  "#edc948", "#9c755f", "#ff9da7", "#a0cbe8", "#8cd17d", "#b6992d",
];
const UNITS = ["B", "KiB", "MiB", "GiB", "TiB"];
// Rounds as Python does, so that 3.125 MiB is 3.12 MiB here and in the terminal.
const TWO_DECIMALS = new Intl.NumberFormat("en-US", {
  minimumFractionDigits: 2,
  maximumFractionDigits: 2,
  roundingMode: "halfEven",
  useGrouping: false,
});

const byId = (id) => document.getElementById(id);

function element(tag, className, ...children) {
  const made = document.createElement(tag);
  if (className) made.className = className;
  made.append(...children);
  return made;
}

function themed(name) {
  return getComputedStyle(document.documentElement).getPropertyValue(`--${name}`);
}

/** The largest rows get a colour each. */
function colourOf(row, other) {
  return PALETTE[row] ?? other;
}

/** The index in `UNITS` of the largest unit that is at most `bytes`. */
function unitFor(bytes) {
  return Math.max(0, UNITS.findLastIndex((_, unit) => bytes >= 1024 ** unit));
}

function formatBytes(bytes) {
  const unit = unitFor(bytes);
  return `${unit ? TWO_DECIMALS.format(bytes / 1024 ** unit) : bytes} ${UNITS[unit]}`;
}

function exactly(bytes) {
  return formatBytes(bytes) + (bytes >= 1024 ? ` (${bytes.toLocaleString("en-US")} bytes)` : "");
}

/** A list of [term, text, class], without those that have no text. */
function definitions(entries) {
  const parts = ([term, text, className]) => [element("dt", "", term), element("dd", className, text)];
  return element("dl", "", ...entries.filter(([, text]) => text).flatMap(parts));
}

function describeBuffer(buffer) {
  return definitions([
    [buffer.isArena ? "Arena" : "Size", buffer.bytes === null ? buffer.size : exactly(buffer.bytes)],
    ["Lower bound", buffer.lowerBound && exactly(buffer.lowerBound)],
    ["Count", buffer.count > 1 && `${buffer.count}, which a loop does not free`],
    ["Type", buffer.type],
    ["Kind", buffer.kind === "slot" ? "slot of an arena" : buffer.kind],
    ["Offset", buffer.offset?.toLocaleString("en-US")],
    ["Lifetime", `ops ${buffer.first} to ${buffer.last}`],
    ["From", buffer.place],
    ["Source", buffer.source, "source"],
    ...buffer.reasons.map((reason) => ["Not reused", reason]),
  ]);
}

/** Shows `contents` beside a point of the window, or hides the tooltip if there are none. */
function showTooltip(contents, point) {
  const tooltip = byId("tooltip");
  tooltip.hidden = !contents;
  if (!contents) return;
  tooltip.replaceChildren(contents);
  const fit = (at, size, room) => `${at + 14 + size < room ? at + 14 : Math.max(0, at - 14 - size)}px`;
  const { clientWidth, clientHeight } = document.documentElement;
  tooltip.style.left = fit(point.clientX, tooltip.offsetWidth, clientWidth);
  tooltip.style.top = fit(point.clientY, tooltip.offsetHeight, clientHeight);
}
