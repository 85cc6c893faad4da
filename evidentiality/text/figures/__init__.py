"""Figures in prose and in tools' output: finding them, and comparing them across spellings and units."""

from evidentiality.text.figures.figure import Figure, is_rounding, same
from evidentiality.text.figures.finding import find_figures, without_figures

__all__ = ["Figure", "find_figures", "is_rounding", "same", "without_figures"]
