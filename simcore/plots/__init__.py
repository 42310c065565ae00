"""Charts, drawn from figures that the analyses have worked out."""
