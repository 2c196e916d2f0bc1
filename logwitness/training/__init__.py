"""Training the classifier: data, fine-tuning, calibration."""
