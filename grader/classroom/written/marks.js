// What has been given, and what of it the gradebook holds. widget.py puts this before page.js, as one module.

const STOPPED = "The kernel was stopped or restarted. Run the cell above again: marking goes on here, and nothing is lost.";
const CLASH = "Another marker, or another tab, got to this answer first.";

class Kernel {
  constructor(model) {
    this.model = model;
    this.waiting = new Map();
    this.hasStopped = false;
  }

  call(action, args = {}) {
    const id = `${Math.random()}`;
    const reply = new Promise((resolve, reject) => this.waiting.set(id, { resolve, reject }));
    try {
      this.model.send({ id, action, arguments: args });
    } catch {
      this.hasStopped = true;
      for (const id of [...this.waiting.keys()]) this.onReply({ id, error: STOPPED });
    }
    return reply;
  }

  onReply({ id, value, error }) {
    this.waiting.get(id)?.[error ? "reject" : "resolve"](error ?? value);
    this.waiting.delete(id);
  }
}

// A change has a mark, a comment or both. It is `pending` until Python replies, and then `stored` or else `held`.
class Answer {
  constructor(entry, lesson, kernel, onChange) {
    Object.assign(this, entry, { lesson, kernel, onChange, pending: {}, held: null, sentAt: null });
  }

  get shown() {
    return { ...this.stored, ...this.pending, outdated: this.stored.outdated && !("mark" in this.pending) };
  }

  get isSaving() {
    return !isEmpty(this.pending);
  }

  get hasFailed() {
    return !isEmpty(this.held?.change ?? {});
  }

  get isLeft() {
    return this.shown.mark === null || this.shown.outdated || this.hasFailed;
  }

  change(change) {
    const all = { ...this.held?.change, ...change };
    const insists = "mark" in change && change.mark === this.held?.change.mark;
    if (this.held?.isClash && !insists) this.hold(all, this.held.why, true);
    else this.save(all);
  }

  async save(change) {
    Object.assign(this.pending, change);
    this.held = null;
    this.onChange(this);
    if (this.sentAt) return; // One at a time, so that each is compared with what the last one left.
    while (this.isSaving) await this.send({ ...this.pending });
  }

  async send(change) {
    const { lesson, question, students, version, stored: seen } = this;
    this.sentAt = Date.now();
    try {
      const reply = await this.kernel.call("save", { lesson, question, students, version, seen, change });
      this.stored = reply.stored;
      if (!reply.is_saved) this.hold(this.pending, CLASH, true);
      for (const field in change) if (this.pending[field] === change[field]) delete this.pending[field];
    } catch (error) {
      this.hold(this.pending, error, false);
    }
    this.sentAt = null;
    this.onChange(this);
  }

  // A clash waits for the marker to choose. Any other failure is tried again with their next change.
  hold(change, why, isClash) {
    const isNew = ([field, value]) => value !== this.stored[field];
    const left = Object.fromEntries(Object.entries(change).filter(isNew));
    this.held = isClash || !isEmpty(left) ? { change: left, why, isClash } : null;
    this.pending = {};
    this.onChange(this);
  }

  discard() {
    this.held = null;
    this.onChange(this);
  }

  // Someone who is reading this answer may already be reaching for a key. That key must not replace the news.
  learn(stored, isOnScreen) {
    if (this.isSaving || isSame(stored, this.stored)) return;
    this.stored = stored;
    if (isOnScreen || this.hasFailed) this.hold(this.held?.change ?? {}, CLASH, true);
    else this.onChange(this);
  }

  // What the next page needs to finish the job, after a restart or a reload.
  get unsaved() {
    const { lesson, question, students, version, stored, held, pending } = this;
    const change = { ...held?.change, ...pending };
    return isEmpty(change) ? null : { lesson, question, students, version, change, seen: held?.isClash ? null : stored };
  }

  resume({ version, change, seen }) {
    if (version !== this.version) this.hold(change, "This work has changed since you read it.", true);
    else if (seen && isSame(seen, this.stored)) this.save(change);
    else this.hold(change, CLASH, true);
    if (!this.hasFailed) this.discard();
  }
}

// The browser's memory of one class. Unsaved changes are the tab's own, and the place outlasts the tab.
class Bookmark {
  constructor(folder) {
    this.key = `marking ${folder}`;
  }

  get place() {
    return JSON.parse(localStorage.getItem(this.key)) ?? {};
  }

  set place(place) {
    localStorage.setItem(this.key, JSON.stringify(place));
  }

  get unsaved() {
    return JSON.parse(sessionStorage.getItem(this.key)) ?? [];
  }

  set unsaved(changes) {
    sessionStorage.setItem(this.key, JSON.stringify(changes));
  }
}

const isEmpty = (change) => !Object.keys(change).length;
const isSame = (one, other) => ["mark", "outdated", "comment"].every((field) => one[field] === other[field]);
