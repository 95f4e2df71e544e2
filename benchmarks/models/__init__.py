"""The workloads in each framework. A module's `prepare(workload, variant)` returns a function that runs step `i`.

A training step returns its loss, and an inference step its logits, as something that NumPy can read.
"""
