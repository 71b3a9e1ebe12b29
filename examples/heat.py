"""heat.c in Python and double precision, with a planted mistake. Usage: heat.py [STEPS]"""

import sys

import numpy as np
import pyopencl as cl  # type: ignore[import]

SOURCE = """
kernel void ignite(global double* heat, int size) {
  int x = get_global_id(0), y = get_global_id(1), dx = x - size / 2, dy = y - size / 2;
  heat[y * size + x] = dx * dx + dy * dy < 16 * 16 ? 100 : 0;
}

kernel void diffuse(global double* out, global const double* in, int n, double rate) {
  int x = get_global_id(0), y = get_global_id(1);
  double around = in[y * n + max(x - 1, 0)] + in[y * n + min(x + 1, n - 1)] +
                  in[max(y - 1, 0) * n + x] + in[min(y + 1, n - 1) * n + x];
  out[y * n + x] = fma(1 - 4 * rate, in[y * n + x], rate * around);  // Rounds alike on any CPU.
}

kernel void hottest(global const double* heat, int size, global double* rows) {
  int y = get_global_id(0);
  rows[y] = 0;
  for (int x = 0; x < size; ++x) rows[y] = fmax(rows[y], heat[y * size + x]);
}
"""
SIZE = 256

context = cl.Context(cl.get_platforms()[0].get_devices()[:1])
queue = cl.CommandQueue(context)
program = cl.Program(context, SOURCE).build(cache_dir=False)
ignite, diffuse, hottest = program.ignite, program.diffuse, program.hottest
most = np.empty(SIZE)
old, new = (cl.Buffer(context, cl.mem_flags.READ_WRITE, SIZE * most.nbytes) for _ in range(2))
rows = cl.Buffer(context, cl.mem_flags.WRITE_ONLY, most.nbytes)

ignite(queue, (SIZE, SIZE), None, old, np.int32(SIZE))
for step in range(1, 1 + (int(sys.argv[1]) if len(sys.argv) > 1 else 200)):
    diffuse(queue, (SIZE, SIZE), None, new, old, np.int32(SIZE), np.float64(0.2))
    old, new = new, old
    if step % 50 == 0:
        hottest(queue, (SIZE,), None, new, np.int32(SIZE), rows)  # The mistake: it means `old`.
        cl.enqueue_copy(queue, most, rows)
        print(f"step {step}: {most[SIZE // 2]:.2f} degrees in the middle row")
