"""--no-repeat: no stretch of some length occurs twice in a sample."""

from charrnn.inference.sampling.constraints import REACH, Constraint

# The last few characters, which may yet be taken back, and the hashes of the stretches before.
State = tuple[str, set[int]]


class NoRepeat(Constraint[State]):
    flag = "--no-repeat"

    def __init__(self, length: int, prime: str) -> None:
        self._length, self._recent = length, prime[-length:]
        self._in_prime = {hash(prime[end - length : end]) for end in range(length, len(prime) + 1)}

    def start(self) -> State:
        return self._recent, self._in_prime.copy()

    def after(self, state: State, char: str) -> State | None:
        (recent, earlier), length = state, self._length
        text = recent + char
        stretch = text[-length:]
        if stretch in recent or hash(stretch) in earlier:
            return None
        if len(text) > length + REACH:
            earlier.add(hash(text[:length]))
            text = text[1:]
        return text, earlier
