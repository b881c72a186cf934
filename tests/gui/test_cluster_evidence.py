def test_the_list_and_the_page_say_how_real_the_clusters_on_show_are(user):
    user.window.opener.open_example("shapes")
    user.settle()
    page, listing = user.window.evaluation.clusters, user.window.inspector.prototypes.model()
    assert page.how_real.text().startswith("The 3 clusters are separated by gaps.")
    assert listing.index(0, 2).data() == "gap"
    user.workspace.change(lambda study: study.choose_level(9))
    user.settle()
    assert "convenient division" in page.how_real.text() and page.evidence.row_count() == 9
    user.click_row(page.evidence, 4)
    assert user.workspace.selection.prototype == 4
