"""Makes the structured ops of a planned module fast, and keeps every bit of their results.

    linalg.matmul ins(%a, %b) outs(%c)

becomes a call to a function that all ops of the same sizes, strides and body share:

    scf.for %n = 0 to 768 step 32 {
      scf.for %m = 0 to 256 step 8 {
        %sums:16 = scf.for %k = 0 to 768 iter_args(...) -> (vector<16xf32>, ...) {
          // The op's own body, once for each of the tile's 8 x 2 vectors.

Only parallel loops are interchanged, tiled and vectorised, so each element of an output sees the
operations that it saw before, in their order. No op has a kernel of its own. An op that is not
understood, or whose operands may overlap, stays for upstream's `convert-linalg-to-loops`.

Upstream's vectoriser is not used, since it refuses NCHW and quantised convolutions, and
reassociates reductions.
"""
