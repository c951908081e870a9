"""VocalTractLab as an acoustic simulator for vtshape. Its own shapes and gestures are not used."""
