"""Learning for the jury, on request only: RLlib policies, and a language model fine-tuned on decision records."""
