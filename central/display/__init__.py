"""The tower's page and its API, served by a process of their own."""
