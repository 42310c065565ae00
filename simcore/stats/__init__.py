"""From played journeys to estimates: means, intervals and paired differences."""
