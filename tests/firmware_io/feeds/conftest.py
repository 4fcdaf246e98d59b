import pytest

from firmware_io.feeds.files import read_recordings
from tests.firmware_io.feeds.samples import AIRPORT


@pytest.fixture
def read(tmp_path_factory):
    """Reads contents, or a mapping of names to contents, as recordings."""

    def read_files(contents, reference=AIRPORT, feeds=()):
        folder = tmp_path_factory.mktemp("feeds")
        files = contents if isinstance(contents, dict) else {"recording": contents}
        for name, content in files.items():
            (folder / name).parent.mkdir(exist_ok=True)
            (folder / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return read_recordings([folder / name for name in files], reference, feeds)

    return read_files
