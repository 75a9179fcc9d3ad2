"""Lead a small model. It chooses among options under a grammar, and code writes the call and most of the answer.

This decides only what the model is offered. Policy alone decides what may run, as with any model.
"""
