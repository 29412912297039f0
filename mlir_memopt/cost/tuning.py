"""The constants by which transforms weigh one choice against another. None affects legality.

A bound that only keeps a search linear stands beside that search.
"""

ARENA_FRAGMENTATION = 1.25
"""How far above the peak of separate allocations an arena may peak. A real heap has gaps too."""

MANY_RESULTS = 4
"""From this many results on, slicing counts on an arena being held beside them all. Fewer can lend
their bytes to it. A 30-layer prefill, with 61 results, needs 18 arenas without this."""

PACKING_REUSE = 16
"""A transpose stays if it makes contiguous an operand that is read this many times."""

LONGER_SOURCE_RATIO = 4
EARLIER_TARGET_RATIO = 2
NEARBY_OPS = 12
"""To drop a copy, its source may live longer if it is at most four times as large as the target.
Its target may start earlier if it is at most twice as large as the source, or by at most 12 linalg
ops. A longer lifetime that fits under the present peak may still set the peak after slicing."""

ALL_OUT_WORK = 100.0
"""The percent of added work that a budget may cost when nothing less fits."""

DONATED_RESULT_SHARE = 1 / 16
"""A result moves into a donated argument if it is this much of the peak. Its caller must then not
free it, which is a poor trade for the 12 bytes of a classifier's scores."""

UNALIGNED_BYTES = 1 << 20
"""A function with no larger buffer drops the alignment that bufferization adds. That is 128 of the
1,408 heap bytes of MLPerf Tiny's autoencoder, and under 0.3% of MobileNetV2's."""

MIN_SLICE_BYTES = 512
"""A smaller slice spends more time on its loop and its views than on its elements."""

MIN_SLICE_WORK = 128
SMALLEST_SLICE_BYTES = 16
"""By default a slice may be this small if it has that much work, which is what 512 bytes of f32
have under one addition. MLPerf Tiny's autoencoder needs it: the accumulators of a layer are 512
bytes in all, and two thirds of the peak."""

SLICE_REUSE = 8
STREAM_REUSE = 4
"""A slice of a contraction uses each element at least this often, if the whole does. In a stream
one more line at a time grows every line buffer: by a third for keyword spotting's 5-pixel lines."""

LARGE_OPERAND_ELEMENTS = 1 << 19
"""A larger operand leaves the second cache between slices, so each must use it twice as often.
GPT-2's attention otherwise reads its two 768 x 768 projections again for every 8 rows."""

MINOR_WORK = 1 / 64
"""An op with less than this share of the work of a loop's heaviest need not fill a vector. The ops
on one statistic for each row would otherwise make every slice of a softmax 16 rows long, not 8."""

FIRST_CUT_GAIN = 0.05
"""The share of the peak that slicing must save."""

SECOND_CUT_GAIN = 0.15
SECOND_CUT_SLICES = 64
"""Cutting loops again multiplies their peeled copies, so it must save this share of the peak and
this many least slices. Streams have no such copies, and are held to `FIRST_CUT_GAIN`."""

LONGER_SLICES_SLACK = 1.02
"""Without a budget, this much memory is traded for longer slices."""

ABOUT_AS_LOW = 1.15
NEARLY_ALL = 0.75
ABOUT_AS_FAST = 0.05
"""Of the groups within 15% of the lowest, the search keeps those that shrink three quarters as many
bytes as any, and of those the ones within 5% of their work of the fastest."""

SECOND_AXIS_SAVING = 0.75
"""The share of a stream's accumulators that a cut along its lines is expected to save."""

NARROW_CUT = 1.25
"""A stream may end where at most this much more is live than at the neighbouring ops."""

RING_SLACK = 1.125
"""A line buffer is a ring, which needs no copies, if that takes at most this much more room."""

UNLENT_SHARE = 0.25
"""What cannot lie in a donated argument is sliced to this share of the peak, since not all that
could will find a gap there. With all of the peak, int8 MobileNetV2's arena is 80,640 bytes."""

OVERWRITE_FILL = 0.75
"""An output takes the place of an allocation only if it fills this much of it."""

SMALL_INPUT = 1 / 4
"""A value is worth making again from buffers of at most this share of its size. T5's table of
buckets is a quarter of its position bias, and a mask of i1 a quarter of one of f32."""

MAX_READER_PARTS = 8
"""How many ops may stand for one reader of a repeated buffer. Each is one more op to slice. Llama 3
has 8 heads of keys, which bounds the parts however many queries share one."""

# The tiles of `memopt-compile`. Costs are in instructions. The host is a Skylake with AVX-512.

LOOP_STEP, LOOP_ENTRY = 3, 16
"""What LLVM spends on a turn of a loop, and on starting one, as read off the Cortex-M4's code."""

REDUCTION_LATENCY = 12
"""A turn of a reduction costs at least this: the host issues so many during one float addition."""

GATHERED_LANE = 3
"""Gathering RoBERTa's weights took 30% of its matmuls' time, which is this much for each lane."""

STRIDED_SCALAR = 1.1
"""Neighbouring scalars share a base register and can be loaded in pairs. This breaks ties."""

FEW_ROWS, FAR_ROW_BYTES = 64, 1024
"""More rows than this, so far apart, share few cache sets. Their vectors count double."""

PANEL_BYTES = 24 * 1024
"""The most stack that a packed operand takes: three quarters of the host's first cache."""

TALLEST_TILE = 8
"""The first cache has 8 ways, and rows 4 KiB apart all fall into one set."""

TILE_SHAPE_PENALTY = 0.01
"""Each shape of a last, partial tile is more code. This prefers tiles that divide the loops."""

UNROLLED_ELEMENTWISE, UNROLLED_VECTOR_STEPS, UNROLLED_SCALAR_STEPS = 16, 96, 160
"""How many steps an unrolled loop may hold. The loop's own instructions are then a small share."""

FUSED_POINTERS, FUSED_STEPS = 8, 128
"""Bounds on fused element-wise ops. A batch norm with its clamp and a skip connection has 7."""
