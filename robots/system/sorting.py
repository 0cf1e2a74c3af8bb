"""Sorting millions of 64-bit numbers without making an object of each."""

from array import array

# Fewer are not worth the memory that numpy takes in a load process.
BULK_NUMBERS = 100_000


def sorted_numbers(numbers: "array[int]") -> "array[int]":
    if len(numbers) < BULK_NUMBERS:
        return array(numbers.typecode, sorted(numbers))
    import numpy as np

    copy = numbers[:]
    np.frombuffer(copy, numbers.typecode).sort()
    return copy
