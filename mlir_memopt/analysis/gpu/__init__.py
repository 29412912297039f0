"""Thread shapes, registers and workgroup memory of GPU kernels."""
