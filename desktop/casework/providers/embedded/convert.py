"""Convert a SmolLM checkpoint to a GGUF file. This runs in a worker process."""

import json
import math
from pathlib import Path
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from gguf import GGUFWriter

# llama.cpp's name for the way in which each kind of model splits text into words.
_WORD_SPLITTERS = {"llama": "smollm", "smollm3": "llama-bpe"}
# These tensors lose the most from rounding, so they never get fewer than 8 bits.
_SENSITIVE = ("token_embd", "attn_k", "attn_v")
_ROWS = 4096


def to_gguf(checkpoint: Path, target: Path, quantisation: str) -> None:
    """Write the checkpoint in a folder as a GGUF file. `quantisation` is llama.cpp's name for one, such as Q8_0."""
    import gguf

    config = json.loads((checkpoint / "config.json").read_bytes())
    writer = gguf.GGUFWriter(target, config["model_type"])
    writer.add_file_type(gguf.LlamaFileType[f"MOSTLY_{quantisation}"])
    _describe_network(writer, config)
    _describe_tokenizer(writer, config, json.loads((checkpoint / "tokenizer.json").read_bytes()))
    _write_tensors(writer, config, sorted(checkpoint.glob("*.safetensors")), quantisation)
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

    tokens = {number: (token, TokenType.NORMAL) for token, number in tokenizer["model"]["vocab"].items()}
    for added in tokenizer["added_tokens"]:
        tokens[added["id"]] = (added["content"], TokenType.CONTROL if added["special"] else TokenType.USER_DEFINED)
    vocabulary, kinds = zip(*(tokens[number] for number in range(len(tokens))), strict=True)
    writer.add_tokenizer_model("gpt2")
    writer.add_tokenizer_pre(_WORD_SPLITTERS[config["model_type"]])
    writer.add_token_list(vocabulary)
    writer.add_token_types(kinds)
    writer.add_token_merges([m if isinstance(m, str) else " ".join(m) for m in tokenizer["model"]["merges"]])
    writer.add_bos_token_id(config["bos_token_id"])
    writer.add_eos_token_id(config["eos_token_id"])
    writer.add_add_bos_token(False)


def _write_tensors(writer: "GGUFWriter", config: dict[str, Any], shards: list[Path], quantisation: str) -> None:
    """Write the tensors one at a time, since together they would exceed a worker's memory limit."""
    import gguf
    import ml_dtypes  # noqa: F401 (gives NumPy the checkpoint's bfloat16)
    import numpy as np
    from safetensors import safe_open

    # SmolLM3 has the same tensors as Llama.
    names = gguf.get_tensor_name_map(gguf.MODEL_ARCH.LLAMA, config["num_hidden_layers"])
    rotary_heads = {"q_proj": config["num_attention_heads"], "k_proj": config["num_key_value_heads"]}
    listed = []
    for shard in shards:
        with safe_open(shard, "np") as tensors:
            shapes = {key: tensors.get_slice(key).get_shape() for key in tensors.keys()}  # noqa: SIM118 (not a mapping)
        for key, shape in shapes.items():
            name = names.get_name(key, try_suffixes=(".weight",)) or key
            kind = gguf.GGMLQuantizationType[_precision(name, shape, quantisation)]
            size = math.prod(gguf.quant_shape_to_byte_shape(shape, kind))
            writer.add_tensor_info(name, shape, np.dtype("float32"), size, kind)
            listed.append((shard, key, kind))
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_ti_data_to_file()
    for shard, key, kind in listed:
        # Opened anew, because what has been read of a mapped file counts as memory until it is closed.
        with safe_open(shard, "np") as tensors:
            values = tensors.get_tensor(key)
        if heads := rotary_heads.get(key.split(".")[-2]):
            # The checkpoint keeps each head's rotary pairs in two halves; llama.cpp wants them adjacent.
            values = values.reshape(heads, 2, -1, values.shape[1]).swapaxes(1, 2).reshape(values.shape)
        parts = (values[start : start + _ROWS].astype("float32") for start in range(0, len(values), _ROWS))
        writer.write_tensor_data(np.concatenate([gguf.quants.quantize(part, kind) for part in parts]))


def _precision(name: str, shape: list[int], quantisation: str) -> str:
    if len(shape) == 1:
        return "F32"
    return "Q8_0" if name.split(".")[-2] in _SENSITIVE else quantisation
