"""What differs between two programs: their loops, their instructions, their findings and their cost."""

from isatool.analysis.diff.programs import diff_programs

__all__ = ["diff_programs"]
