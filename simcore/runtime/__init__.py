"""Playing compiled rules, for many journeys at once."""
