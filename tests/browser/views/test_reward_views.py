"""Lesson 23's views. A network of a few thousand random weights stands in for the model."""

from playwright.sync_api import expect

from tests.model.tiny import save_tiny_model


def test_a_group_moves_its_best_reply_and_equal_rewards_move_nothing(show, tmp_path):
    save_tiny_model(tmp_path)
    view = show(f"""
        from course.training import Policy, train_by_reward
        from course.views import group_view, watch_reward
        policy = Policy(demo, "Choose.", ["up", "<b>down</b>", "wait"], base={str(tmp_path)!r})
        def score(message, reply):
            return message == "easy" and reply != policy.choose([message])[0]
        watch_reward(train_by_reward(demo, policy.copy(), ["easy"], score, steps=2), 2)
        group_view(demo, policy, ["easy", "hopeless"], score)
    """)
    expect(view).to_contain_text("step 2 of 2")
    expect(view.get_by_alt_text("The mean reward has gone")).to_be_visible()
    expect(view).to_contain_text("did better than its group")
    expect(view).to_contain_text("<b>down</b>")
    view.get_by_role("combobox").select_option("hopeless")
    expect(view).not_to_contain_text("advantage")
    view.get_by_role("button", name="Sample and step").click()
    expect(view).to_contain_text("All 8 samples earned 0")
    expect(view).to_contain_text("Steps so far: 2")
    view.get_by_role("button", name="Start again").click()
    expect(view).to_contain_text("Steps so far: 0")
