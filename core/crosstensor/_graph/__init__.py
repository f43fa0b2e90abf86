"""One graph for every source of models, with its interpreter and its passes."""
