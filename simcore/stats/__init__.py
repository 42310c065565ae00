"""Statistics: from played or solved journeys to estimates.

Scenarios, measures and a `Method` go into `estimation.answer`, and `Answers` come out: a histogram
of each measure, which `summary` turns into means, percentiles and bins. `intervals` has the
formulas, `rare_results` what a sample cannot show of itself, and `paired` the differences between
scenarios that share their dice.
"""
