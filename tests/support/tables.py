"""Synthetic tables for the salary job."""

import csv

import numpy as np


def write_table(path, columns):
    with path.open("w", newline="", encoding="utf-8") as file:
        csv.writer(file).writerows([columns, *zip(*columns.values(), strict=True)])
    return path


def staff(rows=200):
    """Pay that rises by 3,000 a year and by 8,000 a grade, with noise of 2,000."""
    random = np.random.default_rng(0)
    years, grade = random.uniform(0, 20, rows).round(2), random.integers(3, size=rows)
    titles = [
        f"Role {random.integers(25)}" if row % 5 else f"Rare job {row}" for row in range(rows)
    ]
    return {
        "Years": years.tolist(),
        "Grade": [["low", "mid", "high"][each] for each in grade],
        "Title": titles,
        "Pay": (30_000 + 3000 * years + 8000 * grade + random.normal(0, 2000, rows))
        .round()
        .tolist(),
    }
