// The ranges that charts show, and their ticks.

const MOST_BYTE_TICKS = 5;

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

  /** Shows at least one unit. A range that sticks out at one end is moved back in. */
  show(low, high) {
    const span = Math.min(Math.max(high - low, 1), this.extent);
    const start = Math.min(Math.max(low, 0), this.extent - span);
    this.range = [start, start + span];
  }

  /** Both ends are fractions of the present range, and may lie outside it. */
  zoom(from, to) {
    this.show(this.at(Math.min(from, to)), this.at(Math.max(from, to)));
  }

  reveal(low, high) {
    if (high <= this.range[0] || low >= this.range[1]) this.show(low - this.span / 2, low + this.span / 2);
  }
}

/**
 * The op axes of a function before and after optimizing. They number different ops, so `matches`
 * lists pairs of positions that correspond, and a zoom of one is carried over through those.
 */
class OpAxes {
  constructor(stages, matches) {
    this.axes = stages.map((stage) => new Axis(stage.opCount));
    this.matches = matches;
  }

  /** Makes the other axis show the same part of the program as this one. */
  follow(axis) {
    if (!this.matches) return;
    const side = this.axes.indexOf(axis);
    this.axes[1 - side].show(...axis.range.map((position) => this.across(position, side)));
  }

  across(position, side) {
    const next = Math.max(1, this.matches.findIndex((pair) => pair[side] >= position));
    const [low, high] = [this.matches[next - 1], this.matches[next]];
    const fraction = (position - low[side]) / (high[side] - low[side]);
    return low[1 - side] + fraction * (high[1 - side] - low[1 - side]);
  }
}

function multiples(low, high, step) {
  const first = Math.ceil(low / step);
  return Array.from({ length: Math.floor(high / step) - first + 1 }, (_, index) => (first + index) * step);
}

function roundNumbers(axis, most) {
  const decade = 10 ** Math.max(0, Math.floor(Math.log10(axis.span / most)));
  const step = decade * [1, 2, 5, 10].find((factor) => axis.span / (factor * decade) <= most);
  return multiples(...axis.range, step);
}

/**
 * Ticks that count from 0 at the bottom of each band. What is piled on top of arenas has no offsets,
 * so it gets none. Labels are exact, in a smaller unit if need be.
 */
function byteTicks(axis, bands) {
  const step = 2 ** Math.max(0, Math.ceil(Math.log2(axis.span / MOST_BYTE_TICKS)));
  const [low, high] = axis.range;
  const scaled = bands.filter((band, index) => !index || band.arenas.length);
  return scaled.flatMap(({ bottom, height }, index) => {
    const top = index + 1 < scaled.length ? height - step / 2 : height; // Clear of the next band's 0.
    const offsets = multiples(Math.max(low - bottom, 0), Math.min(high - bottom, top), step);
    const unit = Math.min(unitFor(8 * step), unitFor(offsets.at(-1)));
    const spell = (offset) => `${(offset / 1024 ** unit).toLocaleString("en-US")} ${UNITS[unit]}`;
    return offsets.map((offset) => ({ value: bottom + offset, label: offset ? spell(offset) : "0" }));
  });
}
