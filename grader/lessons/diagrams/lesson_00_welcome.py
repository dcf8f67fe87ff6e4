from itertools import pairwise

from grader.lessons.drawing import Diagram


def the_whole_agent() -> Diagram:
    picture = Diagram(
        """A traveller asks for a flight. The program gives the request to the model, which emits text that names a
        booking. The program checks that text at the boundary, and only then changes the bookings table.""",
        height=240,
    )
    picture.boundary(435)
    picture.note(420, 220, "only text", "quiet", anchor="end")
    picture.note(450, 220, "real effects", "quiet", anchor="start")
    traveller = picture.person(50, 165, "traveller")
    model = picture.model(240, 45, "model", "text in, text out")
    program = picture.program(240, 165, "program", "you write this", width=130)
    gate = picture.gate(435, 165, "check")
    bookings = picture.world(575, 165, "bookings")
    asks = picture.arrow(traveller, program, "“To Oslo.”")
    prompts = picture.arrow((205, 132), (205, 78))
    picture.step("A person asks, and the program passes their words to the model.", asks, prompts)
    emits = picture.arrow((275, 78), (275, 132))
    call = picture.data(350, 104, 'book("Oslo")', "model")
    picture.step("The model emits text. Nothing has happened yet.", model, emits, call)
    picture.step("The program reads that text, and decides whether to obey it.", picture.arrow(program, gate), gate)
    row = picture.data(575, 104, "Oslo 9:30", "world")
    picture.step("Only the program changes the world.", picture.arrow(gate, bookings), bookings, row)
    return picture


def the_map() -> Diagram:
    picture = Diagram(
        """The course in four parts. Lessons 1 to 8 go from a token to an agent. Lessons 9 to 15 make it one that you
        can trust. Lessons 16 to 19 train the model and give it real tools and a job of your own. Lessons 20 to 23 put
        it to work on documents and code, defend it against planted text, and train it from a reward.""",
        height=383,
    )
    picture.region(320, 52, 620, 84, "Part I. From a token to an agent")
    picture.region(320, 145, 620, 84, "Part II. An agent that you can trust")
    picture.region(320, 238, 620, 84, "Part III. An agent of your own")
    picture.region(320, 331, 620, 84, "Part IV. Agents at work")
    rows = [
        [
            picture.model(85, 62, "1–2  text"),
            picture.program(245, 62, "3–6  shape"),
            picture.gate(410, 62, "7  boundary"),
            picture.program(562, 62, "8  loop"),
        ],
        [
            picture.program(88, 155, "9  streams"),
            picture.gate(250, 155, "10–12  limits"),
            picture.world(410, 155, "13  memory"),
            picture.program(560, 155, "14–15  use"),
        ],
        [
            picture.program(88, 248, "16  converse"),
            picture.model(245, 248, "17  train"),
            picture.world(405, 248, "18  real tools"),
            picture.program(562, 248, "19  yours"),
        ],
        [
            picture.world(88, 341, "20  documents"),
            picture.program(245, 341, "21  code"),
            picture.gate(405, 341, "22  attacks"),
            picture.model(562, 341, "23  reward"),
        ],
    ]
    for row in rows:
        for lesson, following in pairwise(row):
            picture.arrow(lesson, following)
    return picture
