"""Optimizers and schedulers in PyTorch's manner."""
