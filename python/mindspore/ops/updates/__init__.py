"""Operators that apply one optimizer step to a parameter."""
