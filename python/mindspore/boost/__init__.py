"""Gradient accumulation."""
