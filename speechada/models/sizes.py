"""Config fields for the sizes of the speech networks."""

from typing import Any

from speechada.training.settings import checked

MAX_SIZE = 2048


def patch_size() -> Any:
    return checked([1, 1], lambda size: _whole(size, 2), f"[freq, time], each from 1 to {MAX_SIZE}")


def conv_sizes(*, odd: bool) -> Any:
    def test(sizes: list[list[int]]) -> bool:
        return bool(sizes) and all(
            _whole(size, 5) and size[1:3] != [1, 1] and (not odd or size[1] * size[2] % 2) for size in sizes
        )

    wanted = f"a list of [channels, freq, time, freq stride, time stride], each from 1 to {MAX_SIZE}"
    return checked([], test, f"{wanted}, with {'odd ' * odd}kernels larger than 1 x 1")


def _whole(size: list[int], count: int) -> bool:
    return len(size) == count and all(1 <= number <= MAX_SIZE for number in size)
