"""File formats, one module each. Exporters are registered in the entry point group `vtshape.exporters`."""
