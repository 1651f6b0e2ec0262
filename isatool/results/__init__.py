"""What a command finds, as plain data: the JSON schema, the run folder and the errors."""
