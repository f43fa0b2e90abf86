"""One adapter per framework. Each imports its framework and the core, and no other adapter."""
