"""Who is asking, and what they may do."""

from dataclasses import dataclass

from pdq_assets.project.sign_in import ROLES, ConsoleRole


@dataclass(frozen=True)
class Visitor:
    name: str  # the actor of the events that they record
    role: ConsoleRole
    signed_in: bool = False

    def may(self, role: ConsoleRole) -> bool:
        return ROLES.index(self.role) >= ROLES.index(role)

    @property
    def sees_sensitive(self) -> bool:
        return self.may("reviewer")
