from grader.lessons.drawing import Diagram


def from_question_to_quotation() -> Diagram:
    picture = Diagram(
        """The program searches the documents for the question's words, and gives the best passage to a model. The model
        marks some words of it. If it is confident enough, the program quotes those words and names their file.
        Otherwise it declines.""",
        height=225,
    )
    question = picture.data(95, 30, "Fee for a bicycle?")
    search = picture.program(95, 105, "search")
    folder = picture.world(95, 187, "documents")
    model = picture.model(320, 105, "reader")
    gate = picture.gate(530, 105, "confident?")
    picture.step(
        "The program searches the documents for the question's words.",
        *(question, picture.arrow(question, search), search, picture.arrow(folder, search), folder),
    )
    passage = picture.arrow(search, model, "a passage")
    picture.step("A model reads only the question and what was found.", passage, model)
    picture.step("It marks some words of the passage.", picture.arrow(model, gate, "a span", tone="model"), gate)
    quoted, declined = (
        picture.data(530, 30, "“55 euros” (baggage.md)", "good"),
        picture.data(530, 187, "I do not know."),
    )
    ways = picture.arrow(gate, quoted, "yes"), picture.arrow(gate, declined, "no")
    picture.step("The program quotes those words and names their file, or it declines.", *ways, quoted, declined)
    return picture


def start_and_end() -> Diagram:
    picture = Diagram(
        """Four tokens with made-up logits: the marker for no answer, the question's word Weight, and the passage's 21
        and kg. The question has the highest start logit, but is masked. The best span starts at 21 with 5 and ends at
        kg with 4, and so scores 9. No answer scores 1 plus 2. The confidence is 9 less 3, which is 6.""",
        height=205,
    )
    picture.region(505, 82, 200, 148, "allowed: the passage")
    picture.note(20, 98, "starts", "model", "start")
    picture.note(20, 132, "ends", "model", "start")
    for x, token, start, end in [
        (150, "no answer", 1, 2),
        (305, "Weight?", 9, 0),
        (460, "21", 5, 0),
        (550, "kg", 0, 4),
    ]:
        picture.data(x, 56, token)
        picture.note(x, 98, str(start), bold=token in ("no answer", "21"))
        picture.note(x, 132, str(end), bold=token in ("no answer", "kg"))
    picture.note(150, 182, "1 + 2 = 3")
    picture.note(305, 182, "masked", "bad")
    picture.note(505, 182, "5 + 4 = 9, so the confidence is 6", "good")
    return picture
