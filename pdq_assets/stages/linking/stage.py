"""Links the payments that are new or affected, and records what changed.

NumPy and SciPy are imported only when there is something to link.
"""

from collections.abc import Sequence

from pdq_assets.history.adopted import adopted_model, model_bytes
from pdq_assets.history.batches import LINKS, record_batch, seen_through
from pdq_assets.history.events import (
    ContractAdopted,
    DecisionUndone,
    LinksBatch,
    ModelTrained,
    NaturesBatch,
    PaymentDecided,
    PaymentsBatch,
)
from pdq_assets.history.journal import digest, happened, latest, record, replay
from pdq_assets.model.methods import is_method_outdated
from pdq_assets.model.view import View, open_view
from pdq_assets.project.folder import Project
from pdq_assets.stages.blocks import Block, InBlocks, Outcome
from pdq_assets.stages.linking.features.frequencies import count_sides, with_frequencies
from pdq_assets.stages.linking.inputs import (
    create_inputs,
    lay_fresh,
    rate_files,
    rate_finder,
    widen_fresh,
)
from pdq_assets.stages.linking.scope import SMALL_LEDGER, rows_in_play
from pdq_resources.environment import number_in
from pdq_resources.sql import count

PURPOSE = "links"
# A new model relinks every row, so it waits until there is this much more, or less, to learn from.
CHANGE_TO_RETRAIN = 0.25
FEWEST_NEW_DECISIONS = 10
DECISIONS_PER_PAYOUT = 0.002

PART_VARIABLE = "PDQ_LINK_PART_ROWS"
PART_ROWS = 30_000
FEWEST_PART_ROWS = 10


def _plan(project: Project) -> list[Block]:
    through = seen_through(project, LINKS)
    rebased = _is_rebased(project, through)
    causes = (PaymentsBatch, NaturesBatch, PaymentDecided, DecisionUndone)
    if not (rebased or happened(project, *causes, after=through)):
        return []
    if not _has_ever_had_payouts(project):
        record(project, LinksBatch(object=None, rows=0, revised_rows=0, through=project.log.head()))
        return []
    with open_view(project, draft=True) as view:
        connection = view.connection
        if through and not lay_fresh(view, through) and not rebased:
            record(project, LinksBatch(object=None, rows=0, revised_rows=0, through=view.seq))
            return []
        create_inputs(view)
        if through:
            widen_fresh(view, through, rates_changed=rebased)
        sides = count_sides(connection, "legs")
        if not all(sides.values()):
            record_batch(project, connection, LINKS, LINKS.no_rows(), through=view.seq)
            return []
        return _link_or_plan(view, sides)


def _has_ever_had_payouts(project: Project) -> bool:
    return any(entry.event.contract.role == "payouts" for entry in replay(project, ContractAdopted))


def _link_or_plan(view: View, sides: dict[str, int]) -> list[Block]:
    """Links at once if the rows are few; otherwise returns blocks for workers."""
    from pdq_assets.columnar.arrays import one_thread
    from pdq_assets.stages.linking.inference.rounds import QUICK, THOROUGH
    from pdq_assets.stages.linking.linker import FEWEST_ROWS_TO_LEARN, find_links, train_linker
    from pdq_assets.stages.linking.parallel import delete_scratch, merge_partitions, plan_blocks
    from pdq_assets.stages.linking.parameters import Parameters
    from pdq_assets.stages.linking.partitioning.partitions import prepare_partitions

    project, connection = view.project, view.connection
    most_rows = number_in(PART_VARIABLE, "rows", default=PART_ROWS, least=FEWEST_PART_ROWS)
    is_large, partitioned = sum(sides.values()) > most_rows, False
    if _is_stale(view, sides):
        if partitioned := is_large and min(sides.values()) >= FEWEST_ROWS_TO_LEARN:
            prepare_partitions(connection, "legs")
        _record_model(view, train_linker(connection, partitioned=partitioned), sides)
    adopted, linked = adopted_model(project, PURPOSE), latest(project, LinksBatch)
    model = Parameters.from_bytes(model_bytes(project, adopted))
    # Also true after a run that died between recording its model and its links.
    afresh = partitioned or not linked or bool(adopted and linked.seq < adopted.seq)
    rows = "legs" if afresh else rows_in_play(connection)
    if count(connection, rows) <= most_rows:
        budget = QUICK if is_large and count(connection, rows) > SMALL_LEDGER else THOROUGH
        with one_thread():
            find_links(
                connection, with_frequencies(connection, rows, population="legs"), model, budget
            )
        _record(view, afresh=afresh)
        return []
    if not partitioned:
        prepare_partitions(connection, rows)
    job = {"through": view.seq, "afresh": afresh}
    blocks = [block | job for block in plan_blocks(project, connection, rows, model, most_rows)]
    if afresh or len(blocks) > 1:
        return blocks
    # Sent away, a lone block would be done no sooner, and the inputs would be made again.
    outcomes = [_work(project, blocks[0])]
    merge_partitions(project.store, connection, outcomes)
    _record(view, afresh=False)
    delete_scratch(project.store, outcomes)
    return []


def _work(project: Project, block: Block) -> Outcome:
    from pdq_assets.stages.linking.parallel import link_block
    from pdq_assets.stages.linking.parameters import Parameters

    if seen_through(project, LINKS) >= block["through"]:  # a retry, after the merge
        return block | {"links": []}
    model = Parameters.from_bytes(model_bytes(project, adopted_model(project, PURPOSE)))
    return link_block(project, block, model)


def _finish(project: Project, outcomes: Sequence[Outcome]) -> None:
    if not outcomes:
        return
    from pdq_assets.stages.linking.parallel import delete_scratch, merge_partitions

    through, job = seen_through(project, LINKS), outcomes[0]
    if through < job["through"]:
        with open_view(project, job["through"], draft=True) as view:
            create_inputs(view)
            if not job["afresh"]:
                lay_fresh(view, through)
                widen_fresh(view, through, rates_changed=_is_rebased(project, through))
            merge_partitions(project.store, view.connection, outcomes)
            _record(view, afresh=job["afresh"])
    delete_scratch(project.store, outcomes)


link_payments = InBlocks(_plan, _work, _finish)


def _record(view: View, *, afresh: bool) -> None:
    from pdq_assets.stages.linking.completion import complete_links

    wanted, scope = complete_links(view.connection, rate_finder(view), afresh=afresh)
    record_batch(view.project, view.connection, LINKS, wanted, through=view.seq, scope=scope)


def _is_rebased(project: Project, through: int) -> bool:
    """Whether links may change though no payment has: by other rates, or after an upgrade."""
    return is_method_outdated(project) or rate_files(project) != rate_files(project, through)


def _is_stale(view: View, sides: dict[str, int]) -> bool:
    from pdq_assets.stages.linking.parameters import is_outdated

    adopted = adopted_model(view.project, PURPOSE)
    if not adopted or is_outdated(model_bytes(view.project, adopted)):
        return True
    trained, labels = adopted.event, count(view.connection, "link_decisions")
    enough_decisions = max(
        FEWEST_NEW_DECISIONS,
        CHANGE_TO_RETRAIN * trained.labels,
        DECISIONS_PER_PAYOUT * sides["payouts"],
    )
    return abs(labels - trained.labels) >= enough_decisions or any(
        abs(now - trained.evaluation.get(role, 0))
        > CHANGE_TO_RETRAIN * trained.evaluation.get(role, 0)
        for role, now in sides.items()
    )


def _record_model(view: View, model: bytes | None, sides: dict[str, int]) -> None:
    project, adopted = view.project, adopted_model(view.project, PURPOSE)
    if not (model or (adopted and adopted.event.object)):
        return
    [(labels, decided)] = view.connection.execute("""
        SELECT count(*), bit_xor(md5_number("order" || payout || linked))::VARCHAR
        FROM link_decisions
    """).fetchall()
    trained = ModelTrained(
        purpose=PURPOSE,
        object=project.store.put_bytes(model, "models") if model else None,
        labels=labels,
        labels_digest=digest(decided),
        evaluation=sides,
    )
    record(project, trained)
