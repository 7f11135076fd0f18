"""Measuring the models on labels that they have not seen."""
