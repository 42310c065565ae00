"""What a table is, and the files that hold one."""
