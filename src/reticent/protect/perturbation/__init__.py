"""The methods behind `rt.perturb`."""
