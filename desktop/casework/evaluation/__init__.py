"""Measure how well a model does an analyst's work.

Tasks with known answers run through the engine, and code scores the answers.
"""
