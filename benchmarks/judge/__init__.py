"""The central node's judge: at its largest, and for a week."""
