"""Convert a SmolLM2 checkpoint to an 8-bit GGUF file. This runs in a worker process."""

import json
import math
from pathlib import Path
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from gguf import GGUFWriter


def to_gguf(checkpoint: Path, target: Path) -> None:
    import gguf

    config = json.loads((checkpoint / "config.json").read_bytes())
    writer = gguf.GGUFWriter(target, "llama")
    writer.add_file_type(gguf.LlamaFileType.MOSTLY_Q8_0)
    _describe_network(writer, config)
    _describe_tokenizer(writer, config, json.loads((checkpoint / "tokenizer.json").read_bytes()))
    _write_tensors(writer, config, checkpoint / "model.safetensors")
    writer.close()


def _describe_network(writer: "GGUFWriter", config: dict[str, Any]) -> None:
    for add, key in (
        (writer.add_block_count, "num_hidden_layers"),
        (writer.add_context_length, "max_position_embeddings"),
        (writer.add_embedding_length, "hidden_size"),
        (writer.add_feed_forward_length, "intermediate_size"),
        (writer.add_head_count, "num_attention_heads"),
        (writer.add_head_count_kv, "num_key_value_heads"),
        (writer.add_layer_norm_rms_eps, "rms_norm_eps"),
        (writer.add_rope_freq_base, "rope_theta"),
    ):
        add(config[key])
    writer.add_rope_dimension_count(config["hidden_size"] // config["num_attention_heads"])


def _describe_tokenizer(writer: "GGUFWriter", config: dict[str, Any], tokenizer: dict[str, Any]) -> None:
    from gguf import TokenType

    vocabulary = [token for token, _ in sorted(tokenizer["model"]["vocab"].items(), key=lambda pair: pair[1])]
    control = {added["content"] for added in tokenizer["added_tokens"]}
    writer.add_tokenizer_model("gpt2")
    writer.add_tokenizer_pre("smollm")
    writer.add_token_list(vocabulary)
    writer.add_token_types([TokenType.CONTROL if token in control else TokenType.NORMAL for token in vocabulary])
    writer.add_token_merges([m if isinstance(m, str) else " ".join(m) for m in tokenizer["model"]["merges"]])
    writer.add_bos_token_id(config["bos_token_id"])
    writer.add_eos_token_id(config["eos_token_id"])
    writer.add_add_bos_token(False)


def _write_tensors(writer: "GGUFWriter", config: dict[str, Any], weights: Path) -> None:
    """Write the tensors one at a time, since together they would exceed a worker's memory limit."""
    import gguf
    import ml_dtypes  # noqa: F401 (gives NumPy the checkpoint's bfloat16)
    import numpy as np
    from safetensors import safe_open

    names = gguf.get_tensor_name_map(gguf.MODEL_ARCH.LLAMA, config["num_hidden_layers"])
    rotary_heads = {"q_proj": config["num_attention_heads"], "k_proj": config["num_key_value_heads"]}
    with safe_open(weights, "np") as tensors:
        shapes = {key: tensors.get_slice(key).get_shape() for key in tensors.keys()}  # noqa: SIM118 (not a mapping)
    kinds = {key: gguf.GGMLQuantizationType["Q8_0" if len(shape) > 1 else "F32"] for key, shape in shapes.items()}
    for key, shape in shapes.items():
        size = math.prod(gguf.quant_shape_to_byte_shape(shape, kinds[key]))
        name = names.get_name(key, try_suffixes=(".weight",)) or key
        writer.add_tensor_info(name, shape, np.dtype("float32"), size, kinds[key])
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_ti_data_to_file()
    for key, shape in shapes.items():
        # Opened anew, because what has been read of a mapped file counts as memory until it is closed.
        with safe_open(weights, "np") as tensors:
            values = tensors.get_tensor(key).astype("float32")
        if heads := rotary_heads.get(key.split(".")[-2]):
            # The checkpoint keeps each head's rotary pairs in two halves; llama.cpp wants them adjacent.
            values = values.reshape(heads, 2, -1, shape[1]).swapaxes(1, 2).reshape(shape)
        writer.write_tensor_data(gguf.quants.quantize(values, kinds[key]))
