"""What the link says of each box."""

from airfield.messages import BoxReport
from firmware_io.link.inbox import Inbox


def box_trouble(inbox: Inbox[BoxReport], camera: str, now: float) -> str:
    """Why a box's zone is unknown, or ""."""
    report = inbox.current(camera, now)
    if report is None:
        return "the box is silent"
    return (report.reason or "the box cannot see") if report.state == "unknown" else ""
