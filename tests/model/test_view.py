from pdq_assets.model import natures, splits
from pdq_assets.model.view import open_view


def test_an_overlay_has_the_same_columns_when_there_is_nothing_to_lay_over(desk):
    with open_view(desk.project) as view:
        overlays = {"natures": natures.natures_sql(), "splits": splits.splits_sql(["split"])}
        for name, query in overlays.items():
            empty, full = (view.connection.execute(f"FROM {q}").description for q in (name, query))
            assert empty == full
