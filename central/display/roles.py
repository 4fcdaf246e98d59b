"""What a login may do."""

from enum import Enum


class Role(Enum):
    """Each may do all that the ones before it may."""

    VIEWER = "viewer"
    CONTROLLER = "controller"
    MAINTAINER = "maintainer"

    def includes(self, other: "Role") -> bool:
        """Whether it may do what `other` may."""
        return list(Role).index(self) >= list(Role).index(other)
