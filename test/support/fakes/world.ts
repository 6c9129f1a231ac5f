import { randomUUID } from 'node:crypto';

export const FORGE_TOKEN = 'ghp_secretOfTheFakeForge';
export const PAGE = 2;

export const basic = (user, password = FORGE_TOKEN) => `Basic ${btoa(`${user}:${password}`)}`;
export const iso = (time) => new Date(time).toISOString();

export class Refusal extends Error {
  constructor(
    readonly status,
    message = 'Not Found',
  ) {
    super(message);
  }
}

export function found(thing) {
  if (!thing) throw new Refusal(404);
  return thing;
}

/** What every fake keeps, in no vendor's shape. `writer` may write, `stranger` may not, and `robot` is a bot. */
export class World {
  issues = [];
  pulls = [];
  statuses = [];
  files = [];
  downloads = [];
  publicProjects = [];
  users = ['hula', 'writer', 'stranger', 'robot'];
  writers = ['hula', 'writer', 'robot'];
  lastId = 100;

  idOf(user) {
    return this.users.indexOf(user) + 1;
  }

  addIssue(project, fields = {}) {
    const issue = {
      project,
      number: ++this.lastId,
      title: 'Fix the greeting',
      body: '',
      components: [],
      labellings: [],
      events: [],
      comments: [],
      links: [],
      ...fields,
    };
    this.issues.push(issue);
    return this.touch(issue);
  }

  touch(subject, changes = {}) {
    return Object.assign(subject, { updatedAt: Date.now() }, changes);
  }

  label(issue, label, user = 'writer') {
    issue.labellings.push(this.record(issue, { kind: 'labelled', label, user }));
  }

  unlabel(issue, label, user = 'writer') {
    issue.labellings = issue.labellings.filter((event) => event.label !== label);
    return this.record(issue, { kind: 'unlabelled', label, user });
  }

  /** `more` may have the `commit` that closes it, or another time `at`. */
  close(issue, user = 'writer', more = {}) {
    return this.record(Object.assign(issue, { isClosed: true }), { kind: 'closed', user, ...more });
  }

  reopen(issue, user = 'writer') {
    return this.record(Object.assign(issue, { isClosed: false }), { kind: 'reopened', user });
  }

  record(issue, fields) {
    const event = { id: ++this.lastId, at: Date.now(), ...fields };
    this.touch(issue).events.push(event);
    return event;
  }

  /** Like most services for an admin's token, this lets anyone's comment be edited. `edits` counts the writes. */
  editComment(id, body, more = {}) {
    const isIt = (comment) => comment.id === Number(id);
    const subject = found([...this.issues, ...this.pulls].find(({ comments }) => comments.some(isIt)));
    const comment = this.touch(subject).comments.find(isIt);
    return Object.assign(comment, { body, editedAt: Date.now(), edits: (comment.edits ?? 0) + 1 }, more);
  }

  /** With `hidesSelf`, the token may not ask whose it is. */
  self() {
    if (this.hidesSelf) throw new Refusal(403, 'The token lacks a scope');
    return 'hula';
  }

  comment(subject, body, user = 'writer', place = {}) {
    const comment = { id: ++this.lastId, body, user, at: Date.now(), ...place };
    this.touch(subject).comments.push(comment);
    return comment;
  }

  /** Uploads a file to an issue or a pull request. Its `comment` says which comment it came with, and its `answers` are given first. */
  attach(subject, name, bytes, fields = {}) {
    const uuid = randomUUID();
    const ids = { id: ++this.lastId, uuid, secret: uuid.replaceAll('-', '') };
    const file = {
      ...ids,
      subject: this.touch(subject),
      project: subject.project,
      name,
      bytes: Buffer.from(bytes),
      user: 'writer',
      ...fields,
    };
    this.files.push(file);
    return file;
  }

  /** A comment with files. `write` gets what the service's editor writes for each. */
  commentWith(subject, files, write, user = 'writer', place = {}) {
    const attached = Object.entries(files).map(([name, bytes]) =>
      this.attach(subject, name, bytes, { user }),
    );
    const comment = this.comment(subject, write(...attached.map(this.show)), user, place);
    for (const file of attached) file.comment = comment.id;
    return attached;
  }

  addPull(project, fields) {
    const unknown = fields.reviewers?.find((user) => !this.users.includes(user));
    if (unknown) throw new Refusal(400, `${unknown} is no user`);
    const pull = { project, number: ++this.lastId, state: 'open', reviewers: [], comments: [], ...fields };
    this.pulls.push(pull);
    return pull;
  }

  refuseSecondPull(project, head, status) {
    if (this.pulls.some((pull) => pull.project === project && pull.head === head && pull.state === 'open'))
      throw new Refusal(status, 'One exists already');
  }

  setStatus(commit, name, hasFailed, log = '') {
    this.statuses.push({ id: ++this.lastId, commit, name, hasFailed, log });
  }

  issue(project, number) {
    return found(this.issues.find((issue) => issue.project === project && issue.number === Number(number)));
  }

  pull(project, number) {
    return found(this.pulls.find((pull) => pull.project === project && pull.number === Number(number)));
  }
}

/** A page of a list whose pages are numbered from 1. `announce` returns the pagination headers. */
export function numberedPage(call, items, announce) {
  const page = Number(call.query.page ?? 1);
  Object.assign(call.headers, announce(page * PAGE < items.length ? page + 1 : undefined, items.length));
  return items.slice((page - 1) * PAGE, page * PAGE);
}
