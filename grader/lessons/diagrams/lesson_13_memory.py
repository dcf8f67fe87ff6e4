from grader.lessons.drawing import Diagram


def window_and_memory() -> Diagram:
    picture = Diagram(
        """The player's prompt holds a memory and a window of the latest notes. When it is full, the oldest notes
        leave. A filter drops the note about a corridor and keeps the note about a dead end. That is folded into
        the memory, where the player still sees it.""",
        height=290,
    )
    picture.region(85, 65, 150, 110, "memory", "program")
    picture.region(335, 65, 330, 110, "window", "program")
    player = picture.model(580, 65, "player")
    compactor, keeper = picture.model(335, 235, "filter"), picture.model(85, 235, "fold")
    prompt = picture.arrow((502, 65), player)
    picture.data(85, 58, "attic", "model", width=100)
    hall = picture.data(228, 75, "hall:\n2 doors", "world", width=92)
    kitchen = picture.data(335, 75, "kitchen:\n1 door", "world", width=92)
    picture.step("The player gets a short memory, and the latest notes.", prompt, player)
    newest = picture.data(442, 75, "porch:\n3 doors", "world", width=92)
    picture.step("Each move adds a note, until the window is over its budget.", newest)
    leave = picture.arrow((335, 122), compactor, "oldest notes")
    dropped = picture.data(545, 235, "hall:\n2 doors", "bad", width=92)
    picture.step(
        "The oldest notes leave. A filter drops those that do not matter.",
        *(leave, compactor, picture.arrow(compactor, dropped, "drop"), dropped),
        hide=[hall, kitchen],
    )
    kept = picture.arrow(compactor, keeper, "kitchen:\na dead end")
    folded, fact = picture.arrow(keeper, (85, 122)), picture.data(85, 94, "kitchen", "model", width=100)
    picture.step("The others are folded into the memory.", kept, keeper, folded, fact)
    picture.step("The note is gone, and the player still knows about the dead end.", fact, prompt, player)
    return picture
