// Where the chart of buffers draws each one.

/**
 * Gives each buffer a `bottom`, and returns the bands that the chart consists of, lowest first.
 *
 * Each arena starts at the bottom of a band, so that a slot is drawn at its offset on the band's
 * scale. Arenas that never live together share a band. The other buffers are wherever malloc puts
 * them, so they are piled up in a band on top.
 */
function layOut(buffers, allBuffers, opCount) {
  const isPlaced = (buffer) => Number.isFinite(buffer.offset) && allBuffers[buffer.arena].bytes > 0;
  const bands = [];
  for (const arena of buffers.filter((each) => each.isArena).sort((a, b) => a.first - b.first)) {
    const free = bands.find(({ arenas }) => arenas.at(-1).last < arena.first);
    if (free) free.arenas.push(arena);
    else bands.push({ arenas: [arena] });
  }
  for (const band of bands) band.height = band.arenas.reduce((most, { bytes }) => Math.max(most, bytes), 0);
  bands.sort((a, b) => b.height - a.height);
  let top = 0;
  for (const band of bands) {
    band.bottom = top;
    for (const arena of band.arenas) arena.bottom = top;
    top += band.height;
  }
  for (const slot of buffers.filter(isPlaced)) slot.bottom = allBuffers[slot.arena].bottom + slot.offset;

  const others = buffers.filter((buffer) => !buffer.isArena && !isPlaced(buffer));
  const height = pileUp(others, opCount);
  for (const buffer of others) buffer.bottom += top;
  return height || !bands.length ? [...bands, { arenas: [], bottom: top, height }] : bands;
}

/** Puts each buffer on top of those that live with it, the longest-lived lowest. Returns the height. */
function pileUp(buffers, opCount) {
  // A segment tree of heights: `covered` holds for all of a node's span, `highest` for some of it.
  const leaves = 2 ** Math.ceil(Math.log2(opCount + 1));
  const [covered, highest] = [new Float64Array(2 * leaves), new Float64Array(2 * leaves)];
  for (const buffer of buffers.toSorted((a, b) => b.last - b.first - (a.last - a.first))) {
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
  return highest[1];
}
