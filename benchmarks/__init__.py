"""Times this package beside its peers: `python -m benchmarks [TOPIC...] [--quick]`.

A topic is a module of `benchmarks.topics` with a tuple `CASES`. A case is a function that takes a
`harness.Bench` and yields rows (see `rows.py`). The first line of its docstring names
it in the table if a peer that it needs is missing.
"""
