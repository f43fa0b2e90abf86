"""Moving and casting: `xt.to` and what it needs."""
