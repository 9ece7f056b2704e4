"""Measurements behind docs/performance.md. Each module's `run` returns a Markdown table."""
