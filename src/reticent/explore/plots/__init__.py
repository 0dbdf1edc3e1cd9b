"""Pictures of tables. `plotting.plot` is the way in."""
