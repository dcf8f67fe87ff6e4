from grader.lessons.drawing import Diagram


def learning_from_a_group() -> Diagram:
    picture = Diagram(
        """One step of learning from reward. Someone says that they are freezing. The model emits four samples, and each
        is played in a house of its own. Only the one that makes it warmer earns a reward. Its advantage is positive and
        the others' are negative, so the step makes it more likely.""",
        height=270,
    )
    rows = {60: "heating cooler", 100: "heating warmer", 140: "nothing", 180: "heating cooler"}
    said, model = picture.data(70, 45, "I'm freezing."), picture.model(70, 120)
    asked = picture.arrow(said, model)
    picture.note(225, 25, "samples", bold=True)
    samples = [picture.data(225, y, reply, "model", width=130) for y, reply in rows.items()]
    drawn = picture.arrow(model, (155, 120))
    picture.step("The model emits a group of samples for one message.", said, asked, model, drawn, *samples)

    house = picture.world(365, 120, "house")
    played, checked = picture.arrow((295, 120), house), picture.arrow(house, (445, 120))
    picture.note(475, 25, "reward", bold=True)
    won = {y: reply == "heating warmer" for y, reply in rows.items()}
    rewards = [picture.data(475, y, str(int(it)), "good" if it else "plain", width=40) for y, it in won.items()]
    picture.step("Each is played in a new house. The end state gives its reward.", played, house, checked, *rewards)

    picture.note(575, 25, "advantage", bold=True)
    advantages = [picture.data(575, y, "+1.73" if it else "-0.58", "good" if it else "plain") for y, it in won.items()]
    picture.step(
        "Each reward is compared with the rest of its group.", picture.arrow((502, 120), (540, 120)), *advantages
    )

    loss = picture.program(365, 238, "loss")
    weighed = picture.arrow((575, 198), loss, via=[(575, 238)])
    moved = picture.arrow(loss, model, "one step", via=[(70, 238)])
    picture.step("A step makes the better samples more likely, and the worse ones less.", weighed, loss, moved, model)
    return picture


def weighted_by_advantage() -> Diagram:
    picture = Diagram(
        """Three replies' probabilities before and after a step. The one with a positive advantage grows, and the two
        with negative advantages shrink.""",
        height=125,
    )
    picture.note(115, 20, "before", bold=True)
    picture.bars(115, 72, {"heating warmer": 0.25, "heating cooler": 0.5, "nothing": 0.25})
    picture.note(320, 20, "advantage", bold=True)
    advantages = picture.data(320, 72, "+1.73\n-0.58\n-0.58")
    picture.arrow((220, 72), advantages)
    picture.arrow(advantages, (415, 72))
    picture.note(525, 20, "after", bold=True)
    picture.bars(525, 72, {"heating warmer": 0.55, "heating cooler": 0.28, "nothing": 0.17}, {"heating warmer": "good"})
    return picture
