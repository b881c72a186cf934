from explorer.core.wording import abbreviated


def test_names_keep_their_beginnings_unless_only_their_ends_differ():
    names = ["ascites", "age", "week_01", "week_02"]
    assert abbreviated(names, 5) == ("asci…", "age", "we…01", "we…02")
