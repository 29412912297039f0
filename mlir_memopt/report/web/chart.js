// A chart of bytes against op numbers, and what the mouse and the keyboard do in it.

const SHORTEST_DRAG = 5;
const ZOOM_IN = 2 / 3;
const KEY_STEPS = { ArrowLeft: -1, ArrowDown: -1, ArrowRight: 1, ArrowUp: 1 };
const KEY_ZOOMS = { "+": ZOOM_IN, "=": ZOOM_IN, "-": 1 / ZOOM_IN };

/**
 * Axes, zooming, pointing and the keyboard. A subclass has `paint`, and says what there is to
 * point at: `items` in the order of the arrow keys, `itemAt`, `extentOf`, `describe` and `choose`.
 */
class Chart {
  constructor(className, label, x, bands, view) {
    const canvas = element("canvas", className);
    Object.assign(canvas, { tabIndex: 0, role: "application", ariaLabel: label });
    const top = bands.at(-1).bottom + bands.at(-1).height;
    Object.assign(this, { canvas, x, y: new Axis(top), bands, view, left: 0, drag: null, cursor: null });
    canvas.addEventListener("pointerdown", (event) => {
      if (event.button === 0) this.drag = { from: this.locate(event), to: this.locate(event) };
    });
    canvas.addEventListener("pointermove", (event) => this.move(event));
    canvas.addEventListener("pointerup", (event) => this.release(event));
    canvas.addEventListener("pointerleave", (event) => {
      if (this.isDragging) this.release(event);
      this.drag = null;
      showTooltip(null);
    });
    canvas.addEventListener("dblclick", () => view.reset());
    canvas.addEventListener("wheel", (event) => this.scroll(event), { passive: false });
    canvas.addEventListener("keydown", (event) => this.press(event));
    canvas.addEventListener("blur", () => this.moveCursor(null));
  }

  get width() {
    return this.canvas.clientWidth - this.left - MARGIN.right;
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
    const clamp = (fraction) => Math.min(Math.max(fraction, 0), 1);
    const x = (event.clientX - box.left - this.left) / this.width;
    const y = 1 - (event.clientY - box.top - MARGIN.top) / this.height;
    return { x: clamp(x), y: clamp(y), isInside: x === clamp(x) && y === clamp(y) };
  }

  /** The point of the window at which a position and a number of bytes are drawn. */
  pointAt(position, bytes) {
    const box = this.canvas.getBoundingClientRect();
    return {
      clientX: box.left + this.left + this.x.fraction(position) * this.width,
      clientY: box.top + MARGIN.top + (1 - this.y.fraction(bytes)) * this.height,
    };
  }

  itemUnder(event) {
    const { x, y, isInside } = this.locate(event);
    return isInside ? this.itemAt(this.x.at(x), this.y.at(y)) : null;
  }

  move(event) {
    if (this.drag) this.drag.to = this.locate(event);
    const item = this.isDragging ? null : this.itemUnder(event);
    showTooltip(item && this.describe(item), event);
    if (this.drag) this.draw();
  }

  release(event) {
    if (!this.drag) return;
    const { from, to } = Object.assign(this.drag, { to: this.locate(event) });
    const wasDragging = this.isDragging;
    this.drag = null;
    if (!wasDragging) return this.choose(this.itemUnder(event));
    if (this.zoomsBytes(from, to)) this.y.zoom(from.y, to.y);
    this.x.zoom(from.x, to.x);
    this.view.follow(this.x);
  }

  zoomsBytes(from, to) {
    return Math.abs(to.y - from.y) * this.height >= 4 * SHORTEST_DRAG;
  }

  /** Scales the range of ops by `factor`, around a fraction of the present one. */
  scale(factor, centre = 0.5) {
    this.x.zoom(centre * (1 - factor), centre + (1 - centre) * factor);
    this.view.follow(this.x);
  }

  pan(fraction) {
    this.x.zoom(fraction, fraction + 1);
    this.view.follow(this.x);
  }

  scroll(event) {
    if (!event.ctrlKey && !event.metaKey) return;
    event.preventDefault();
    this.scale(event.deltaY < 0 ? 0.8 : 1.25, this.locate(event).x);
  }

  press(event) {
    if (event.ctrlKey || event.metaKey || event.altKey) return;
    const { items, cursor } = this;
    if (event.key in KEY_ZOOMS) {
      this.scale(KEY_ZOOMS[event.key], cursor ? this.x.fraction(this.centreOf(cursor)[0]) : 0.5);
    } else if (event.key in KEY_STEPS) {
      const visible = items.find((item) => this.extentOf(item).right > this.x.range[0]);
      this.moveCursor(cursor ? (items[items.indexOf(cursor) + KEY_STEPS[event.key]] ?? cursor) : visible);
    } else if (event.key === "Enter" || event.key === " ") {
      this.choose(cursor);
    } else {
      return;
    }
    event.preventDefault();
  }

  /** The keyboard's counterpart to pointing at an item. */
  moveCursor(item) {
    this.cursor = item ?? null;
    if (!item) {
      showTooltip(null);
      return this.draw();
    }
    const { left, right, bottom, top } = this.extentOf(item);
    this.x.reveal(left, right);
    this.y.reveal(bottom, top);
    this.view.follow(this.x);
    showTooltip(this.describe(item), this.pointAt(...this.centreOf(item)));
  }

  /** Of the part of an item that is in view. */
  centreOf(item) {
    const { left, right, bottom, top } = this.extentOf(item);
    const middle = (low, high, { range }) => (Math.max(low, range[0]) + Math.min(high, range[1])) / 2;
    return [middle(left, right, this.x), middle(bottom, top, this.y)];
  }

  /** The left margin that the labels of the present ticks need. */
  get labelWidth() {
    return marginFor(this.canvas, byteTicks(this.y, this.bands));
  }

  draw() {
    const plot = Plot.on(this.canvas, this.left, this.x, this.y);
    const { context, width, height } = plot;
    plot.drawAxes(byteTicks(this.y, this.bands), (value) => `${value || "op 0"}`);
    context.save();
    context.beginPath();
    context.rect(-1, -4, width + 2, height + 5);
    context.clip();
    this.paint(plot);
    if (this.cursor) plot.outline(this.extentOf(this.cursor));
    if (this.isDragging) this.drawDrag(plot);
    context.restore();
    plot.drawLabels();
  }

  drawDrag({ context, width, height }) {
    const { from, to } = this.drag;
    const [top, bottom] = this.zoomsBytes(from, to) ? [1 - from.y, 1 - to.y] : [0, 1];
    context.fillStyle = "#8884";
    context.fillRect(from.x * width, top * height, (to.x - from.x) * width, (bottom - top) * height);
  }
}
