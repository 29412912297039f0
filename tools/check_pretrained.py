#!/usr/bin/env python3
"""Compile pretrained models from the Hugging Face hub, and compare them with PyTorch.

Needs `pip install 'mlir-memopt[torch]' transformers`, a C compiler, and about 200 MB of downloads.
Each model is exported as it is, as a .pt2 file. The table gives the time and the largest process of
`memopt-compile`, and the library's largest difference from PyTorch.

    tools/check_pretrained.py
    tools/check_pretrained.py minilm --keep build/pretrained
"""

import argparse
import re
import subprocess
import sys
import tempfile
import time
from pathlib import Path

TOLERANCE = 1e-4
SENTENCE = "A saving that cannot be deployed is worth little."


def resnet50(torch, transformers):
    model = transformers.AutoModelForImageClassification.from_pretrained("microsoft/resnet-50")
    return model, (torch.randn(1, 3, 224, 224, generator=torch.manual_seed(0)),)


def minilm(torch, transformers):
    name = "sentence-transformers/all-MiniLM-L6-v2"
    tokenizer = transformers.AutoTokenizer.from_pretrained(name)
    tokens = tokenizer(SENTENCE, padding="max_length", max_length=128, return_tensors="pt")
    model = transformers.AutoModel.from_pretrained(name)
    return model, (tokens["input_ids"], tokens["attention_mask"])


MODELS = {"resnet50": resnet50, "minilm": minilm}


def export(name, directory):
    """Write the model and its values. Returns the flags that name those for `memopt-check`."""
    import numpy as np
    import torch
    import transformers

    model, inputs = MODELS[name](torch, transformers)
    with torch.no_grad():
        outputs = model.eval()(*inputs).to_tuple()
    torch.export.save(torch.export.export(model, inputs), directory / f"{name}.pt2")
    flags = []
    for flag, tensors in (("arg", inputs), ("expect", outputs)):
        for number, tensor in enumerate(tensors):
            np.save(path := directory / f"{name}_{flag}_{number}.npy", tensor.numpy())
            flags.append(f"--{flag}={number}={path}")
    return flags


# A child's peak starts at the size of its parent, so a small process has to do the measuring.
METER = """
import resource, subprocess, sys
status = subprocess.call(sys.argv[1:])
usage = resource.getrusage(resource.RUSAGE_CHILDREN)
print("used", usage.ru_utime + usage.ru_stime, usage.ru_maxrss * (sys.platform == "darwin" or 1024))
sys.exit(status)
"""


def run(*command):
    result = subprocess.run(command, stdout=subprocess.PIPE, text=True)
    if result.returncode:
        sys.exit(result.stdout + "error: a command failed")
    return result.stdout


def check(name, directory):
    """A row of the table."""
    flags = export(name, directory)
    start = time.perf_counter()
    command = ["memopt-compile", directory / f"{name}.pt2", "--name", name, "-o", directory]
    built = run(sys.executable, "-c", METER, *command)
    seconds = time.perf_counter() - start
    cpu, peak = map(float, re.search(r"^used (\S+) (\S+)", built, re.MULTILINE).groups())
    ram, flash = map(int, re.findall(r"^(?:RAM|flash): +(\d+)", built, re.MULTILINE))
    checked = run("memopt-check", directory / f"lib{name}.a", *flags, f"--tolerance={TOLERANCE}")
    error = max(map(float, re.findall(r"at most (\S+)", checked)))
    return (
        f"| {name} | {seconds:.0f} s, {cpu:.0f} s of CPU | {peak / 2**20:.0f} MiB"
        f" | {flash / 2**20:.1f} MiB | {ram / 2**20:.2f} MiB | {error:.1e} |"
    )


def main():
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("models", nargs="*", help=f"of {', '.join(MODELS)}; all by default")
    parser.add_argument("--keep", type=Path, metavar="DIR", help="leave the files there")
    arguments = parser.parse_args()
    if unknown := [name for name in arguments.models if name not in MODELS]:
        parser.error(f"there is no model '{unknown[0]}'")
    try:
        with tempfile.TemporaryDirectory() as scratch:
            directory = arguments.keep or Path(scratch)
            directory.mkdir(parents=True, exist_ok=True)
            rows = [check(name, directory) for name in arguments.models or MODELS]
    except (ImportError, OSError) as error:
        sys.exit(f"error: {error}")
    print("| Model | Compile time | Largest process | Flash | RAM | Largest error |")
    print("|---|--:|--:|--:|--:|--:|", *rows, sep="\n")


if __name__ == "__main__":
    main()
