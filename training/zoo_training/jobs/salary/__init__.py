"""Regression on any table: predicts one numeric column from the others."""

from zoo_training.jobs.salary.job import SalaryJob

JOB = SalaryJob()
