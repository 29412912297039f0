#!/usr/bin/env python3
"""Export a PyTorch model to linalg on tensors, through torch-mlir.

The function is @main. It takes the input, then the weights, so the file stays small and nothing is
downloaded: only the architecture matters. Needs torch and torch-mlir, and transformers for all but
`encoder`.

    tools/export_model.py encoder -o examples/encoder.mlir
    tools/export_model.py resnet50 -o resnet50.mlir.gz
"""

import argparse
import gzip
import re
import runpy
import sys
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
    "t5_encoder": lambda: (from_config("T5", "EncoderModel"), tokens(384)),
    "whisper_encoder": lambda: (whisper_tiny_encoder(), torch.zeros(1, 80, 3000)),
    "resnet50": lambda: (from_config("ResNet"), image()),
    "mobilenet_v2": lambda: (from_config("MobileNetV2"), image()),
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


def export(model, example, keywords=lambda _: {}):
    wrapper = WeightsAsArguments(model.eval(), keywords)
    program = torch.export.export(wrapper, (example, *wrapper.weights()))
    program = program.run_decompositions(get_decomposition_table())
    for node in program.graph.nodes:
        node.stack_trace = portable_stack(node.stack_trace or "")
    module = fx.export_and_import(
        program,
        output_type="linalg-on-tensors",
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
    data = export(*MODELS[arguments.model]()).encode()
    if arguments.output.suffix == ".gz":
        data = gzip.compress(data, mtime=0)
    arguments.output.write_bytes(data)


if __name__ == "__main__":
    main()
