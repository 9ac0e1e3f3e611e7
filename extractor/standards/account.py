"""What an export wrote, and what it could not."""

from collections import Counter
from dataclasses import dataclass, field


@dataclass
class Account:
    written: Counter[str] = field(default_factory=Counter)  # by resource type or table
    left_out: Counter[str] = field(default_factory=Counter)  # by what and why
    unmapped: Counter[str] = field(default_factory=Counter)

    def remarks(self) -> list[str]:
        kinds = {"Left out": self.left_out, "Unmapped": self.unmapped}
        return [f"{kind} ({count:,}): {what}." for kind, counts in kinds.items() for what, count in counts.items()]
