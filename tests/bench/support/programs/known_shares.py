"""Three functions do the same work, in the proportions 5 : 3 : 2."""


def work_half(count):
    value = 1
    for i in range(count):
        value = (value * 31 + i) & 0xFFFF
    return value


def work_third(count):
    value = 1
    for i in range(count):
        value = (value * 31 + i) & 0xFFFF
    return value


def work_fifth(count):
    value = 1
    for i in range(count):
        value = (value * 31 + i) & 0xFFFF
    return value


UNIT = 100_000
print(sum(work_half(5 * UNIT) + work_third(3 * UNIT) + work_fifth(2 * UNIT) for _ in range(30)))
