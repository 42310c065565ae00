"""From played journeys to figures. All the arithmetic that the faces show is done here."""
