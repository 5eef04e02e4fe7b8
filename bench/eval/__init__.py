"""Tasks with hidden checks, done by a real model through harness-host and through pi."""
