"use strict";

// Charts of bytes against op numbers. Canvas, since SVG crawls at ten thousand rectangles.

const MARGIN = { left: 62, right: 8, top: 18, bottom: 20 };
const UNITS = ["B", "KiB", "MiB", "GiB", "TiB"];
const SHORTEST_DRAG = 5;

function themed(name) {
  return getComputedStyle(document.documentElement).getPropertyValue(`--${name}`);
}

function formatBytes(bytes, isRounded = false) {
  let unit = 0;
  while (bytes >= 1024 ** (unit + 1) && unit + 1 < UNITS.length) unit += 1;
  const scaled = bytes / 1024 ** unit;
  return `${isRounded || !unit ? +scaled.toFixed(3) : scaled.toFixed(2)} ${UNITS[unit]}`;
}

function ticks([low, high], step) {
  const found = [];
  for (let tick = Math.ceil(low / step) * step; tick <= high; tick += step) found.push(tick);
  return found;
}

/** The range [low, high] of an axis, which zooms within its whole extent. */
class Axis {
  constructor(extent) {
    this.extent = Math.max(extent, 1);
    this.reset();
  }

  reset() {
    this.range = [0, this.extent];
  }

  get span() {
    return this.range[1] - this.range[0];
  }

  at(fraction) {
    return this.range[0] + fraction * this.span;
  }

  fraction(value) {
    return (value - this.range[0]) / this.span;
  }

  zoom(from, to) {
    const [low, high] = [this.at(Math.min(from, to)), this.at(Math.max(from, to))];
    if (high - low >= 1) this.range = [Math.max(low, 0), Math.min(high, this.extent)];
  }
}

/** Axes, zooming and pointing. `paint` draws the contents; `on` has `zoom`, `point` and `click`. */
class Chart {
  constructor(canvas, x, y, paint, on) {
    Object.assign(this, { canvas, x, y, paint, on, drag: null });
    canvas.addEventListener("pointerdown", (event) => {
      if (event.button === 0) this.drag = { from: this.locate(event), to: this.locate(event) };
    });
    canvas.addEventListener("pointermove", (event) => this.move(event));
    canvas.addEventListener("pointerup", (event) => this.release(event));
    canvas.addEventListener("pointerleave", (event) => {
      if (this.isDragging) this.release(event);
      this.drag = null;
      on.point(null, event);
    });
    canvas.addEventListener("wheel", (event) => this.scroll(event), { passive: false });
  }

  get width() {
    return this.canvas.clientWidth - MARGIN.left - MARGIN.right;
  }

  get height() {
    return this.canvas.clientHeight - MARGIN.top - MARGIN.bottom;
  }

  get isDragging() {
    return this.drag && Math.abs(this.drag.to.x - this.drag.from.x) * this.width >= SHORTEST_DRAG;
  }

  /** Where the pointer is, as fractions of the plot from its lower left corner. */
  locate(event) {
    const box = this.canvas.getBoundingClientRect();
    return {
      x: (event.clientX - box.left - MARGIN.left) / this.width,
      y: 1 - (event.clientY - box.top - MARGIN.top) / this.height,
    };
  }

  valuesAt({ x, y }) {
    const isInside = x >= 0 && x < 1 && y >= 0 && y <= 1;
    return isInside ? { position: this.x.at(x), bytes: this.y.at(y) } : null;
  }

  move(event) {
    if (this.drag) this.drag.to = this.locate(event);
    this.on.point(this.isDragging ? null : this.valuesAt(this.locate(event)), event);
    if (this.drag) this.draw();
  }

  release(event) {
    if (!this.drag) return;
    const { from, to } = Object.assign(this.drag, { to: this.locate(event) });
    const wasDragging = this.isDragging;
    this.drag = null;
    if (!wasDragging) return this.on.click(this.valuesAt(to));
    this.x.zoom(from.x, to.x);
    if (this.zoomsBytes(from, to)) this.y.zoom(from.y, to.y);
    this.on.zoom();
  }

  zoomsBytes(from, to) {
    return Math.abs(to.y - from.y) * this.height >= 4 * SHORTEST_DRAG;
  }

  scroll(event) {
    if (!event.ctrlKey && !event.metaKey) return;
    event.preventDefault();
    const [centre, factor] = [this.locate(event).x, event.deltaY < 0 ? 0.8 : 1.25];
    this.x.zoom(centre * (1 - factor), centre + (1 - centre) * factor);
    this.on.zoom();
  }

  draw() {
    const { canvas, width, height } = this;
    canvas.width = canvas.clientWidth * devicePixelRatio;
    canvas.height = canvas.clientHeight * devicePixelRatio;
    const context = canvas.getContext("2d");
    context.scale(devicePixelRatio, devicePixelRatio);
    context.translate(MARGIN.left, MARGIN.top);
    context.font = "11px system-ui, sans-serif";
    const plot = {
      context,
      width,
      x: (position) => this.x.fraction(position) * width,
      y: (bytes) => (1 - this.y.fraction(bytes)) * height,
    };
    this.drawAxes(plot);
    context.beginPath();
    context.rect(0, -MARGIN.top, width, height + MARGIN.top);
    context.clip();
    this.paint(plot);
    if (this.isDragging) {
      const { from, to } = this.drag;
      const [top, bottom] = this.zoomsBytes(from, to) ? [1 - from.y, 1 - to.y] : [0, 1];
      context.fillStyle = "#8884";
      context.fillRect(from.x * width, top * height, (to.x - from.x) * width, (bottom - top) * height);
    }
  }

  drawAxes({ context, width, x, y }) {
    const [rule, muted] = [themed("rule"), themed("muted")];
    context.textAlign = "right";
    for (const bytes of ticks(this.y.range, 2 ** Math.max(0, Math.ceil(Math.log2(this.y.span / 5))))) {
      context.fillStyle = rule;
      context.fillRect(0, Math.round(y(bytes)), width, 1);
      context.fillStyle = muted;
      context.fillText(formatBytes(bytes, true), -6, y(bytes) + 4);
    }
    const decade = 10 ** Math.max(0, Math.floor(Math.log10(this.x.span / 6)));
    const step = decade * [1, 2, 5, 10].find((factor) => this.x.span / (factor * decade) <= 8);
    context.textAlign = "center";
    for (const position of ticks(this.x.range, step)) {
      if (x(position) < width - 12) context.fillText(position || "op 0", x(position), this.height + 14);
    }
  }
}

/**
 * Gives each buffer a `bottom`. A slot has its real offset in its arena. Other addresses are
 * malloc's to choose, so those buffers are piled up for display, the longest-lived lowest.
 */
function pileUp(buffers, opCount) {
  // A segment tree of heights: `covered` holds for all of a node's span, `highest` for some of it.
  const leaves = 2 ** Math.ceil(Math.log2(opCount + 1));
  const [covered, highest] = [new Float64Array(2 * leaves), new Float64Array(2 * leaves)];
  const arenas = new Map(buffers.filter((each) => each.isArena).map((each) => [each.id, each]));
  const rank = (buffer) => (buffer.isArena ? opCount : 0) + buffer.last - buffer.first;
  const piled = buffers.filter((buffer) => !arenas.has(buffer.arena));
  for (const buffer of piled.sort((a, b) => rank(b) - rank(a))) {
    const [inside, above] = [[], []];
    let [low, high] = [leaves + buffer.first, leaves + buffer.last + 1];
    for (const leaf of [low, high - 1]) for (let node = leaf; node; node >>= 1) above.push(node);
    for (; low < high; low >>= 1, high >>= 1) {
      if (low & 1) inside.push(low++);
      if (high & 1) inside.push(--high);
    }
    buffer.bottom = Math.max(...inside.map((n) => highest[n]), ...above.map((n) => covered[n]));
    const top = buffer.bottom + buffer.bytes;
    for (const node of inside) covered[node] = highest[node] = top;
    for (const node of above) highest[node] = Math.max(highest[node], top);
  }
  for (const slot of buffers) {
    if (arenas.has(slot.arena)) slot.bottom = arenas.get(slot.arena).bottom + slot.offset;
  }
  return highest[1];
}
