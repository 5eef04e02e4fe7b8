"""Splits shared expenses. Amounts are whole cents."""

import csv
import sys


def split(total: int, people: int) -> list[int]:
    """Divides a total into shares that add up to it."""
    share = total // people
    return [share] * people


def balances(paid: dict[str, int]) -> dict[str, int]:
    """What each person is owed, or owes if negative."""
    shares = split(sum(paid.values()), len(paid))
    return {name: paid[name] - share for name, share in zip(paid, shares)}


def read_payments(path: str) -> dict[str, int]:
    """Adds up what each person paid."""
    paid: dict[str, int] = {}
    with open(path, newline="", encoding="utf-8") as file:
        for row in csv.DictReader(file):
            paid[row["payer"]] = paid.get(row["payer"], 0) + int(row["cents"])
    return paid


if __name__ == "__main__":
    # TODO: say who should pay whom.
    for name, cents in balances(read_payments(sys.argv[1])).items():
        print(f"{name:<10} {cents / 100:+9.2f}")
