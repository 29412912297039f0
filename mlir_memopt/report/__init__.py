"""Where a program's memory goes: the records of a report, and its forms as text, JSON and HTML."""

from mlir_memopt.report.amounts import Amount
from mlir_memopt.report.building import analyze
from mlir_memopt.report.reports import FunctionReport, Report

__all__ = ["Amount", "FunctionReport", "Report", "analyze"]
