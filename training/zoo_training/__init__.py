"""Training jobs, and the steps they share: split, fit, evaluate, report and export."""
