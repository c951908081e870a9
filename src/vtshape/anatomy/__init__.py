"""Registration, imputation and scaling of an anatomy. Runs once per speaker."""
