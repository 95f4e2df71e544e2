"""The settings of training on several processes."""

from __future__ import annotations

from typing import Any, ClassVar

__all__ = ["ParallelMode", "get_auto_parallel_context", "reset_auto_parallel_context", "set_auto_parallel_context"]


class ParallelMode:
    """How work is divided. Only the first three are supported; the third spares `layerwise_parallel` parameters."""

    STAND_ALONE, DATA_PARALLEL, HYBRID_PARALLEL = "stand_alone", "data_parallel", "hybrid_parallel"
    SEMI_AUTO_PARALLEL, AUTO_PARALLEL = "semi_auto_parallel", "auto_parallel"
    MODE_LIST: ClassVar = [STAND_ALONE, DATA_PARALLEL, HYBRID_PARALLEL, SEMI_AUTO_PARALLEL, AUTO_PARALLEL]


_DEFAULTS: dict[str, Any] = {
    "parallel_mode": "stand_alone", "device_num": 1, "global_rank": 0, "gradients_mean": False,
    "parameter_broadcast": False, "enable_parallel_optimizer": False,
    # Hints.
    "gradient_fp32_sync": True, "force_fp32_communication": False, "all_reduce_fusion_config": [], "comm_fusion": {},
    "parallel_optimizer_config": {}, "communi_parallel_mode": "all_group_parallel", "enable_alltoall": False,
    "search_mode": "recursive_programming", "auto_parallel_search_mode": "recursive_programming",
}  # fmt: skip
_OF_MODEL_SHARDING: dict[str, Any] = {
    "full_batch": False, "dataset_strategy": "data_parallel", "pipeline_stages": 1, "auto_pipeline": False,
    "pipeline_config": {}, "pipeline_result_broadcast": False, "grad_accumulation_step": 1, "loss_repeated_mean": True,
    "strategy_ckpt_load_file": "", "strategy_ckpt_save_file": "", "strategy_ckpt_config": {},
    "sharding_propagation": False,
}  # fmt: skip
_chosen: dict[str, Any] = {}


def set_auto_parallel_context(**kwargs: Any) -> None:
    """Sets `parallel_mode`, `gradients_mean`, `parameter_broadcast`, `enable_parallel_optimizer` and others.

    Call it before making the optimizer and the training step. Sharding a model over processes is not supported.
    """
    call = "set_auto_parallel_context"
    for key, value in kwargs.items():
        present = get_auto_parallel_context(key)
        if type(value) is not type(present) and key != "dataset_strategy":
            raise TypeError(f"{call}: '{key}' must be {type(present).__name__}, got {value!r}")
        if key == "parallel_mode" and value not in ParallelMode.MODE_LIST:
            raise ValueError(f"{call}: 'parallel_mode' must be one of {ParallelMode.MODE_LIST}, got {value!r}")
        if (key == "device_num" and value < 1) or (key == "global_rank" and value < 0):
            raise ValueError(f"{call}: '{key}' is out of range, got {value}")
        if value != _OF_MODEL_SHARDING.get(key, value) or (key == "parallel_mode" and value.endswith("auto_parallel")):
            raise NotImplementedError(f"{call}: sharding a model is not supported, got {key}={value!r}")
    _chosen.update(kwargs)


def get_auto_parallel_context(attr_key: str) -> Any:
    """A setting. After `init()`, `device_num` and `global_rank` default to those of the job."""
    from mindspore.communication import GlobalComm, get_group_size, get_rank

    of_job = {"device_num": get_group_size(), "global_rank": get_rank()} if GlobalComm.INITED else {}
    settings = _DEFAULTS | _OF_MODEL_SHARDING | of_job | _chosen
    if attr_key not in settings:
        raise ValueError(f"the auto-parallel context has no setting {attr_key!r}; it has {sorted(settings)}")
    return settings[attr_key]


def reset_auto_parallel_context() -> None:
    """Gives every setting its default."""
    _chosen.clear()


def is_data_parallel() -> bool:
    """Whether training steps reduce their gradients."""
    return bool(_chosen.get("parallel_mode", "stand_alone") != "stand_alone")
