"""The networks, the speaker that owns one, and the trajectories that it predicts."""
