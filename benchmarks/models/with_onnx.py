"""The inference workloads in ONNX Runtime and OpenVINO, in f32, from the PyTorch models."""

import logging
import os
import tempfile

import torch

from models import with_torch


def prepare(workload, variant):
    logging.getLogger("torch.onnx").setLevel(logging.ERROR)
    inputs = [x for x, _ in workload.batches()]
    cores = len(os.sched_getaffinity(0))
    with tempfile.TemporaryDirectory() as folder:
        path = os.path.join(folder, "model.onnx")
        net = with_torch.build(workload).to(memory_format=torch.contiguous_format)
        torch.onnx.export(
            net, (torch.from_numpy(inputs[0]),), path, input_names=["x"], external_data=False, verbose=False
        )
        if variant == "onnxruntime":
            import onnxruntime

            options = onnxruntime.SessionOptions()
            options.intra_op_num_threads = cores
            session = onnxruntime.InferenceSession(path, options)
            return lambda i: session.run(None, {"x": inputs[i % len(inputs)]})[0]

        import openvino

        settings = {"INFERENCE_PRECISION_HINT": "f32", "PERFORMANCE_HINT": "LATENCY", "INFERENCE_NUM_THREADS": cores}
        request = openvino.Core().compile_model(path, "CPU", settings).create_infer_request()
        return lambda i: request.infer([inputs[i % len(inputs)]], share_inputs=True, share_outputs=True)[0]
