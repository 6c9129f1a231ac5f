import { setTimeout as sleep } from 'node:timers/promises';
import { expect } from 'vitest';
import { markerOf } from '../../lib/integrations/markers.ts';
import { GREETER, THE_ANSWER } from './greeter.ts';
import { Repo } from './repo.ts';

const CHECKED = { ...GREETER, '.hula.yml': 'checks: [{ name: test, run: grep -q Hello src/greet.js }]' };

/** One task on a cluster, from an issue through a round of review to the merge, with a person who approves all. */
export class Journey {
  approvedTrees = [];

  static async start(cluster, request = {}, files = CHECKED) {
    const { forge } = cluster;
    const project = `team/app-${++forge.lastId}`;
    const remote = forge.host(Repo.create(files), project);
    const issue = forge.addIssue(project, { body: 'greet says Helo.' });
    const { id, detail } = await cluster.request('/tasks', {
      issue: `${forge.url}/${project}/issues/${issue.number}`,
      ...request,
    });
    expect(id, detail).toBeDefined();
    return Object.assign(new Journey(), { cluster, project, remote, issue, id });
  }

  get pulls() {
    return this.cluster.forge.pulls.filter(({ project }) => project === this.project);
  }

  get workflow() {
    return this.cluster.temporal.workflow.getHandle(this.id);
  }

  ask(path = '', body = undefined) {
    return this.cluster.request(`/tasks/${this.id}${path}`, body);
  }

  /** Goes on until the task is done, or until it waits where `stopsAt` says. */
  async travel(stopsAt = () => false) {
    for (;;) {
      const task = await this.ask('?wait=20');
      if (task.status === 'done' || (task.status !== 'working' && (await stopsAt(task)))) return task;
      if (task.blocked?.code === 'question') await this.ask('/resume', { feedback: THE_ANSWER });
      else if (task.status === 'blocked') {
        expect(task.blocked.code, task.blocked.reason).toMatch(/unavailable|step-lost|internal/);
        await this.ask('/resume', {});
      } else if (task.status === 'review')
        await (task.stage === 'pull-request' ? this.review() : this.approve(task));
    }
  }

  async approve({ stage, revision, code }) {
    if (stage === 'code') this.approvedTrees.push(code.tree);
    await this.ask('/approve', { revision });
  }

  async review() {
    const [pull] = this.pulls;
    const said = (words) => pull.comments.some(({ body }) => body.startsWith(words));
    if (!said('Say more')) this.cluster.forge.comment(pull, 'Say more in the README.');
    if (said('Pushed')) pull.state = 'merged';
    if (this.wokenAt !== pull.state) await this.ask('/wake', {});
    this.wokenAt = pull.state;
    await sleep(200);
  }

  /** What must hold whatever was killed on the way. */
  async expectPromisesKept() {
    // Lessons are proposed after the task is done.
    await this.workflow.result();
    const task = await this.ask();
    const { events } = await this.ask('/events');
    const story = events.map(({ text }) => text).join('\n');
    expect(task.outcome, story).toBe('merged');

    expect(this.pulls).toHaveLength(1);
    expect(this.remote.branches()).toEqual([task.branch, 'main']);
    const pushed = this.remote.git('log', '--reverse', '--format=%T', `main..${task.branch}`).split('\n');
    expect(this.approvedTrees).toEqual(expect.arrayContaining(pushed));
    expect(pushed.at(-1)).toBe(this.approvedTrees.at(-1));

    const markers = [...this.issue.comments, ...this.pulls[0].comments].flatMap(
      ({ body }) => markerOf({ text: body }) ?? [],
    );
    expect(markers).toEqual([...new Set(markers)]);
    expect(this.issue.comments.filter(({ body }) => body.startsWith('**HULA task'))).toMatchObject([
      { body: expect.stringContaining('was merged') },
    ]);
    expect(events.map(({ id }) => id)).toEqual(events.map((_, index) => index + 1));

    const calls = await this.cluster.query(
      'select key, reply_blob from model_calls where task_id = $1 order by created_at',
      [this.id],
    );
    const afterReply = calls.filter(({ key }, index) =>
      calls.slice(0, index).some((earlier) => earlier.key === key && earlier.reply_blob),
    );
    expect(afterReply).toEqual([]);
    expect(this.requests().length).toBeLessThanOrEqual(calls.length);
    return events;
  }

  /** With no reset, the story is also the very one of a run in which nothing happened. */
  async expectUndisturbedStory() {
    const events = await this.expectPromisesKept();
    const gate = (stage) => ['revision', `review-requested ${stage}`, `approved ${stage}`];
    const told = events.filter(({ type }) => !/step|note|call|refused|blocked|resumed/.test(type));
    expect(told.map(({ type, data }) => [type, data.stage].filter(Boolean).join(' '))).toEqual(
      [
        'created',
        'base-pinned',
        gate('files'),
        gate('plan'),
        gate('code'),
        'pushed',
        'pull-request-opened',
        'revised code',
        gate('code'),
        'pushed',
        'done',
      ].flat(),
    );
    const replies = await this.cluster.query(
      'select distinct key from model_calls where task_id = $1 and reply_blob is not null',
      [this.id],
    );
    expect(events.filter(({ type }) => type === 'model-call')).toHaveLength(replies.length);
  }

  requests() {
    return this.cluster.requests.filter(({ taskId }) => taskId === this.id);
  }
}
