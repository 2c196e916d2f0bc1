"""Which candidate explains the symptom."""
