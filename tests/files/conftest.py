import pytest

import irtproof


@pytest.fixture
def save(tmp_path):
    """Write text or bytes to a file. In text, | ends a line."""

    def write(content, name="bank.csv"):
        path = tmp_path / name
        path.write_bytes(
            content.replace("|", "\n").encode() if isinstance(content, str) else content
        )
        return path

    return write


@pytest.fixture
def read(save):
    return lambda content, **options: irtproof.read_bank(save(content), **options)
