"""One class for each kind of decision.

Giving a class an `action` is all it takes for the command line, `pdq decisions import`, the API,
the log and undo to know it, and for the view to hold its decisions under their `topic`.
"""

from dataclasses import dataclass
from typing import TYPE_CHECKING, ClassVar, Literal

from pdq_assets.history.events import Decision, FileWithdrawn, PaymentDecided
from pdq_assets.model.deciding.amending import Correction, read_correction
from pdq_assets.model.deciding.parts import PARTS, read_parts
from pdq_assets.model.deciding.references import Found
from pdq_assets.model.deciding.supplier_names import known_spelling, spelling
from pdq_assets.model.natures import NATURE_NAMES
from pdq_assets.model.suppliers import MERGE, SEPARATE
from pdq_assets.project.masking import DECISION_MASKS, FIELD_OF, MaskingPolicy
from pdq_assets.project.money import plain
from pdq_resources.errors import PdqError
from pdq_resources.warehouses.definition import MASKED_TEXT

KINDS: dict[str, "Kind"] = {}


@dataclass(frozen=True)
class Request:
    action: str
    subject: str  # a payment, or whatever else the kind's first argument names
    value: str = ""
    reason: str = ""
    place: str = ""  # where it was written, for messages


class Kind:
    """A subclass's docstring is its command's help."""

    action: ClassVar[str]
    # Of the decisions with one topic, subject and `matter`, the newest that stands is in force.
    topic: ClassVar[str]
    matter: ClassVar[str] = "NULL"  # SQL over `value`
    # What the subject is called, and the value's words. The last may end in ... to take several.
    arguments: ClassVar[tuple[str, ...]] = ("payment",)
    # Which of the stored `payment` and `value` hold the key of a payment that it touches.
    keys: ClassVar[tuple[str, ...]] = ("payment",)
    # The field that the value, or a name as subject, gives away. Left out, it may be any.
    reveals: ClassVar[str | None] = None
    done: ClassVar[str]  # as in "3 payments excluded"; may hold {value}
    before_value: ClassVar[str] = "as"
    event: ClassVar[type[Decision]] = PaymentDecided

    def __init_subclass__(cls) -> None:
        if "action" in vars(cls):
            KINDS[cls.action] = cls()
            DECISION_MASKS[cls.action] = KINDS[cls.action].masked

    def masked(self, policy: MaskingPolicy, member: str, text: str) -> str:
        """The stored `payment` or `value` as a viewer gets it, and the view's SQL reads it."""
        field = FIELD_OF.get(self.reveals or "")
        hides = field in policy.fields if field else policy.hides_in_payments
        return MASKED_TEXT if hides and member not in self.keys else text

    def references(self, request: Request) -> list[str]:
        """The payments to look up for `decide`."""
        return [request.subject if key == "payment" else request.value for key in self.keys]

    def decide(self, request: Request, found: Found) -> tuple[Decision, str]:
        """The event, and what it is about in words. Raises PdqError if it makes no sense."""
        target = found.one(request.subject)
        target.refuse_unless_open(for_linking=False)
        value = self.value(request, found)
        decision = PaymentDecided(
            action=self.action, payment=target.payment, value=value, reason=request.reason
        )
        return decision, str(target)

    def value(self, request: Request, found: Found) -> str | None:
        """Checks the value, and gives it as it is to be stored."""
        return " ".join(request.value.split()) if len(self.arguments) > 1 else None

    def typed(self, value: str) -> str:
        """A stored value, as a person would type it."""
        return value


class Include(Kind):
    """Count a payment, whatever the rules say. PAYMENT is a key or SOURCE:ID."""

    action, topic, done = "include", "status", "included"

    def value(self, request: Request, found: Found) -> None:
        found.one(request.subject).refuse_unless_countable()


class Exclude(Kind):
    """Leave a payment out, whatever the rules say. PAYMENT is a key or SOURCE:ID."""

    action, topic, done = "exclude", "status", "excluded"


class SetCategory(Kind):
    """Give a payment its category. The model learns from it."""

    action, topic, done = "set-category", "category", "categorised as {value}"
    arguments = ("payment", "category")
    reveals = "category"


class Split(Kind):
    """Divide a payment into parts that add up to it exactly.

    Each PART is CATEGORY=AMOUNT, DIMENSION:VALUE=AMOUNT or CATEGORY,DIMENSION:VALUE=AMOUNT.
    """

    action, topic, done, before_value = "split", "split", "split into {value}", "into"
    arguments = ("payment", "part...")

    def value(self, request: Request, found: Found) -> str:
        dimensions = [dimension.name for dimension in found.books[1].dimensions]
        parts = read_parts(request.value, found.as_counted(request.subject), dimensions)
        return PARTS.dump_json(parts).decode()

    def typed(self, value: str) -> str:
        return " ".join(map(str, PARTS.validate_json(value)))

    def masked(self, policy: MaskingPolicy, member: str, text: str) -> str:
        if member == "payment":
            return text
        parts = PARTS.validate_json(text)
        for part in parts:
            part.amount = None if "amount" in policy.fields else part.amount
            part.category = part.category and _shown(policy, "category", part.category)
            part.dimensions = {n: _shown(policy, n, v) for n, v in part.dimensions.items()}
        return PARTS.dump_json(parts).decode()


class Correct(Kind):
    """Put right a payment's account, date, payee or dimension. The file's value is kept too.

    It shows at once. The next run applies the rules, links and categories to it.
    """

    action, topic, done, before_value = "correct", "correction", "corrected: {value}", "with"
    arguments = ("payment", "field", "value")
    matter = "value ->> 'field'"

    def value(self, request: Request, found: Found) -> str:
        return read_correction(request.value, found.books[1]).model_dump_json()

    def typed(self, value: str) -> str:
        return str(Correction.model_validate_json(value))

    def masked(self, policy: MaskingPolicy, member: str, text: str) -> str:
        if member == "payment":
            return text
        made = Correction.model_validate_json(text)
        if made.field == "paid_on" and made.field in policy.fields:
            made.value = None
        elif made.value:
            made.value = _shown(policy, made.field, made.value)
        return made.model_dump_json()


def _shown(policy: MaskingPolicy, field: str, value: str) -> str:
    """For a payment field, or a dimension in lower case."""
    is_hidden = field in policy.fields or any(
        policy.hides(source, header)
        for source, contract in policy.contracts
        for name, headers in contract.dimensions.items()
        if name.lower() == field
        for header in headers
    )
    return MASKED_TEXT if is_hidden else value


class _OnCategory(Kind):
    keys = ()
    reveals = "category"

    def decide(self, request: Request, found: Found) -> tuple[Decision, str]:
        typed = (" ".join(name.split()) for name in (request.subject, request.value))
        name, value = self.names(found, *typed)
        decision = PaymentDecided(
            action=self.action, payment=name, value=value, reason=request.reason
        )
        return decision, name

    def names(self, found: Found, subject: str, value: str) -> tuple[str, str]:
        raise NotImplementedError


class RenameCategory(_OnCategory):
    """Rename a category for good, or merge it into one that is there.

    It holds for later files, rules, budgets and the model too.
    """

    action, topic, before_value = "rename-category", "category-name", "to"
    arguments = ("old", "new")
    done = "renamed to {value}"

    def names(self, found: Found, subject: str, value: str) -> tuple[str, str]:
        return subject, found.categories.rename(subject, value)


class GroupCategory(_OnCategory):
    """Put a category under another, new or not, which the report rolls it up into.

    Name it as its own PARENT to take it out again.
    """

    action, topic, before_value = "group-category", "category-parent", "under"
    arguments = ("category", "parent")
    done = "put under {value}"

    def names(self, found: Found, subject: str, value: str) -> tuple[str, str]:
        return found.categories.group(subject, value)


class SetNature(Kind):
    """Say what a row is: spending, refund, income, transfer, pending, cancelled or memo.

    A transfer's other leg follows.
    """

    action, topic, done = "set-nature", "nature", "taken as {value}"
    arguments = ("payment", "nature")

    def masked(self, policy: MaskingPolicy, member: str, text: str) -> str:
        return text

    def value(self, request: Request, found: Found) -> str:
        nature, target = request.value.strip().lower(), found.one(request.subject)
        if nature not in NATURE_NAMES:
            raise PdqError(
                f"{request.value!r} is not a nature",
                remedy=f"Use one of {', '.join(NATURE_NAMES)}.",
            )
        is_credit = target.amount is not None and target.amount < 0
        if nature == ("spending" if is_credit else "refund"):
            raise PdqError(
                f"it is money {'in' if is_credit else 'out'}, so it is no {nature}",
                place=str(target),
                remedy=f"To count it, say {'refund' if is_credit else 'spending'}.",
            )
        if nature in ("spending", "refund"):
            target.refuse_unless_countable()
        return nature


class _OnPair(Kind):
    topic, matter, before_value = "link", "value", "and"
    arguments = ("order", "payout")
    keys = ("payment", "value")

    def value(self, request: Request, found: Found) -> str:
        order, payout = map(found.one, self.references(request))
        for payment in (order, payout):
            payment.refuse_unless_open(for_linking=True)
        if (order.role, payout.role) != ("orders", "payouts"):
            raise PdqError(
                f"{request.subject} is among the {order.role} and {request.value} among the"
                f" {payout.role}",
                remedy="Name an order, then a payout.",
            )
        return payout.payment


class Link(_OnPair):
    """Say that a payout settles an order."""

    action, done = "link", "linked"


class Unlink(_OnPair):
    """Say that a payout does not settle an order."""

    action, done = "unlink", "kept apart"


class Offset(Kind):
    """Say that a credit note cancels an order, or that a payout came back, in whole or part."""

    action, topic, done = "offset", "offset", "offset"
    matter, before_value = "value", "against"
    arguments = ("credit", "other")
    keys = ("payment", "value")

    def value(self, request: Request, found: Found) -> str:
        credit, other = map(found.one, self.references(request))
        for payment in (credit, other):
            payment.refuse_unless_open(for_linking=True)
        if credit == other or (credit.role, credit.currency) != (other.role, other.currency):
            raise PdqError(
                "only two orders, or two payouts, in one currency offset each other",
                remedy="`pdq link` ties an order to a payout.",
            )
        return other.payment


class Explain(Kind):
    """Say why a line of the reconciliation is open, such as "bank fee" or "written off".

    It is then closed, unless its open amount changes. Spending stays as it is.
    """

    action, topic, done = "explain", "explanation", "explained as {value}"
    arguments = ("payment", "explanation...")

    def value(self, request: Request, found: Found) -> str:
        target = found.one(request.subject)
        if (amount := found.open_amounts.get(target.payment)) is None:
            raise PdqError(
                "nothing of it is open", place=str(target), remedy="`pdq reconcile` shows what is."
            )
        return " ".join((plain(amount), *request.value.split()))

    def typed(self, value: str) -> str:
        return value.split(" ", 1)[-1]


class _OnSuppliers(Kind):
    topic, matter, reveals = "supplier", "value", "supplier"
    keys = ()

    def decide(self, request: Request, found: Found) -> tuple[Decision, str]:
        name, other = spelling(found.books[0], request.subject), self.value(request, found)
        decision = PaymentDecided(
            action=self.action, payment=name, value=other, reason=request.reason
        )
        return decision, name


class MergeSuppliers(_OnSuppliers):
    """Make two suppliers one, called INTO, in later files too.

    Each is a supplier or any spelling of it. An INTO that no file has renames the supplier.
    """

    action, done, before_value = MERGE, "merged into {value}", "into"
    arguments = ("name", "into")

    def value(self, request: Request, found: Found) -> str:
        return known_spelling(found.books[0], request.value) or " ".join(request.value.split())


class SeparateSuppliers(_OnSuppliers):
    """Say that the spelling NAME is not the supplier OTHER, in later files too."""

    action, done, before_value = SEPARATE, "kept apart from {value}", "from"
    arguments = ("name", "other")

    def value(self, request: Request, found: Found) -> str:
        name, other = (spelling(found.books[0], n) for n in (request.subject, request.value))
        if name == other:
            raise PdqError(f"both are {name}", remedy="Name two spellings.")
        return other


class DismissDuplicate(Kind):
    """Say that two payments are not one paid twice, so that `pdq duplicates` leaves them out."""

    action, topic, done = "dismiss-duplicate", "duplicate", "dismissed as no duplicate"
    matter, before_value = "value", "of"
    arguments = ("payment", "other")
    keys = ("payment", "value")

    def value(self, request: Request, found: Found) -> str:
        one, other = (found.one(name).payment for name in self.references(request))
        if one == other:
            raise PdqError(f"both are {one}", remedy="Name the two that `pdq duplicates` pairs.")
        return other


class Withdraw(Kind):
    """Take a file out of force. FILE is its name, SOURCE/NAME or delivery number."""

    action, event = "withdraw", FileWithdrawn
    arguments = ("file",)
    keys = ()

    def decide(self, request: Request, found: Found) -> tuple[Decision, str]:
        file = found.files.find(request.subject)
        return FileWithdrawn(delivery=file.number, reason=request.reason), file.name


def kind_of(action: str) -> Kind:
    if action not in KINDS:
        raise PdqError(f"{action!r} is not an action", remedy=f"Use one of {', '.join(KINDS)}.")
    return KINDS[action]


def overlaid_kinds() -> dict[str, Kind]:
    """Those that the view lays over the batches, so that they show at once."""
    return {action: kind for action, kind in KINDS.items() if kind.event is PaymentDecided}


def recorded_kind(action: str) -> Kind:
    if action not in KINDS:
        raise PdqError(
            f"The log has a decision of the kind {action!r}: a newer pdq recorded it",
            remedy="Upgrade pdq.",
        )
    return KINDS[action]


def as_typed(decision: PaymentDecided) -> str | None:
    """The decision's value, as a person would type it."""
    kind = KINDS.get(decision.action)
    return kind.typed(decision.value) if kind and decision.value else decision.value


def in_words(decision: PaymentDecided) -> str:
    return recorded_kind(decision.action).done.format(value=as_typed(decision))


if TYPE_CHECKING:
    PaymentAction = str
else:
    PaymentAction = Literal[*overlaid_kinds()]
