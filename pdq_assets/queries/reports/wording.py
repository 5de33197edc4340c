"""Each event in a few words."""

from pdq_assets.history import events
from pdq_assets.model.deciding.kinds import as_typed


def describe(event: events.Event) -> str:
    said = _describe(event)
    by_a_person = events.Decision, events.DecisionUndone, events.MonthClosed, events.CloseProposed
    reason = event.reason if isinstance(event, by_a_person) else ""
    return f"{said} ({reason})" if reason else said


def _describe(event: events.Event) -> str:
    match event:
        case events.ContractAdopted():
            return f"the contract of {event.source}"
        case events.SettingsSaved():
            return event.file
        case events.RulesAdopted():
            return f"rules: {len(event.rules.rules)}; default: {event.rules.default}"
        case events.FileLanded():
            duplicate = f", a duplicate of {event.duplicate_of}" if event.duplicate_of else ""
            return f"delivery {event.delivery}: {event.source}/{event.name}{duplicate}"
        case events.FileStaged():
            return f"delivery {event.delivery}: {event.rows:,} rows"
        case events.FileParked():
            return f"delivery {event.delivery}: {event.reason}"
        case events.FileSuperseded():
            return f"delivery {event.delivery}, by delivery {event.by}"
        case events.FileWithdrawn():
            return f"withdraw delivery {event.delivery}"
        case events.FileEvent():
            return f"delivery {event.delivery}"
        case events.LandingTried():
            return f"{event.source}: {event.fault or 'the fault has cleared'}"
        case events.QueryRan():
            return f"{event.source}: read as far as {event.reached or 'its end'}"
        case events.SourceEvent():
            return event.source
        case events.FileDeclared():
            replaces = f"replaces delivery {', '.join(map(str, event.replaces))}"
            said = {
                "replaces": replaces,
                "overlaps": "overlaps earlier files",
                "new": "is new data",
            }
            return f"{event.source}/{event.name} {said[event.relation]}"
        case events.FileOptionsGiven():
            return f"{event.source}/{event.name} is read with {event.options}"
        case events.PaymentDecided():
            return f"{event.action} {event.payment} {as_typed(event) or ''}".strip()
        case events.DecisionUndone():
            return f"undo event {event.event}"
        case events.BatchRecorded():
            return f"{event.rows - event.revised_rows:,} new rows, {event.revised_rows:,} revised"
        case events.ModelTrained():
            adopted = "adopted" if event.adopted else "not adopted"
            return f"{event.purpose}, from {event.labels:,} labels, {adopted}"
        case events.MonthClosed():
            proposed = f", as {event.proposed_by} proposed" if event.proposed_by else ""
            return f"{event.month}, as of event {event.through}{proposed}"
        case events.CloseProposed():
            return event.month
        case events.RunFailed():
            return event.text.partition("\n")[0]
        case events.ModelsAdopted():
            return f"models: {', '.join(event.models) or 'none'}"
        case events.WarehouseChanged():
            return f"{event.platform}: {len(event.applied):,} statements; see `pdq audit`"
        case events.ChangesApproved():
            return "; ".join(event.changes)
        case events.Backfilled():
            return f"{', '.join(event.models) or 'every model'}, as of {event.run_date}"
        case events.AlertRaised():
            return event.text
        case events.AlertCleared():
            return event.cause
        case events.AlertsSent():
            return event.refusal or f"to {event.channel}"
        case events.CheckRan():
            return f"{event.check}: {event.result or 'failed to run'}"
    return ""
