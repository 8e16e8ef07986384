"""What Pensyve learns from the user's own disk: the project, and the code that memories describe."""
