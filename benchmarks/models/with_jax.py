"""The workloads in JAX: channels-last, and the whole step in one `jit` that is given its state to reuse."""

import itertools

import jax
import numpy as np
from jax import lax
from jax import numpy as jnp
from workloads import ADAM_RATE, MOMENTUM_RATE, initial_value


class Layers:
    """Applies layers by name. A weight that `weights` lacks is added to it, in the layout that JAX prefers."""

    def __init__(self, weights, training):
        self.weights, self.training = weights, training

    def weight(self, name, *shape, axes=None):
        if name not in self.weights:
            value = initial_value(name, shape)
            self.weights[name] = np.ascontiguousarray(value.transpose(axes) if axes else value)
        return self.weights[name]

    def dense(self, name, x, outputs):
        return x @ self.weight(f"{name}.weight", outputs, x.shape[-1], axes=(1, 0)) + self.weight(
            f"{name}.bias", outputs
        )

    def conv(self, name, x, outputs, kernel, stride=1, padding=0, groups=1):
        weight = self.weight(f"{name}.weight", outputs, x.shape[-1] // groups, kernel, kernel, axes=(2, 3, 1, 0))
        layout = {"dimension_numbers": ("NHWC", "HWIO", "NHWC"), "feature_group_count": groups}
        return lax.conv_general_dilated(x, weight, (stride, stride), [(padding, padding)] * 2, **layout)

    def norm(self, name, x, axes):
        # Batch norm's moving statistics are left out, which is in JAX's favour.
        mean, variance = (x.mean(axes, keepdims=True), x.var(axes, keepdims=True)) if axes else (0.0, 1.0)
        scale = lax.rsqrt(variance + 1e-5) * self.weight(f"{name}.weight", x.shape[-1])
        return (x - mean) * scale + self.weight(f"{name}.bias", x.shape[-1])

    def conv_norm(self, name, x, outputs, kernel, stride=1, groups=1):
        x = self.conv(f"{name}.conv", x, outputs, kernel, stride, kernel // 2, groups)
        return self.norm(f"{name}.norm", x, (0, 1, 2) if self.training else None)


def max_pool(x, kernel, padding):
    widths = [(0, 0), (padding, padding), (padding, padding), (0, 0)]
    return lax.reduce_window(x, -jnp.inf, lax.max, (1, kernel, kernel, 1), (1, 2, 2, 1), widths)


def mlp(layers, x, classes, widths, prefix=""):
    for i, width in enumerate(widths[1:]):
        x = jax.nn.relu(layers.dense(f"{prefix}hidden.{i}", x, width))
    return layers.dense(f"{prefix}head", x, classes)


def lenet(layers, x, classes, channels, side):
    for i in 1, 2:
        x = layers.conv(f"conv{i}", x, channels[i], 5) + layers.weight(f"conv{i}.bias", channels[i])
        x = max_pool(jax.nn.relu(x), 2, 0)
    return mlp(layers, x.transpose(0, 3, 1, 2).reshape(len(x), -1), classes, (None, 120, 84), "mlp.")


def resnet(layers, x, classes, widths, blocks, large):
    x = jax.nn.relu(layers.conv_norm("stem", x, widths[0], *((7, 2) if large else (3, 1))))
    x = max_pool(x, 3, 1) if large else x
    for i, (width, _) in enumerate(itertools.product(widths, range(blocks))):
        stride = 1 if width == x.shape[-1] else 2
        y = jax.nn.relu(layers.conv_norm(f"blocks.{i}.first", x, width, 3, stride))
        x = layers.conv_norm(f"blocks.{i}.shortcut", x, width, 1, stride) if stride > 1 else x
        x = jax.nn.relu(layers.conv_norm(f"blocks.{i}.second", y, width, 3) + x)
    return layers.dense("head", x.mean((1, 2)), classes)


def mobilenet(layers, x, classes, blocks, kernel):
    x = jax.nn.relu6(layers.conv_norm("stem", x, 32, 3, 2))
    for i, (expansion, outputs, stride) in enumerate(blocks):
        wide = x.shape[-1] * expansion
        y = jax.nn.relu6(layers.conv_norm(f"blocks.{i}.expand", x, wide, 1)) if expansion > 1 else x
        y = jax.nn.relu6(layers.conv_norm(f"blocks.{i}.depthwise", y, wide, kernel, stride, wide))
        y = layers.conv_norm(f"blocks.{i}.project", y, outputs, 1)
        x = x + y if x.shape == y.shape else y
    return layers.dense("head", jax.nn.relu6(layers.conv_norm("last", x, 4 * x.shape[-1], 1)).mean((1, 2)), classes)


def gpt(net, tokens, classes, layers, width, heads):
    batch, length = tokens.shape
    x = jnp.asarray(net.weight("tokens.weight", classes, width))[tokens] + net.weight("positions", 512, width)[:length]
    x, visible = x.reshape(-1, width), jnp.tri(length, dtype=bool)
    for name in (f"blocks.{i}" for i in range(layers)):
        qkv = net.dense(f"{name}.qkv", net.norm(f"{name}.norm1", x, -1), 3 * width)
        q, k, v = qkv.reshape(batch, length, 3, heads, -1).transpose(2, 0, 3, 1, 4)
        scores = jnp.where(visible, q @ k.swapaxes(2, 3) * (width // heads) ** -0.5, -jnp.inf)
        x = x + net.dense(f"{name}.mix", (jax.nn.softmax(scores) @ v).swapaxes(1, 2).reshape(-1, width), width)
        hidden = jax.nn.gelu(net.dense(f"{name}.up", net.norm(f"{name}.norm2", x, -1), 4 * width))
        x = x + net.dense(f"{name}.down", hidden, width)
    return net.dense("head", net.norm("norm", x, -1), classes)


def lstm(net, tokens, classes, layers, width):
    x = jnp.asarray(net.weight("tokens.weight", classes, width))[tokens.T]
    for i in range(layers):
        given, own = (net.weight(f"lstm.weight_{side}_l{i}", 4 * width, width, axes=(1, 0)) for side in ("ih", "hh"))
        bias = sum(net.weight(f"lstm.bias_{side}_l{i}", 4 * width) for side in ("ih", "hh"))

        def step(state, projected, own=own):
            enter, forget, new, shown = jnp.split(projected + state[0] @ own, 4, 1)
            cell = jax.nn.sigmoid(forget) * state[1] + jax.nn.sigmoid(enter) * jnp.tanh(new)
            hidden = jax.nn.sigmoid(shown) * jnp.tanh(cell)
            return (hidden, cell), hidden

        _, x = lax.scan(step, (jnp.zeros_like(x[0]),) * 2, x @ given + bias)
    return net.dense("head", x[-1], classes)


def updated(optimizer, state, gradients):
    weights, first, second, count = state
    if optimizer == "momentum":
        first = jax.tree.map(lambda m, g: 0.9 * m + g, first, gradients)
        return jax.tree.map(lambda w, m: w - MOMENTUM_RATE * m, weights, first), first, second, count
    first = jax.tree.map(lambda m, g: 0.9 * m + 0.1 * g, first, gradients)
    second = jax.tree.map(lambda v, g: 0.999 * v + 0.001 * g * g, second, gradients)
    rate = ADAM_RATE * jnp.sqrt(1 - 0.999**count) / (1 - 0.9**count)
    weights = jax.tree.map(lambda w, m, v: w - rate * m / (jnp.sqrt(v) + 1e-8), weights, first, second)
    return weights, first, second, count + 1


def prepare(workload, _variant):
    batches = [
        (jnp.asarray(x.transpose(0, 2, 3, 1) if x.ndim == 4 else x), jnp.asarray(y)) for x, y in workload.batches()
    ]

    def forward(weights, x):
        model = globals()[workload.model.lower()]
        return model(Layers(weights, workload.optimizer is not None), x, workload.classes, **workload.sizes)

    weights = {}
    jax.eval_shape(lambda x: forward(weights, x), batches[0][0])
    weights = jax.tree.map(jnp.asarray, weights)
    if workload.optimizer is None:
        infer = jax.jit(forward)
        return lambda i: np.asarray(infer(weights, batches[i % len(batches)][0]))

    def loss_of(weights, x, labels):
        return -jnp.take_along_axis(jax.nn.log_softmax(forward(weights, x)), labels[:, None], 1).mean()

    def train(state, x, labels):
        loss, gradients = jax.value_and_grad(loss_of)(state[0], x, labels)
        return updated(workload.optimizer, state, gradients), loss

    train = jax.jit(train, donate_argnums=0)
    second = jax.tree.map(jnp.zeros_like, weights) if workload.optimizer == "adam" else None
    state = (weights, jax.tree.map(jnp.zeros_like, weights), second, jnp.float32(1))

    def step(i):
        nonlocal state
        state, loss = train(state, *batches[i % len(batches)])
        return float(loss)

    return step
