"""Two pseudo-terminals joined like a serial cable."""

import os
import tty
from contextlib import ExitStack, suppress


class NullModem(ExitStack):
    """`ends` are the two device paths. Bytes cross when `pump` is called, unless `is_cut`."""

    def __init__(self) -> None:
        super().__init__()
        self.is_cut = False
        pairs = [os.openpty() for _ in range(2)]
        for master, slave in pairs:
            self.callback(os.close, master)
            self.callback(os.close, slave)
            tty.setraw(slave)
            os.set_blocking(master, False)
        self.ends = [os.ttyname(slave) for _, slave in pairs]
        self._masters = [master for master, _ in pairs]

    def pump(self) -> None:
        """Carry what each end has written to the other. What does not fit is lost."""
        for source, target in (self._masters, self._masters[::-1]):
            with suppress(BlockingIOError):
                written = os.read(source, 65536)
                os.write(target, b"" if self.is_cut else written)
