"""Pools of dice. A formula of dice goes in, and the exact chance of each total comes out."""
