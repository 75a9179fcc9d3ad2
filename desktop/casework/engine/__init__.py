"""The engine runs a turn: it sends requests to the model, runs the tool calls, and enforces policy and limits.

Start reading at `turn.py` (one turn from start to end), `loop.py` (the agent loop) and `pipeline.py` (the seven steps
of a tool call). `policy.py` decides whether a call may run, and `approval.py` asks the analyst.
"""
