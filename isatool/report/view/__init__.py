"""What a report says, decided once. The terminal, HTML and Markdown painters add no words or figures."""
