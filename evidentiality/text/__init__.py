"""The only place that reads prose, for the library and the kit alike. It is not public."""
