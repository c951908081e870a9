"""How the data that ships in the package is made. Not installed."""
