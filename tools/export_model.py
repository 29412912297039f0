#!/usr/bin/env python3
"""Export a PyTorch model to linalg on tensors, through torch-mlir.

The function is @main. It takes the input, then the weights, so the file stays small and nothing is
downloaded: only the architecture matters. Needs torch and torch-mlir, and transformers for all but
`encoder` and `unet`.

    tools/export_model.py encoder -o examples/encoder.mlir
    tools/export_model.py resnet50 -o resnet50.mlir.gz
"""

import argparse
import gzip
import re
import runpy
import sys
from itertools import pairwise
from pathlib import Path

import torch
from torch_mlir import fx
from torch_mlir.extras.fx_decomp_util import get_decomposition_table

ROOT = Path(__file__).resolve().parent.parent


def tokens(count):
    return torch.zeros(1, count, dtype=torch.int64)


def image():
    return torch.zeros(1, 3, 224, 224)


def from_config(family, kind="Model", **options):
    """The `transformers` model of a family, in the size that its configuration defaults to."""
    import transformers

    config = getattr(transformers, f"{family}Config")(attn_implementation="eager", **options)
    return getattr(transformers, f"{family}{kind}")(config)


def example_encoder():
    return runpy.run_path(str(ROOT / "examples" / "encoder.py"))["Encoder"]()


def whisper_tiny_encoder():
    return from_config("Whisper", decoder_layers=1).encoder


def small_llama():
    """The architecture of SmolLM2-135M."""
    sizes = {"hidden_size": 576, "intermediate_size": 1536, "vocab_size": 49152}
    heads = {"num_attention_heads": 9, "num_key_value_heads": 3}
    model = from_config("Llama", num_hidden_layers=30, use_cache=False, **sizes, **heads)
    return model.to(torch.bfloat16)


class UNet(torch.nn.Module):
    """Three levels of paired convolutions, with a skip connection across each."""

    def __init__(self, widths=(3, 16, 32, 64, 128)):
        super().__init__()
        nn = torch.nn

        def block(given, made):
            first, second = (nn.Conv2d(n, made, 3, padding=1) for n in (given, made))
            return nn.Sequential(first, nn.ReLU(), second, nn.ReLU())

        self.down = nn.ModuleList(block(*pair) for pair in pairwise(widths))
        self.up = nn.ModuleList(block(a + b, b) for a, b in pairwise(widths[:0:-1]))
        self.head = nn.Conv2d(widths[1], 1, 1)

    def forward(self, x):
        skips = []
        for block in self.down:
            x = block(torch.nn.functional.max_pool2d(x, 2) if skips else x)
            skips.append(x)
        for block, skip in zip(self.up, skips[-2::-1], strict=True):
            x = block(torch.cat([torch.nn.functional.interpolate(x, scale_factor=2), skip], 1))
        return self.head(x)


# Without these keywords the models call `cumsum`, which torch-mlir leaves in a dialect of its own.
def full_mask(x):
    return {"attention_mask": torch.ones_like(x)}


def mask_and_positions(x):
    return {**full_mask(x), "position_ids": torch.arange(2, 2 + x.shape[1]).unsqueeze(0)}


MODELS = {
    "encoder": lambda: (example_encoder(), torch.zeros(1, 256, 128)),
    "bert": lambda: (from_config("Bert"), tokens(384)),
    "roberta": lambda: (from_config("Roberta"), tokens(384), mask_and_positions),
    "gpt2": lambda: (from_config("GPT2", use_cache=False), tokens(256), full_mask),
    "llama_bf16": lambda: (small_llama(), tokens(128), full_mask),
    "t5_encoder": lambda: (from_config("T5", "EncoderModel"), tokens(384)),
    "whisper_encoder": lambda: (whisper_tiny_encoder(), torch.zeros(1, 80, 3000)),
    "resnet50": lambda: (from_config("ResNet"), image()),
    "mobilenet_v2": lambda: (from_config("MobileNetV2"), image()),
    "unet": lambda: (UNet(), torch.zeros(1, 3, 128, 128)),
    "regnet": lambda: (from_config("RegNet"), image()),
    "convnext": lambda: (from_config("ConvNext"), image()),
    "vit": lambda: (from_config("ViT"), image()),
    "swin": lambda: (from_config("Swin"), image()),
}


class WeightsAsArguments(torch.nn.Module):
    """Calls a model with the weights that it is given, and returns the main output."""

    def __init__(self, model, keywords):
        super().__init__()
        state = {**dict(model.named_parameters()), **dict(model.named_buffers())}
        # Integer buffers are position tables, whose values the architecture fixes.
        weights = {
            name: value.detach() for name, value in state.items() if value.is_floating_point()
        }
        # Behind closures, so that the exporter does not take the weights for constants of ours.
        self.weights = lambda: tuple(weights.values())
        self.call = lambda x, given: torch.func.functional_call(
            model, dict(zip(weights, given, strict=True)), (x,), keywords(x)
        )

    def forward(self, x, *weights):
        output = self.call(x, weights)
        return output if isinstance(output, torch.Tensor) else output[0]


def portable_stack(stack_trace):
    """Keep the model's frames, with paths relative to this project or to the import path."""
    roots = sorted({ROOT, *(Path(entry).resolve() for entry in sys.path)} - {ROOT / "tools"})
    frames = []
    for file, line in re.findall(r'File "([^"]+)", line (\d+),', stack_trace):
        path = Path(file).resolve()
        if path == Path(__file__).resolve():
            continue
        root = next((root for root in reversed(roots) if path.is_relative_to(root)), path.parent)
        frames.append(f'File "{path.relative_to(root).as_posix()}", line {line},')
    return "\n".join(frames)


def trace(model, example, keywords=lambda _: {}):
    wrapper = WeightsAsArguments(model.eval(), keywords)
    return torch.export.export(wrapper, (example, *wrapper.weights()))


def to_mlir(program, dialects="linalg-on-tensors"):
    program = program.run_decompositions(get_decomposition_table())
    for node in program.graph.nodes:
        node.stack_trace = portable_stack(node.stack_trace or "")
    module = fx.export_and_import(
        program,
        output_type=dialects,
        decomposition_table={},
        experimental_support_mutation=True,  # The other importer cannot index by a constant.
    )
    return module.operation.get_asm(enable_debug_info=True)


def main():
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("model", choices=MODELS)
    parser.add_argument("-o", "--output", type=Path, required=True, help="a .mlir or .mlir.gz file")
    arguments = parser.parse_args()
    if not arguments.output.parent.is_dir():
        parser.error(f"there is no directory '{arguments.output.parent}'")
    data = to_mlir(trace(*MODELS[arguments.model]())).encode()
    if arguments.output.suffix == ".gz":
        data = gzip.compress(data, mtime=0)
    arguments.output.write_bytes(data)


if __name__ == "__main__":
    main()
