// The marking page. Keys act at once, and a mark counts as saved only when Python has replied that it is.
// The only HTML put in here was rendered by pages/prose.py. Names and comments go in as text.

const PHRASE_KEYS = "asdfgqwertzxvbyiopjkl";
const PATIENCE_MS = 5000;
const REFRESH_MS = 2000;

const LAYOUT = `
<header>
  <select data-is="lesson" aria-label="Lesson"></select>
  <b data-is="left" role="status"></b>
  <span data-is="saved"></span>
  <label><input type="checkbox" data-is="blind"> Hide names</label>
  <button data-is="full">Full screen</button>
</header>
<p data-is="problem" role="alert"></p>
<p class="notice" data-is="stale" hidden>Work has been graded or regrouped since this was loaded.
  <button data-is="reload">Reload</button></p>
<p class="notice" data-is="absent"></p>
<main data-is="main" hidden>
  <section class="guide" aria-label="Question, model answer and rubric">
    <div class="model"><div data-is="prompt"></div><div data-is="guide"></div></div>
    <div data-is="rubric"></div>
  </section>
  <section class="work">
    <h3><span data-is="who"></span><small data-is="place"></small></h3>
    <p class="notice" data-is="outdated"></p>
    <div class="notice" data-is="held" hidden>
      <p data-is="why"></p>
      <span data-is="choice"><button data-is="insist">Save mine</button> <button data-is="discard">Discard mine</button></span>
    </div>
    <article data-is="answer" aria-label="Answer"></article>
    <div class="marks">
      <span data-is="buttons"></span>
      <label>Mark <input data-is="mark" inputmode="decimal" size="4"> of <span data-is="most"></span></label>
      <span data-is="last"></span>
    </div>
    <textarea data-is="comment" rows="2" aria-label="Comment" placeholder="Comment, in Markdown (c)"></textarea>
    <div data-is="phrases" aria-label="Comments to use again"></div>
    <nav data-is="tiles" aria-label="All answers"></nav>
  </section>
</main>
<footer>
  <span class="keys"><kbd>digit</kbd> mark <kbd>h</kbd> + digit: a half more <kbd>m</kbd> any mark
  <kbd>c</kbd> comment <kbd>←</kbd><kbd>→</kbd> move <kbd>u</kbd> back
  <kbd>n</kbd> next unmarked</span>
  <span class="no-keys">Click here to mark from the keyboard.</span>
</footer>`;

class Page {
  constructor(kernel, root) {
    Object.assign(this, { kernel, root, answers: [], typing: new Set() });
    root.innerHTML = LAYOUT;
    const part = Object.fromEntries([...root.querySelectorAll("[data-is]")].map((part) => [part.dataset.is, part]));
    this.part = part;
    part.lesson.onchange = () => this.changeLesson(part.lesson.value);
    part.reload.onclick = () => this.open(this.lesson);
    part.blind.onchange = () => this.go(this.at);
    part.insist.onclick = () => this.answer.save(this.answer.held.change);
    part.discard.onclick = () => this.answer.discard();
    part.full.onclick = () => (document.fullscreenElement ? document.exitFullscreen() : root.requestFullscreen());
    for (const box of [part.mark, part.comment]) {
      box.oninput = () => this.startTyping(box);
      box.onblur = () => this.saveTyped();
    }
    // Leaving a box saves it, which may move or redraw a button between the press and the click.
    root.addEventListener("mousedown", (event) => event.target.closest("button") && event.preventDefault());
    root.addEventListener("keydown", (event) => this.onKey(event));
    root.addEventListener("click", (event) => event.target.matches("select, textarea, input[size]") || this.focus());
  }

  get answer() {
    return this.answers[this.at];
  }

  get question() {
    return this.questions[this.answer.question];
  }

  async start() {
    try {
      const { folder, lessons, latest, asked } = await this.kernel.call("overview");
      Object.assign(this, { latest, bookmark: new Bookmark(folder) });
      const { place, unsaved } = this.bookmark;
      const remembered = [unsaved[0]?.lesson, place.latest === latest && place.lesson];
      const [unfinished, last] = remembered.map((lesson) => lessons.includes(lesson) && lesson);
      this.part.lesson.replaceChildren(...lessons.map((name) => new Option(name, name)));
      this.part.blind.checked = Boolean(place.isBlind);
      await this.open(unfinished || asked || last || latest);
    } catch (error) {
      this.complain(error);
    }
  }

  changeLesson(lesson) {
    if (!this.answers.some((answer) => answer.unsaved)) return this.open(lesson);
    this.part.lesson.value = this.lesson;
    this.complain("Not everything here is saved. Press n to go to what is left.");
  }

  async open(lesson) {
    const { part, bookmark } = this;
    this.focus();
    Object.assign(this, { lesson, answers: [], last: null });
    part.lesson.value = lesson;
    part.main.hidden = part.stale.hidden = true;
    part.saved.textContent = part.last.textContent = part.absent.textContent = "";
    part.left.textContent = "Opening…";
    try {
      const { questions, answers, absent } = await this.kernel.call("open", { lesson });
      if (lesson !== this.lesson) return;
      this.questions = questions;
      part.absent.textContent = absent;
      this.answers = answers.map((entry) => new Answer(entry, lesson, this.kernel, (answer) => this.onChange(answer)));
      this.complain(answers.length ? "" : `${lesson} has no written answers.`);
    } catch (error) {
      this.complain(error);
    }
    part.left.textContent = "";
    if (!this.answers.length) return;
    part.main.hidden = false;
    this.answers.forEach((answer, place) => {
      answer.tile = Object.assign(button("", () => this.go(place)), { tabIndex: -1, title: `Answer ${place + 1}` });
      this.drawTile(answer);
    });
    part.tiles.replaceChildren(...this.answers.map((answer) => answer.tile));
    const { place, unsaved } = bookmark;
    this.at = Math.max(0, this.answers.findIndex((answer) => isAt(place, answer)));
    for (const change of unsaved) this.answers.find((answer) => isAt(change, answer))?.resume(change);
    this.go(this.answer.isLeft ? this.at : this.nextLeft());
    this.onChange(this.answer);
  }

  // Also how a kernel that has gone is noticed, before the next key.
  async refresh() {
    const { answers, lesson } = this;
    if (!answers.length || document.hidden || !this.root.isConnected || this.kernel.hasStopped) return;
    this.drawSaved();
    if (this.isRefreshing) return this.kernel.call("ping").catch(() => {});
    this.isRefreshing = true;
    const states = await this.kernel.call("states", { lesson }).catch((error) => this.complain(error));
    this.isRefreshing = false;
    if (!states || answers !== this.answers) return;
    const kept = answers.filter((answer) => answer.key in states);
    for (const answer of kept) answer.learn(states[answer.key], answer === this.answer);
    this.part.stale.hidden = kept.length === answers.length && kept.length === Object.keys(states).length;
  }

  onKey(event) {
    const { key, target } = event;
    if (!this.answer || event.ctrlKey || event.metaKey || event.altKey || event.isComposing) return;
    event.stopPropagation(); // JupyterLab has its own use for most keys.
    if (target === this.part.comment || target === this.part.mark) {
      if (key !== "Escape" && (key !== "Enter" || event.shiftKey)) return;
      event.preventDefault();
      if (target === this.part.mark && key === "Enter") return this.giveTyped();
      this.typing.delete(this.part.mark);
      this.focus();
    } else if (!target.matches("select") && (key.length === 1 || key.startsWith("Arrow"))) {
      if (key === " " && target !== this.root) return;
      event.preventDefault();
      // A key that is held down must not mark answers that nobody has read.
      if (!event.repeat || key.startsWith("Arrow")) this.act(key.toLowerCase());
    }
  }

  act(key) {
    const before = this.lastKey;
    if (/^\d$/.test(key)) this.onDigit(key, before === "h" ? ".5" : "");
    else if (key === "." || key === ",") this.onPoint(/^\d$/.test(before) ? before : "0");
    else if (key === "m") this.typeMark("");
    else if (key === "c") this.part.comment.focus();
    else if (key === "n") this.go(this.nextLeft());
    else if (key === "u") this.go(this.last ?? this.at);
    else if (key === "arrowleft") this.go(Math.max(this.at - 1, 0));
    else if (key === "arrowright") this.go(Math.min(this.at + 1, this.answers.length - 1));
    else if (key === "arrowup" || key === "arrowdown") this.part.answer.scrollBy(0, key === "arrowup" ? -80 : 80);
    else if (PHRASE_KEYS.includes(key)) this.toggle(this.question.phrases[PHRASE_KEYS.indexOf(key)]);
    this.lastKey = key;
  }

  onDigit(digit, half) {
    this.digitAt = this.at;
    if (this.question.most < 10) this.give(Number(digit + half));
    else this.typeMark(digit, half);
  }

  // Someone who types 1.5 has marked an answer 1 by the time of the point. So the point goes back to it.
  onPoint(digit) {
    if (digit === this.lastKey) this.go(this.digitAt);
    this.typeMark(`${digit}.`);
  }

  typeMark(start, end = "") {
    const box = this.part.mark;
    box.focus();
    box.value = start + end;
    box.setSelectionRange(start.length, start.length);
    this.startTyping(box);
  }

  startTyping(box) {
    this.typing.add(box);
    this.drawSaved();
  }

  giveTyped() {
    const typed = this.part.mark.value.trim();
    if (typed) return this.give(readMark(typed));
    this.typing.delete(this.part.mark);
    this.answer.change({ mark: null });
    this.focus();
  }

  // However a box is left, what it holds is saved or is shown as not saved. Only Enter takes a mark back.
  saveTyped() {
    if (!this.answer) return;
    const change = {};
    const [mark, comment] = [this.part.mark.value.trim(), this.part.comment.value.trim()];
    if (this.typing.has(this.part.mark) && mark) change.mark = readMark(mark);
    if (this.typing.has(this.part.comment)) {
      change.comment = comment;
      this.question.phrases = [...new Set([...this.question.phrases, ...paragraphs(comment)])];
    }
    this.typing.clear();
    if (isEmpty(change)) this.onChange(this.answer);
    else this.answer.change(change);
  }

  give(mark) {
    const { answer, question } = this;
    if (!(mark <= question.most) || typeof mark !== "number") {
      return this.complain(`A mark here is a number from 0 to ${question.most}.`);
    }
    if (answer.html === null) return this.complain("This answer is still on its way. Read it first.");
    this.typing.delete(this.part.mark);
    this.focus();
    answer.change({ mark });
    if (answer.hasFailed) return;
    this.last = this.at;
    this.part.last.textContent = `Answer ${this.at + 1} got ${mark}.`;
    this.go(this.nextLeft());
  }

  nextLeft() {
    const later = this.answers.findIndex((answer, place) => place > this.at && answer.isLeft);
    const first = this.answers.findIndex((answer) => answer.isLeft);
    return later >= 0 ? later : first >= 0 ? first : this.at;
  }

  toggle(phrase) {
    if (!phrase) return;
    this.focus();
    const now = paragraphs(this.answer.held?.change.comment ?? this.answer.shown.comment);
    const comment = (now.includes(phrase) ? now.filter((each) => each !== phrase) : [...now, phrase]).join("\n\n");
    this.answer.change({ comment });
  }

  onChange(answer) {
    if (!this.answers.includes(answer)) return;
    const elsewhere = this.bookmark.unsaved.filter(({ lesson }) => lesson !== this.lesson);
    this.bookmark.unsaved = [...elsewhere, ...this.answers.map((each) => each.unsaved).filter(Boolean)];
    this.drawTile(answer);
    if (answer === this.answer) this.drawMark();
    this.drawSaved();
    this.complain("");
  }

  // A failure to save stays in sight until it is settled. It goes by number, since names may be hidden.
  complain(text) {
    const place = this.answers.findIndex((answer) => answer.hasFailed);
    const failure = place < 0 ? "" : `Not saved, for answer ${place + 1}, whose square is red. ${this.answers[place].held.why}`;
    this.part.problem.textContent = this.kernel.hasStopped ? STOPPED : text || failure;
  }

  focus() {
    this.root.focus({ preventScroll: true });
  }

  go(place) {
    this.focus();
    if (!this.answers.length) return;
    this.saveTyped(); // To the answer that it was typed for.
    if (!this.answer.hasFailed) this.answer.held = null;
    this.answer.tile.removeAttribute("aria-current");
    Object.assign(this, { at: place, lastKey: "" });
    const { answer, question, part, lesson, latest } = this;
    this.bookmark.place = { lesson, latest, question: answer.question, students: answer.students, isBlind: part.blind.checked };
    answer.tile.setAttribute("aria-current", "true");
    part.tiles.scrollTop = answer.tile.offsetTop - part.tiles.clientHeight / 2;
    if (this.drawn !== question) this.drawQuestion((this.drawn = question));
    part.who.textContent = part.blind.checked ? "A student" : answer.names.join(", ");
    part.place.textContent = `answer ${place + 1} of ${this.answers.length}`;
    part.answer.innerHTML = answer.html ?? "Loading…";
    part.answer.scrollTop = 0;
    this.drawMark();
    for (const near of [answer, this.answers[this.nextLeft()]]) this.fetch(near);
  }

  async fetch(answer) {
    if (answer.html !== null || answer.isAsked) return;
    answer.isAsked = true;
    const { lesson, question, students, version } = answer;
    try {
      answer.html = await this.kernel.call("html", { lesson, question, student: students[0], version });
      if (answer === this.answer) this.part.answer.innerHTML = answer.html;
    } catch (error) {
      answer.isAsked = false;
      this.complain(error);
    }
  }

  drawMark() {
    const { part, typing } = this;
    const { shown, held, hasFailed, earlier } = this.answer;
    part.outdated.textContent = shown.outdated ? earlier : "";
    if (!typing.has(part.mark)) part.mark.value = shown.mark ?? "";
    if (!typing.has(part.comment)) part.comment.value = shown.comment;
    part.held.hidden = !held;
    part.choice.hidden = !hasFailed;
    const lines = [held?.why, held?.isClash && `It has ${inWords(shown)}.`, hasFailed && `Not saved: ${inWords(held.change)}.`];
    part.why.textContent = lines.filter(Boolean).join("\n");
    this.drawPhrases();
  }

  drawQuestion({ prompt, guide, rubric, most }) {
    this.part.prompt.innerHTML = prompt;
    this.part.guide.innerHTML = guide;
    this.part.rubric.innerHTML = rubric;
    this.part.most.textContent = most;
    const step = most <= 3 ? 0.5 : 1;
    const marks = most < 10 ? Array.from({ length: Math.floor(most / step) + 1 }, (_, n) => n * step) : [0, most];
    this.part.buttons.replaceChildren(...marks.map((mark) => button(mark, (event) => event.detail < 2 && this.give(mark))));
  }

  drawPhrases() {
    const chosen = paragraphs(this.answer.shown.comment);
    const buttons = this.question.phrases.map((phrase, place) => {
      const made = button(phrase, () => this.toggle(phrase));
      made.prepend(Object.assign(document.createElement("kbd"), { textContent: PHRASE_KEYS[place] ?? "·" }));
      made.setAttribute("aria-pressed", chosen.includes(phrase));
      return made;
    });
    this.part.phrases.replaceChildren(...buttons);
  }

  drawTile({ tile, shown, hasFailed, isSaving, isLeft }) {
    tile.textContent = hasFailed ? "!" : shown.outdated ? "?" : (shown.mark ?? "");
    tile.className = hasFailed ? "failed" : isSaving ? "saving" : isLeft ? "left" : "done";
  }

  drawSaved() {
    const count = (test) => this.answers.filter(test).length;
    const [saving, failed] = [count((answer) => answer.isSaving), count((answer) => answer.hasFailed)];
    const isSlow = count((answer) => answer.sentAt && Date.now() - answer.sentAt > PATIENCE_MS) > 0;
    const states = [
      failed && `${failed} not saved.`,
      saving && `Saving ${saving}…`,
      isSlow && "Keep this tab open. If no grader command is running, run the cell again.",
      this.typing.size && "Enter saves what you type.",
    ];
    this.part.saved.textContent = states.filter(Boolean).join(" ") || "All saved.";
    this.part.saved.className = isSlow || failed ? "warning" : "";
    this.part.left.textContent = `${count((answer) => answer.isLeft)} of ${this.answers.length} left`;
  }
}

// What is no number stays text, for Python to refuse.
const readMark = (typed) => (/^(\d+[.,]?\d*|[.,]\d+)$/.test(typed) ? Number(typed.replace(",", ".")) : typed);
const isAt = ({ lesson, question, students }, answer) =>
  lesson === answer.lesson && question === answer.question && answer.students.includes(students[0]);
const paragraphs = (text) => text.split("\n\n").map((each) => each.trim()).filter(Boolean);
const button = (textContent, onclick) => Object.assign(document.createElement("button"), { textContent, onclick });

function inWords({ mark, comment }) {
  const words = [];
  if (mark !== undefined) words.push(mark === null ? "no mark" : `the mark ${mark}`);
  if (comment !== undefined) words.push(comment ? `the comment “${comment}”` : "no comment");
  return words.join(" and ");
}

function render({ model, el }) {
  // The last two classes stop JupyterLab from reading a pair of dollar signs as mathematics.
  const root = Object.assign(document.createElement("div"), { className: "marking tex2jax_ignore mathjax_ignore", tabIndex: 0 });
  root.dataset.lmSuppressShortcuts = "true";
  el.append(root);
  const kernel = new Kernel(model);
  const page = new Page(kernel, root);
  const onReply = (reply) => kernel.onReply(reply);
  const onLeave = (event) => {
    page.saveTyped();
    if (page.answers.some((answer) => answer.unsaved)) event.preventDefault();
  };
  model.on("msg:custom", onReply);
  window.addEventListener("beforeunload", onLeave);
  const timer = setInterval(() => page.refresh(), REFRESH_MS);
  page.start().then(() => root.scrollIntoView({ block: "nearest" }));
  return () => {
    page.saveTyped();
    page.answers = []; // From here on, the bookmark is the next page's.
    clearInterval(timer);
    model.off("msg:custom", onReply);
    window.removeEventListener("beforeunload", onLeave);
  };
}

export default { render };
