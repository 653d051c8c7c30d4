"""Benchmarks. Each row is measured beside its peer in the same run."""
