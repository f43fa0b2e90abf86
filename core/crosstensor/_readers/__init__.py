"""A folder for each source of models, with a table from its operators to `xt`."""
