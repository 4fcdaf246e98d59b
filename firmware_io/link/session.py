"""Opens a Zenoh session with every unsafe default turned off."""

import json
from collections.abc import Sequence
from pathlib import Path

import zenoh

from airfield.errors import EquipmentError, InputError

LARGEST_MESSAGE = 512 * 1024


def _tls(folder: Path, name: str) -> dict[str, object]:
    authority, certificate, key = folder / "ca.pem", folder / f"{name}.pem", folder / f"{name}.key"
    for path in (authority, certificate, key):
        if not path.is_file():
            raise InputError(f"{path}: link.certificates needs this file")
    return {
        "root_ca_certificate": str(authority),
        "enable_mtls": True,
        "listen_certificate": str(certificate),
        "listen_private_key": str(key),
        "connect_certificate": str(certificate),
        "connect_private_key": str(key),
    }


def open_session(
    name: str, listen: Sequence[str], connect: Sequence[str], certificates: Path | None
) -> zenoh.Session:
    """Listen on and keep connecting to `host:port` addresses. Never waits for a peer."""
    protocol = "tls" if certificates else "tcp"
    settings = {
        "mode": "peer",
        "scouting": {"multicast": {"enabled": False}, "gossip": {"enabled": False}, "delay": 0},
        "listen": {"endpoints": [f"{protocol}/{address}" for address in listen]},
        "connect": {
            "endpoints": [f"{protocol}/{address}" for address in connect],
            "retry": {"period_init_ms": 100, "period_max_ms": 500, "period_increase_factor": 2},
        },
        "open": {"return_conditions": {"connect_scouted": False, "declares": False}},
        "transport": {
            "shared_memory": {"enabled": False},
            "link": {
                "protocols": [protocol],
                "tx": {"lease": 2000},
                "rx": {"max_message_size": LARGEST_MESSAGE},
                "tls": _tls(certificates, name) if certificates else {},
            },
        },
    }
    try:
        return zenoh.open(zenoh.Config.from_json5(json.dumps(settings)))
    except zenoh.ZError as error:
        cause = str(error).partition(" at /")[0]
        raise EquipmentError(f"the link cannot start on {', '.join(listen)}: {cause}") from None
