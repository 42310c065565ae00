"""A number for each of many journeys: columns, their arithmetic, and their random numbers."""
