from grader.lessons.drawing import Diagram


def the_method() -> Diagram:
    picture = Diagram(
        """The method. You write tools, and tests that are kept apart. Your conversations and the tools' results make
        examples, which train an adapter. The tests measure the model before and after, and each kind of miss sends you
        back to the conversations. No test ever goes into training.""",
        height=250,
    )
    tools = picture.world(80, 60, "tools")
    written = picture.data(80, 175, "conversations")
    examples = picture.data(240, 115, "examples")
    adapter = picture.model(400, 115, "adapter")
    measure = picture.program(555, 115, "measure")
    tests = picture.data(555, 35, "tests, kept apart", width=150)
    results = picture.arrow(tools, examples, "results", via=[(240, 60)])
    words = picture.arrow(written, examples, via=[(240, 175)])
    trained, tried, judged = (
        picture.arrow(examples, adapter, "train"),
        picture.arrow(adapter, measure),
        picture.arrow(tests, measure),
    )
    mended = picture.arrow(measure, written, "kinds of miss", via=[(555, 228), (80, 228)], dashed=True)
    picture.step("Write the tools, and then the tests. Measure a prompt alone.", tools, tests, judged, measure)
    picture.step("You write the words and the calls. The real tools give the results.", written, words, results)
    picture.step("Train, and measure again on the same tests.", trained, adapter, tried, measure)
    picture.step("Add examples for each kind of miss, but no test's sentence.", mended, written)
    return picture


def swapping() -> Diagram:
    picture = Diagram(
        """One example, twice. As written, the person asks for Dune, the result has shelf F-204, and the agent says so.
        On a later pass the title is Walden and the shelf is S-771 in every line, so only copying gets it right.""",
        height=200,
    )
    for row, label in enumerate(("person", "call", "result", "agent")):
        picture.note(70, 55 + 38 * row, label, anchor="end")
    sides = []
    for x, heading, title, shelf in ((205, "as written", "Dune", "F-204"), (500, "on a later pass", "Walden", "S-771")):
        picture.note(x, 20, heading, bold=True)
        lines = f"Do you have {title}?", f'find(title="{title}")', f'{{"shelf": "{shelf}"}}', f"{title} is on {shelf}."
        sides.append([picture.data(x, 55 + 38 * row, line, width=220) for row, line in enumerate(lines)])
    swap = picture.arrow((322, 112), (383, 112), "swap")
    picture.step("The first pass reads an example as you wrote it.", *sides[0])
    picture.step("Later passes change its values all through, so only copying is right.", swap, *sides[1])
    return picture
