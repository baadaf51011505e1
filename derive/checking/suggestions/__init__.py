"""Find the small edit that turns a false claim into a true one."""
