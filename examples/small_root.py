"""Coppersmith's method: recovers the unknown end of a message from its cube modulo N.

A polynomial is a list of its coefficients, with the lowest power first.
"""

from collections.abc import Iterator

import diatile


def product(f: list[int], g: list[int]) -> list[int]:
    result = [0] * (len(f) + len(g) - 1)
    for i, a in enumerate(f):
        for j, b in enumerate(g):
            result[i + j] += a * b
    return result


def value(f: list[int], x: int) -> int:
    return sum(c * x**power for power, c in enumerate(f))


def simple_roots(f: list[int], bound: int, prime: int = 10_007) -> Iterator[int]:
    """Integer roots from 0 up to the bound: found modulo a prime, and lifted by Newton's method."""
    slope = [power * c for power, c in enumerate(f)][1:]
    residues = [c % prime for c in f]
    for x in range(prime):
        if value(residues, x) % prime or value(slope, x) % prime == 0:
            continue
        modulus = prime
        while modulus < bound:
            modulus *= modulus
            x = (x - value(f, x) * pow(value(slope, x), -1, modulus)) % modulus
        if value(f, x) == 0:
            yield x


def small_roots(f: list[int], n: int, bound: int, powers: int = 4) -> list[int]:
    """Roots of a monic f modulo n, from 0 to the bound. More powers reach nearer n^(1/degree)."""
    degree = len(f) - 1
    size = degree * powers
    # Each xʲ·fⁱ·n^(powers − 1 − i) has the root modulo n^(powers − 1), and so has any combination.
    rows, power_of_f = [], [1]
    for i in range(powers):
        for j in range(degree):
            g = [0] * j + [c * n ** (powers - 1 - i) for c in power_of_f]
            rows.append([c * bound**k for k, c in enumerate(g)] + [0] * (size - len(g)))
        power_of_f = product(power_of_f, f)
    # A short one is smaller than that modulus up to the bound, so at the root it is exactly zero.
    short = [c // bound**k for k, c in enumerate(diatile.lll(rows)[0])]
    return [x for x in simple_roots(short, bound) if value(f, x) % n == 0]


def main() -> None:
    n = (2**521 - 1) * (2**607 - 1)
    known = b"All of this message is known but for its last 32 bytes, which are the password: "
    secret = b"a short vector gave this away..."
    cube = pow(int.from_bytes(known + secret, "big"), 3, n)

    bound = 256 ** len(secret)
    start = int.from_bytes(known, "big") * bound
    f = [(start**3 - cube) % n, 3 * start**2 % n, 3 * start % n, 1]  # (start + x)³ − cube
    found = [x.to_bytes(len(secret), "big") for x in small_roots(f, n, bound)]
    print(found)
    assert found == [secret]


if __name__ == "__main__":
    main()
