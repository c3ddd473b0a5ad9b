"""Kernels and array routines that plugins share."""
