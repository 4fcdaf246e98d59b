"""Runs `python -m holdshort`."""

from holdshort.cli import main

raise SystemExit(main())
