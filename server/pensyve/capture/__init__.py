"""Memory without asking: what a host's transcript and shell commands teach, found with no LLM."""
