"""Finding a play that fits on an index card.

A scenario and one goal go in. Out comes an `AdvisedPlay`: a card, and how it does beside the policy
in force and the best play. `facts` lists what the players know when they choose, and `cards` is the
form of a card. `fitting` fits one to the advantage of each answer. The advantages come from the
solver where the game is small enough, and otherwise from the `rollouts` of a `search`.
"""
