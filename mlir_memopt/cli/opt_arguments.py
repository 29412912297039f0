"""The flags of `memopt-opt`. Those that mlir-opt has too are spelled as there."""

from argparse import Namespace
from typing import Any

from mlir_memopt.cli.arguments import SPLIT_MARKER, ArgumentParser, number
from mlir_memopt.cli.pipelines import add_pipeline_argument
from mlir_memopt.pipeline.options import parse_bool

PRINT_SWITCHES = {
    "--mlir-print-op-generic": ("print_generic_op_form", "print ops in the generic form"),
    "--mlir-print-debuginfo": ("enable_debug_info", "print locations"),
    "--mlir-pretty-debuginfo": ("pretty_debug_info", "print locations for people, not parsers"),
    "--mlir-print-local-scope": ("use_local_scope", "print no aliases"),
    "--mlir-print-skip-regions": ("skip_regions", "leave regions out"),
    "--mlir-use-nameloc-as-prefix": ("use_name_loc_as_prefix", "name values after their locations"),
    "--mlir-print-assume-verified": ("assume_verified", "do not verify before printing"),
}
PRINT_LIMITS = {
    "--mlir-elide-elementsattrs-if-larger": (
        "large_elements_limit",
        "elide tensors over N elements",
    ),
    "--mlir-elide-resource-strings-if-larger": (
        "large_resource_limit",
        "elide resources over N characters",
    ),
}
PRINT_KEYWORDS = [keyword for keyword, _ in (PRINT_SWITCHES | PRINT_LIMITS).values()]
"""The keywords of `Operation.print`, which are also the names of the parsed arguments."""


def make_parser() -> ArgumentParser:
    parser = ArgumentParser(
        "memopt-opt",
        "Run memory passes and upstream's passes on MLIR, as mlir-opt does.",
        "Any other flag is a pass, as in --memopt-pipeline or --canonicalize='max-iterations=1'. "
        "Passes run in the order given. Flags take one dash or two.",
    )
    parser.usage = "%(prog)s [options] [passes] [file]"
    parser.add_argument("file", nargs="?", default="-", help="text or bytecode (default: stdin)")
    parser.add_argument("-o", dest="output", default="-", metavar="FILE", help="default: stdout")
    parser.add_input_arguments()
    parser.add_split_argument()
    add_pipeline_argument(parser)

    def section(title: str, switches: dict[str, str]) -> Any:
        group = parser.add_argument_group(title)
        for flag, help in switches.items():
            group.add_argument(flag, action="store_true", help=help)
        return group

    group = section(
        "passes",
        {
            "--list-passes": "list the passes and their options",
            "--dump-pass-pipeline": "print the pipeline before it runs",
            "--memopt-remarks": "have the memory passes say what they did, and why not",
            "--mlir-timing": "print the time that each pass took",
            "--mlir-disable-threading": "accepted for mlir-opt's sake; passes run on one thread",
        },
    )
    group.add_argument(
        "--verify-each",
        nargs="?",
        const="true",
        type=boolean,
        metavar="BOOL",
        help="true: verify between consecutive memory passes too; false: after no pass",
    )

    group = section("testing", {})
    group.add_argument(
        "--output-split-marker",
        default=SPLIT_MARKER,
        metavar="MARKER",
        help="what to write between the parts",
    )
    group.add_argument(
        "--verify-diagnostics",
        nargs="?",
        const="all",
        choices=["all", "only-expected"],
        help="succeed if the diagnostics match the expected-* comments",
    )

    group = section("output", {"--emit-bytecode": "write bytecode"})
    group.add_argument(
        "--emit-bytecode-version", type=number(), metavar="N", help="for older readers"
    )
    for flag, (keyword, help) in PRINT_SWITCHES.items():
        group.add_argument(flag, dest=keyword, action="store_true", help=help)
    for flag, (keyword, help) in PRINT_LIMITS.items():
        group.add_argument(flag, dest=keyword, type=number(), metavar="N", help=help)

    group = section(
        "printing the IR between passes",
        {
            "--mlir-print-ir-before-all": "before every pass",
            "--mlir-print-ir-after-all": "after every pass",
            "--mlir-print-ir-after-change": "after a pass only if it changed the IR",
            "--mlir-print-ir-after-failure": "after a pass only if it failed",
            "--mlir-print-ir-module-scope": "the whole module, for nested passes too",
        },
    )
    for when in ("before", "after"):
        group.add_argument(
            f"--mlir-print-ir-{when}",
            action="extend",
            type=lambda text: text.split(","),
            default=[],
            metavar="PASS,...",
            help=f"{when} these passes",
        )
    return parser


def output_flags(arguments: Namespace) -> list[str]:
    """The flags that make mlir-opt write its output as these arguments ask."""
    keywords = {flag: keyword for flag, (keyword, _) in (PRINT_SWITCHES | PRINT_LIMITS).items()}
    keywords["--emit-bytecode"] = "emit_bytecode"
    keywords["--emit-bytecode-version"] = "emit_bytecode_version"
    values = {flag: getattr(arguments, keyword) for flag, keyword in keywords.items()}
    return [f"{flag}={int(value)}" for flag, value in values.items() if value is not None]


def boolean(text: str) -> bool:
    """Named for argparse's message: "invalid boolean value: 'x'"."""
    return parse_bool(text)
