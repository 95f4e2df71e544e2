"""The functions on tensors, which `mindspore.ops` exports and `Tensor` binds as methods.

They depend on the native module alone, so that both can import them.
"""
