"""The ONNX graph of a BERT encoder (Devlin et al. 2019), built from its weights.

The graph takes the summed embeddings of equal-length texts, so it needs no mask and holds no word table.
It is written in ONNX Runtime's fused operators, which leaves nothing to optimise when it loads.
"""

from typing import Any

import numpy as np
from onnx import TensorProto, helper, numpy_helper

from textkin.methods.pretrained.runtime.checkpoint import TANH_GELUS, Config
from textkin.methods.pretrained.runtime.quantise import quantise
from textkin.methods.pretrained.runtime.weights import Weights
from textkin.support.arrays import Floats

_FUSED = "com.microsoft"


def build_graph(config: Config, weights: Weights, *, int8: bool, first_token_only: bool) -> bytes:
    """A serialised model from `embedded` [texts, tokens, width] to the last layer's states."""
    builder = _Builder(config, weights, int8)
    states = builder.norm("embedded", "embeddings.LayerNorm")
    depth = config["num_hidden_layers"]
    for layer in range(depth):
        states = builder.layer(states, f"encoder.layer.{layer}", first_token_only and layer == depth - 1)
    return builder.finish(states)


class _Builder:
    def __init__(self, config: Config, weights: Weights, int8: bool) -> None:
        self.config, self.weights, self.int8 = config, weights, int8
        self.width: int = config["hidden_size"]
        self.epsilon = float(config.get("layer_norm_eps", 1e-12))
        versions = [helper.make_opsetid("", 17), helper.make_opsetid(_FUSED, 1)]
        self.model = helper.make_model(helper.make_graph([], "encoder", [], []), opset_imports=versions)
        self.model.ir_version = 8  # onnx's own default can be newer than ONNX Runtime reads

    def layer(self, states: str, name: str, first_token_only: bool) -> str:
        # Later layers read every token, but a head that reads the first alone needs no other from the last.
        asking = self.first_token(states) if first_token_only else states
        keys_input = self.operand(states)
        query_input = self.operand(asking) if first_token_only else keys_input
        parts = [f"{name}.attention.self.{part}" for part in ("query", "key", "value")]
        projected = map(self.product, (query_input, keys_input, keys_input), parts)
        biases = self.constant(np.concatenate([self.weights[f"{part}.bias"] for part in parts]))
        heads = self.config["num_attention_heads"]
        attended = self.node("MultiHeadAttention", *projected, biases, domain=_FUSED, num_heads=heads)
        states = self.add_and_norm(attended, asking, f"{name}.attention.output")
        inner = self.product(self.operand(states), f"{name}.intermediate.dense")
        activated = self.activate(inner, self.weight(f"{name}.intermediate.dense.bias"))
        return self.add_and_norm(activated, states, f"{name}.output")

    def activate(self, inner: str, bias: str) -> str:
        activation = self.config.get("hidden_act", "gelu")
        if activation == "relu":
            return self.node("Relu", self.node("Add", inner, bias))
        return self.node("FastGelu" if activation in TANH_GELUS else "BiasGelu", inner, bias, domain=_FUSED)

    def add_and_norm(self, inputs: str, residual: str, name: str) -> str:
        product = self.product(self.operand(inputs), f"{name}.dense")
        learnt = (
            self.weight(f"{name}.{part}") for part in ("LayerNorm.weight", "LayerNorm.bias", "dense.bias")
        )
        return self.node(
            "SkipLayerNormalization", product, residual, *learnt, domain=_FUSED, epsilon=self.epsilon
        )

    def norm(self, states: str, name: str) -> str:
        gain, bias = self.weight(f"{name}.weight"), self.weight(f"{name}.bias")
        return self.node("LayerNormalization", states, gain, bias, epsilon=self.epsilon)

    def first_token(self, states: str) -> str:
        return self.node("Gather", states, self.constant(np.array([0], np.int64)), axis=1)

    def operand(self, states: str) -> tuple[str, ...]:
        """The left side of a product: as it is, or as bytes with a scale for each token.

        One scale for the whole batch, as in ONNX Runtime's own dynamic quantisation, would make a text's
        vector depend on its batch mates.
        """
        if not self.int8:
            return (states,)
        peak = self.node("ReduceMax", self.node("Abs", states), axes=[-1])
        peak = self.node("Add", peak, self.constant(np.float32(1e-12)))
        unit = self.node("Div", states, peak)
        step, zero = self.constant(np.float32(1 / 127)), self.constant(np.uint8(128))
        return self.node("QuantizeLinear", unit, step, zero), peak, step, zero

    def product(self, operand: tuple[str, ...], name: str) -> str:
        """A linear layer without its bias, which the next fused operator adds."""
        matrix: Floats = self.weights[f"{name}.weight"].T
        if not self.int8:
            return self.node("MatMul", operand[0], self.constant(matrix))
        quantised, peak, step, zero = operand
        integers, scales = map(self.constant, quantise(matrix))
        product = self.node("MatMulIntegerToFloat", quantised, integers, step, scales, zero, domain=_FUSED)
        return self.node("Mul", product, peak)

    def weight(self, name: str) -> str:
        return self.constant(self.weights[name])

    def constant(self, value: Any) -> str:
        name = f"constant{len(self.model.graph.initializer)}"
        self.model.graph.initializer.append(numpy_helper.from_array(np.asarray(value), name))
        return name

    def node(self, operator: str, *inputs: str, domain: str = "", **attributes: Any) -> str:
        name = f"{operator}{len(self.model.graph.node)}"
        self.model.graph.node.append(
            helper.make_node(operator, inputs, [name], name, None, domain, **attributes)
        )
        return name

    def finish(self, states: str) -> bytes:
        graph = self.model.graph
        graph.input.append(
            helper.make_tensor_value_info("embedded", TensorProto.FLOAT, ["texts", "tokens", self.width])
        )
        graph.output.append(
            helper.make_tensor_value_info(states, TensorProto.FLOAT, ["texts", None, self.width])
        )
        serialised: bytes = self.model.SerializeToString()
        return serialised
