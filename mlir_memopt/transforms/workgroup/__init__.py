"""Shares the workgroup memory of GPU kernels."""
