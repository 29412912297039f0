// The two charts of a pool of memory, such as the heap, before or after optimizing.

const POOL_WORDS = {
  heap: { levels: "live bytes", buffers: "buffers", rule: "From each allocation to its free.", atPeak: "Live at the peak" },
  workgroup: {
    levels: "workgroup bytes",
    buffers: "workgroup buffers",
    rule: "Reserved for as long as the kernel runs.",
    atPeak: "In workgroup memory at its fullest",
  },
};

/** The bytes over time. The area is what buffers use; the line counts each arena whole. */
class LevelChart extends Chart {
  constructor(label, stage, side, x, view) {
    super("levels", label, x, [{ bottom: 0, height: side.peak }], view);
    Object.assign(this, { stage, side });
    const [held, inUse] = [new Map(side.held), new Map(side.inUse)];
    const starts = [...new Set([...held.keys(), ...inUse.keys()])].sort((a, b) => a - b);
    let step = { held: 0, inUse: 0 };
    this.items = starts.map((left, index) => {
      const right = starts[index + 1] ?? stage.opCount;
      step = { left, right, held: held.get(left) ?? step.held, inUse: inUse.get(left) ?? step.inUse };
      return step;
    });
    this.hasSlack = this.items.some((each) => each.inUse !== each.held);
  }

  itemAt(position) {
    return this.items.findLast(({ left }) => left <= position);
  }

  extentOf({ left, right, held }) {
    return { left, right, bottom: 0, top: held };
  }

  describe({ left, right, held, inUse }) {
    return definitions([
      ["Ops", `${left} to ${right - 1}`],
      ["In use", exactly(inUse)],
      ["With arenas whole", held !== inUse && exactly(held)],
    ]);
  }

  choose() {
    this.view.choose(null);
  }

  paint(plot) {
    const { context } = plot;
    const { peak, peakPosition, marks } = this.side;
    this.trace(plot, "inUse");
    context.fillStyle = themed("area");
    context.fill();
    context.strokeStyle = themed("curve");
    context.stroke();
    if (this.hasSlack) {
      this.trace(plot, "held");
      context.strokeStyle = themed("ink");
      context.stroke();
    }
    if (peakPosition !== null) {
      markPosition(plot, peakPosition);
      context.beginPath();
      context.arc(plot.x(peakPosition + 0.5), plot.y(peak), 3.5, 0, 2 * Math.PI);
      context.fill();
      plot.label(`peak ${formatBytes(peak)}`, peakPosition + 0.5, peak, themed("peak"));
    }
    for (const [bytes, text] of marks) {
      plot.dashes(...this.x.range, bytes, themed("muted"));
      plot.label(text, this.x.range[1], bytes, themed("ink"));
    }
  }

  trace(plot, key) {
    const { context } = plot;
    context.beginPath();
    context.moveTo(plot.x(0), plot.y(0));
    for (const step of this.items) {
      context.lineTo(plot.x(step.left), plot.y(step[key]));
      context.lineTo(plot.x(step.right), plot.y(step[key]));
    }
    context.lineTo(plot.x(this.stage.opCount), plot.y(0));
  }
}

/** A rectangle for each buffer, as wide as its lifetime and as tall as its size. */
class BufferChart extends Chart {
  constructor(label, stage, side, x, view) {
    const buffers = side.buffers.map((index) => stage.buffers[index]);
    super("buffers", label, x, layOut(buffers, stage.buffers, stage.opCount), view);
    this.side = side;
    this.items = buffers.sort((a, b) => a.first - b.first);
  }

  /** A buffer that is drawn thinner than this many pixels can still be pointed at. */
  static REACH = 3;

  itemAt(position, bytes) {
    const reach = (BufferChart.REACH * this.y.span) / this.height;
    const distance = (buffer) => Math.max(buffer.bottom - bytes, bytes - buffer.bottom - buffer.bytes, 0);
    const near = this.items.filter((each) => each.first <= position && position < each.last + 1 && distance(each) <= reach);
    return near.sort((a, b) => !!a.isArena - !!b.isArena || distance(a) - distance(b))[0];
  }

  extentOf({ first, last, bottom, bytes }) {
    return { left: first, right: last + 1, bottom, top: bottom + bytes };
  }

  describe(buffer) {
    return describeBuffer(buffer);
  }

  choose(buffer) {
    this.view.choose(buffer && { row: buffer.row, buffer });
  }

  paint(plot) {
    const { context } = plot;
    const { chosen } = this.view;
    const [other, ofRow] = [themed("other"), new Set(this.view.buffersOf(chosen?.row))];
    const fill = (buffer, least) => {
      const [x, y, across, down] = plot.rectangle(this.extentOf(buffer), least);
      const inset = (size) => (size > 4 ? size - 1 : size);
      context.fillStyle = colourOf(buffer.row, other);
      context.fillRect(x, y, inset(across), inset(down));
    };
    const buffers = this.items.filter((buffer) => !buffer.isArena);
    context.globalAlpha = chosen ? 0.2 : 1;
    for (const buffer of buffers) fill(buffer, 0.5);
    context.globalAlpha = 1;
    for (const buffer of buffers) if (ofRow.has(buffer)) fill(buffer, 4);
    for (const band of this.bands) for (const arena of band.arenas) this.paintArena(plot, arena);
    if (this.items.includes(chosen?.buffer)) plot.outline(this.extentOf(chosen.buffer));
    if (this.side.peakPosition !== null) markPosition(plot, this.side.peakPosition);
  }

  paintArena(plot, arena) {
    const extent = this.extentOf(arena);
    const ink = themed("ink");
    plot.outline(extent);
    const isLoose = arena.lowerBound && arena.lowerBound < arena.bytes;
    if (isLoose) plot.dashes(extent.left, extent.right, arena.bottom + arena.lowerBound, ink);
    const [, , across, down] = plot.rectangle(extent);
    if (down < 2 * LINE_HEIGHT || across < 100) return;
    const bound = isLoose ? `, lower bound ${formatBytes(arena.lowerBound)}` : "";
    // Above the arena, the label would seem to belong to what is drawn there.
    const inset = extent.top < this.y.extent ? ((LINE_HEIGHT + 5) * this.y.span) / this.height : 0;
    plot.label(`arena ${arena.size}${bound}`, Math.max(extent.left, this.x.range[0]), extent.top - inset, ink);
  }
}

function markPosition(plot, position) {
  plot.context.fillStyle = themed("peak");
  plot.context.fillRect(Math.round(plot.x(position + 0.5)), 0, 1, plot.height);
}

/** One side of a pool: its bytes above its buffers, on one axis of ops. */
class Panel {
  constructor(words, stage, side, x, view) {
    const titled = (text) => (stage.name ? `${stage.name}: ${text}` : text[0].toUpperCase() + text.slice(1));
    const [upper, lower] = [titled(words.levels), titled(words.buffers)];
    const note = (text) => element("p", "muted", text);
    this.element = element("section", "", element("h2", "", upper));
    this.charts = [];
    if (side.whyNoChart) {
      this.element.append(note(side.whyNoChart));
      return;
    }
    const [levels, buffers] = [new LevelChart(upper, stage, side, x, view), new BufferChart(lower, stage, side, x, view)];
    this.charts = [levels, buffers];
    this.element.append(
      note(levels.hasSlack ? "The area is in use; the line counts arenas whole." : words.rule),
      levels.canvas,
      element("h2", "", lower),
      note(Panel.explain(buffers.bands)),
      buffers.canvas,
    );
  }

  static explain(bands) {
    if (!bands[0].arenas.length) return "Piled up by lifetime: the heights are not addresses.";
    const arenas = bands.filter((band) => band.arenas.length).length > 1 ? "each arena" : "the arena";
    return `At their offsets in ${arenas}${bands.at(-1).arenas.length ? "" : "; the others are piled on top"}.`;
  }

  /** With one margin, so that an op is at the same place in both charts. */
  draw() {
    const left = Math.max(...this.charts.map((chart) => chart.labelWidth));
    for (const chart of this.charts) Object.assign(chart, { left }).draw();
  }
}
