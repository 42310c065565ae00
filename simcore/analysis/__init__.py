"""The analyses that need more than a mean: advice, tuning, cascades, strategy and narration.

Scenarios and a method go in. Out come findings, which `results` puts into words.
"""
