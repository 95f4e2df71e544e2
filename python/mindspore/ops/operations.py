"""The operator classes of `mindspore.ops`, conventionally imported as `P`."""

import builtins
import inspect

from mindspore._paths import add_paths
from mindspore.ops.collectives import *  # noqa: F403
from mindspore.ops.composite import *  # noqa: F403
from mindspore.ops.control import *  # noqa: F403
from mindspore.ops.custom import *  # noqa: F403
from mindspore.ops.feeding import *  # noqa: F403
from mindspore.ops.linalg import *  # noqa: F403
from mindspore.ops.neural import *  # noqa: F403
from mindspore.ops.primitives import *  # noqa: F403
from mindspore.ops.rules import *  # noqa: F403
from mindspore.ops.sparse import *  # noqa: F403
from mindspore.ops.summary import *  # noqa: F403
from mindspore.ops.updates import *  # noqa: F403


def _in_mint(name: str) -> object:
    """MindSpore defines `mint.f` in these modules as `f_ext`, `f_view` or `f`, and programs import it from there."""
    if name.startswith("_"):
        return None
    from mindspore import mint

    plain = name.removesuffix("_view").removesuffix("_ext")
    homes = mint.nn.functional, mint, mint.linalg
    return next(filter(inspect.isroutine, (getattr(home, plain, None) for home in homes)), None)


add_paths(
    "mindspore.ops",
    {
        "": "auto_generate composite function functional primitive",
        "auto_generate": "gen_extend_func gen_ops_def gen_ops_prim",
        "composite": "base math_ops multitype_ops",
        "function": "array_func clip_func debug_func grad image_func linalg_func math_func nn_func other_func "
        "parameter_func random_func spectral_func",
        "function.grad": "grad_func",
    },
    _in_mint,
)
add_paths(
    "mindspore.ops",
    {
        "": "operations",
        "operations": "array_ops comm_ops control_ops custom_ops debug_ops image_ops linalg_ops manually_defined "
        "math_ops nn_ops other_ops random_ops spectral_ops",
    },
    _in_mint,
    hidden=vars(builtins),
)
