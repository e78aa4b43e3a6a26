"""Finds the polynomial that √2 + ∛3 is a root of, from 60 of its digits."""

from decimal import Decimal, getcontext

import diatile


def integer_relation(numbers: list[Decimal], digits: int) -> list[int]:
    """Small integers c with Σ cᵢ·xᵢ near 0, for numbers that are right to so many decimals."""
    count = len(numbers)
    # A combination of the rows is (c, 10^digits · Σ cᵢ·xᵢ), which is short only for a relation.
    rows = [
        [int(i == j) for j in range(count)] + [round(number * 10**digits)]
        for i, number in enumerate(numbers)
    ]
    return diatile.lll(rows)[0][:count]


def main() -> None:
    getcontext().prec = 70
    x = Decimal(2).sqrt() + Decimal(3) ** (Decimal(1) / 3)
    relation = integer_relation([x**power for power in range(7)], digits=60)
    if relation[-1] < 0:
        relation = [-c for c in relation]
    print(" ".join(f"{c:+}*x^{power}" for power, c in enumerate(relation) if c), "= 0")
    # From (x − √2)³ = 3, by moving the terms with √2 to one side and squaring.
    assert relation == [1, -36, 12, -6, -6, 0, 1]


if __name__ == "__main__":
    main()
