"""The best play of a game, solved as a Markov decision process.

A scenario and a goal go in to `solver.best_play`. Out come the figure of the best play, a bound on
its error, and the advantage of each answer at each decision. The players are taken to know
everything so far, and nothing to come. `state_graph` lists the states, `lumping` keeps them few,
and `value_iteration` finds the policy.
"""
