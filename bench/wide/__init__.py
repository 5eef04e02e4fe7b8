"""Times the host's features through each of its interfaces, on small, large and real inputs."""
