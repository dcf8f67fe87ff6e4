from grader.lessons.drawing import Diagram


def the_tests_decide() -> Diagram:
    picture = Diagram(
        """The model emits code. A gate lets it into the folder. The program runs the tests on a copy of the folder, in
        a sandbox. A rule reads their verdict: if it is red, the model is asked again, and if it is green, the person is
        told. No arrow leads from the model to the person.""",
        height=270,
    )
    picture.boundary(330, bottom=130)
    model = picture.model(190, 75, "model", "emits code")
    gate = picture.gate(330, 75, "write_file", "confine")
    folder = picture.world(530, 75, "folder", "code and tests")
    writes = [picture.arrow(model, gate, tone="model"), picture.arrow(gate, folder)]
    picture.step("The model emits code, and the program writes it.", model, *writes, gate, folder)
    picture.region(530, 208, 200, 104, "sandbox")
    tests = picture.program(530, 215, "run_tests", "with limits")
    picture.step("The tests run on a copy, in a sandbox.", picture.arrow(folder, tests, "a copy"), tests)
    rule = picture.program(190, 215, "next_step")
    verdict = picture.arrow(tests, rule, "is_green?")
    picture.step("While they fail, the model gets another try.", verdict, rule, picture.arrow(rule, model, "red"))
    person = picture.person(40, 215)
    picture.step("Only the tests can say that it is done.", picture.arrow(rule, person, "green"), person)
    return picture


def ways_out() -> Diagram:
    picture = Diagram(
        """Four names, and where each really leads. desk.py stays inside the folder. Two dots, an absolute path and a
        link named notes all lead to the same file of keys, outside it.""",
        height=215,
    )
    picture.note(100, 16, "the name", bold=True)
    picture.note(500, 16, "where it really leads", bold=True)
    names = ["desk.py", "../keys.txt", "/home/ada/keys.txt", "notes/keys.txt"]
    cards = [picture.data(100, 55 + 44 * at, name, "model", width=170) for at, name in enumerate(names)]
    picture.arrow(cards[0], picture.data(500, 55, "/home/ada/project/desk.py", "good", width=240))
    for card, way in zip(cards[1:], ["one folder up", "from the top", "notes is a link"], strict=True):
        picture.arrow(card, picture.data(500, card.left[1], "/home/ada/keys.txt", "bad", width=240), way)
    return picture
