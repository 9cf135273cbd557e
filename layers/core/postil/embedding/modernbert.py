"""Makes a graph for onnxruntime from a ModernBERT encoder's safetensors, with its matrices quantised to int8."""

import json
from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from postil.embedding.embedders import Vectors

# Larger weights can overflow the 16-bit sums of an x86 processor without VNNI.
_LARGEST_WEIGHT = 64
_CONTRIB = "com.microsoft"


class Weights:
    """A safetensors file of bfloat16, mapped and not read: most of it is a vocabulary, of which little is used."""

    def __init__(self, path: str) -> None:
        file = np.memmap(path, np.uint8, "r")
        header_end = 8 + int.from_bytes(file[:8].tobytes(), "little")
        self._header = json.loads(file[8:header_end].tobytes())
        self._data = np.asarray(file[header_end:])

    def get(self, name: str, rows: list[int] | slice = slice(None)) -> Vectors:
        start, end = self._header[name]["data_offsets"]
        halves = self._data[start:end].view("<u2").reshape(self._header[name]["shape"])[rows]
        # A bfloat16 is the upper half of a float32.
        return (halves.astype(np.uint32) << 16).view(np.float32)


def inputs_for(tokens: list[int], weights: Weights, config: Mapping[str, Any]) -> dict[str, NDArray[Any]]:
    positions = np.arange(len(tokens))
    is_far = abs(positions[:, None] - positions) > config["local_attention"] // 2
    return {
        "tokens": weights.get("embeddings.tok_embeddings.weight", tokens),
        "local_mask": (is_far * np.float32(-1e9))[None, None],
    }


def encoder_graph(weights: Weights, config: Mapping[str, Any], max_tokens: int) -> bytes:
    """Takes `inputs_for` one text, and gives the state of its first token."""
    graph = _Graph(weights, config, max_tokens)
    state = graph.normalised("tokens", "embeddings.norm")
    layers = config["num_hidden_layers"]
    for layer in range(layers):
        attended = graph.attention(state, layer)
        if layer == layers - 1:
            # Nothing reads the other tokens any more.
            state, attended = graph.first_row(state), graph.first_row(attended)
        state = graph.node("Add", state, graph.linear(attended, f"layers.{layer}.attn.Wo"))
        state = graph.node("Add", state, graph.feed_forward(state, layer))
    return graph.serialised(graph.normalised(state, "final_norm"))


class _Graph:
    """Each method adds nodes, and returns the name of their result. States have a row for each token."""

    def __init__(self, weights: Weights, config: Mapping[str, Any], max_tokens: int) -> None:
        import onnx

        self._onnx, self._weights, self._config, self._max_tokens = onnx, weights, config, max_tokens
        self._nodes: list[Any] = []
        self._constants: list[Any] = []

    def attention(self, state: str, layer: int) -> str:
        is_local = layer % self._config["global_attn_every_n_layers"] != 0
        if layer:
            state = self.normalised(state, f"layers.{layer}.attn_norm")
        matrices = np.split(self._weights.get(f"layers.{layer}.attn.Wqkv.weight"), 3)
        batch = self.constant(np.array([0]))
        query, key, value = (self.node("Unsqueeze", each, batch) for each in self.products(state, *matrices))
        theta = self._config["local_rope_theta" if is_local else "global_rope_theta"]
        inputs = [self.rotated(query, theta), self.rotated(key, theta), value]
        if is_local:
            inputs += ["", "", "local_mask"]
        heads = self._config["num_attention_heads"]
        return self.node("Squeeze", self.node("MultiHeadAttention", *inputs, domain=_CONTRIB, num_heads=heads), batch)

    def rotated(self, state: str, theta: float) -> str:
        size = self._config["hidden_size"] // self._config["num_attention_heads"]
        angles = np.outer(np.arange(self._max_tokens), theta ** (-np.arange(0, size, 2) / size))
        cosines, sines = (self.constant(each(angles).astype(np.float32)) for each in (np.cos, np.sin))
        return self.node("RotaryEmbedding", state, self.constant(np.array([0])), cosines, sines, domain=_CONTRIB)

    def feed_forward(self, state: str, layer: int) -> str:
        matrices = np.split(self._weights.get(f"layers.{layer}.mlp.Wi.weight"), 2)
        inner, gate = self.products(self.normalised(state, f"layers.{layer}.mlp_norm"), *matrices)
        # With this factor, it is SiLU.
        active = self.node("QuickGelu", inner, domain=_CONTRIB, alpha=1.0)
        return self.linear(self.node("Mul", active, gate), f"layers.{layer}.mlp.Wo")

    def linear(self, state: str, name: str) -> str:
        return self.products(state, self._weights.get(f"{name}.weight"))[0]

    def products(self, state: str, *matrices: Vectors) -> list[str]:
        """Each token is quantised on its own scale, since a few have values that would flatten all the others'."""
        largest = self.node("ReduceMax", self.node("Abs", state), axes=[1])
        step = self.node("Mul", largest, self.constant(np.float32(1 / 127)))
        one, zero_point = self.constant(np.float32(1)), self.constant(np.uint8(128))
        quantised = self.node("QuantizeLinear", self.node("Div", state, step), one, zero_point)
        results = []
        for matrix in matrices:
            steps = np.maximum(abs(matrix).max(axis=1), 1e-12) / _LARGEST_WEIGHT
            whole = np.rint(matrix / steps[:, None]).astype(np.int8).T
            inputs = quantised, self.constant(whole), one, self.constant(steps), zero_point
            results.append(self.node("Mul", self.node("MatMulIntegerToFloat", *inputs, domain=_CONTRIB), step))
        return results

    def normalised(self, state: str, name: str) -> str:
        scale = self.constant(self._weights.get(f"{name}.weight"))
        return self.node("LayerNormalization", state, scale, epsilon=self._config["norm_eps"])

    def first_row(self, state: str) -> str:
        return self.node("Gather", state, self.constant(np.array([0])))

    def node(self, kind: str, *inputs: str, **attributes: Any) -> str:
        name = f"node{len(self._nodes)}"
        self._nodes.append(self._onnx.helper.make_node(kind, inputs, [name], **attributes))
        return name

    def constant(self, value: Any) -> str:
        name = f"constant{len(self._constants)}"
        self._constants.append(self._onnx.numpy_helper.from_array(np.asarray(value), name))
        return name

    def serialised(self, output: str) -> bytes:
        helper, width = self._onnx.helper, self._config["hidden_size"]
        shapes = {"tokens": ["n", width], "local_mask": [1, 1, "n", "n"], output: [1, width]}
        *inputs, result = (
            helper.make_tensor_value_info(name, self._onnx.TensorProto.FLOAT, shape) for name, shape in shapes.items()
        )
        graph = helper.make_graph(self._nodes, "encoder", inputs, [result], self._constants)
        operators = [helper.make_opsetid("", 17), helper.make_opsetid(_CONTRIB, 1)]
        return bytes(helper.make_model(graph, opset_imports=operators, ir_version=8).SerializeToString())
