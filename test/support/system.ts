import { randomUUID } from 'node:crypto';
import { setTimeout as sleep } from 'node:timers/promises';
import { Client, Connection } from '@temporalio/client';
import { afterAll, beforeAll, expect, inject } from 'vitest';
import { stringify } from 'yaml';
import { startApi } from '../../api/server.ts';
import { taskSchema } from '../../contracts/task.ts';
import { startScriptedModel } from '../../examples/scripted-model.ts';
import { loadSettings } from '../../lib/config/settings.ts';
import { openStore } from '../../lib/store/store.ts';
import { createLogger } from '../../lib/system/log.ts';
import { installRuntime, startWorker } from '../../worker/worker.ts';
import { cleanEnv, scratchFolder, writeFiles } from './files.ts';
import { ANSWERS, GREETER } from './greeter.ts';
import { sparePort } from './ports.ts';
import { Repo } from './repo.ts';

export const TOKEN = 'token-of-the-tests';

const logger = createLogger('test', 'error');
installRuntime(logger);

/** The real API, worker and store in this process, on the shared Temporal server, with a scripted model. */
class System {
  home = scratchFolder();
  requests = [];
  scripts = new Map();
  readSettings = () => loadSettings(this.env, this.home);

  async open(env) {
    this.model = await startScriptedModel((request) => this.answer(request));
    this.env = cleanEnv(this.home, {
      TEMPORAL_ADDRESS: inject('temporalAddress'),
      HULA_TASK_QUEUE: randomUUID(),
      HULA_PORT: String(await sparePort()),
      HULA_TOKEN: TOKEN,
      HULA_SANDBOX: 'none',
      HULA_SHUTDOWN_GRACE: '1s',
      HULA_MODEL: 'scripted',
      OPENAI_BASE_URL: this.model.url,
      ...env,
    });
    this.configure({});
    this.store = await openStore(this.readSettings());
    this.connection = await Connection.connect({ address: inject('temporalAddress') });
    this.temporal = new Client({ connection: this.connection });
    await Promise.all([this.startApi(), this.startWorker()]);
  }

  async close() {
    await Promise.all([this.api.stop(), this.worker.stop(), this.model.stop(), this.connection.close()]);
    await this.store.close();
  }

  async startApi() {
    this.api = await startApi(this.store, this.readSettings, logger);
  }

  async startWorker() {
    this.worker = await startWorker(this.store, this.readSettings, logger);
  }

  /** Most scripts answer with edit blocks, and have no review. `undefined` gives either key its default. */
  configure(config) {
    writeFiles(this.home, {
      'hula.yml': stringify({ strategy: 'hula', modelReview: { enabled: false }, ...config }),
    });
  }

  /** A script gives, for each step, one answer or a list of which the last is repeated. `{ from }` makes one from the prompt. */
  answer(request) {
    // The prompt for lessons does not hold the issue, so the task's first prompt tells its script.
    const { prompt } =
      (request.step === 'lessons' && this.requests.find(({ taskId }) => taskId === request.taskId)) ||
      request;
    const script = [...this.scripts].find(([marker]) => prompt.includes(marker))?.[1];
    const answers = [script?.[request.step] ?? ANSWERS[request.step]].flat();
    const earlier = this.requests.filter(
      ({ taskId, step }) => taskId === request.taskId && step === request.step,
    );
    this.requests.push(request);
    const answer = answers[Math.min(earlier.length, answers.length - 1)];
    return answer?.from?.(request.prompt) ?? answer;
  }

  async blob(hash) {
    return (await this.request('GET', `/blobs/${hash}`)).body;
  }

  async request(method, path, body, headers = {}) {
    const response = await fetch(`${this.api.url}/api/v1${path}`, {
      method,
      headers: { authorization: `Bearer ${TOKEN}`, ...headers },
      body: typeof body === 'string' ? body : JSON.stringify(body),
    });
    const bytes = Buffer.from(await response.arrayBuffer());
    const isJson = response.headers.get('content-type')?.includes('json');
    return {
      status: response.status,
      headers: response.headers,
      bytes,
      body: isJson ? JSON.parse(bytes) : `${bytes}`,
    };
  }

  /** Gives a function that makes requests as the new user, with the `id` and the `token` that it uses. */
  async addUser(name, role, aliases) {
    await this.request('POST', '/users', { name, role, aliases });
    const { id, token } = (await this.request('POST', '/tokens', { user: name })).body;
    const as = (method, path, body) => this.request(method, path, body, { authorization: `Bearer ${token}` });
    return Object.assign(as, { id, token });
  }

  /** Starts a task. The marker in its description ties the model's requests to its script. */
  async start({ script = {}, repo = Repo.create(GREETER), ...request } = {}) {
    const marker = randomUUID();
    this.scripts.set(marker, script);
    const issue = { title: 'Fix the greeting', description: `greet says Helo. ${marker}`, ...request.issue };
    const { status, body } = await this.request('POST', '/tasks', {
      repo: repo.path ?? repo,
      ...request,
      issue,
    });
    expect(status, body.detail).toBe(201);
    return Object.assign(this.task(body.id), { repo, issue });
  }

  task(id) {
    return new TaskHandle(this, id);
  }
}

class TaskHandle {
  constructor(
    readonly system,
    readonly id,
  ) {
    this.workflow = system.temporal.workflow.getHandle(id);
  }

  async get(path = '') {
    return (await this.system.request('GET', `/tasks/${this.id}${path}`)).body;
  }

  /** The task once it has stopped working. Every task that a test sees is held to the public schema. */
  async atRest() {
    return taskSchema.strict().parse(await this.get('?wait=100'));
  }

  async until(expected) {
    await expect.poll(() => this.get()).toMatchObject(expected);
    return this.get();
  }

  /** The task once nothing runs for it in the background either, such as a poll of its pull request. */
  async idle() {
    for (;;) {
      const { status, pendingActivities, pendingWorkflowTask } = await this.workflow
        .describe()
        .then(({ status, raw }) => ({ ...raw, status }));
      const task = await this.get();
      const isIdle = status.name !== 'RUNNING' || (pendingActivities.length === 0 && !pendingWorkflowTask);
      if (isIdle && task.status !== 'working') return task;
      await sleep(30);
    }
  }

  /** A busy machine may answer 202. Sending the same id again then gives the verdict. */
  async send(name, body = {}) {
    const command = { id: randomUUID(), ...body };
    for (;;) {
      const answer = await this.system.request('POST', `/tasks/${this.id}/${name}`, command);
      if (answer.status !== 202 || name === 'wake') return answer;
    }
  }

  /** Sends a command for the current revision, and gives the task at its next stop. */
  async decide(name, body = {}) {
    const { revision } = await this.atRest();
    const answer = await this.send(name, ['resume', 'cancel'].includes(name) ? body : { revision, ...body });
    expect(answer.status, answer.body.detail).toBe(200);
    return this.atRest();
  }

  async events(type) {
    return (await this.get('/events')).events.filter((event) => !type || event.type === type);
  }

  /** The activities that the agent's newest workflow has scheduled. */
  async agentActivities() {
    const [child] = (await this.workflow.describe()).raw.pendingChildren;
    const { events } = await this.system.temporal.workflow.getHandle(child.workflowId).fetchHistory();
    return events.flatMap((event) => event.activityTaskScheduledEventAttributes?.activityType.name ?? []);
  }

  /** The workflow's history with its payloads decoded, since a search would not find a text in base64. */
  async historyText() {
    return JSON.stringify(await this.workflow.fetchHistory(), (_, value) =>
      value?.data && value.metadata ? Buffer.from(value.data, 'base64').toString() : value,
    );
  }

  async timeline() {
    return (await this.events()).map(({ text }) => text).join('\n');
  }

  requests(step) {
    return this.system.requests.filter(
      (request) => request.taskId === this.id && (!step || request.step === step),
    );
  }

  prompts(step) {
    return this.requests(step).map(({ prompt }) => prompt);
  }

  /** The task once it has stopped working, for work that takes minutes. */
  async atLast() {
    await expect
      .poll(async () => (await this.get()).status, { timeout: 600_000, interval: 500 })
      .not.toBe('working');
    return this.atRest();
  }
}

export function useSystem(env = () => ({})) {
  const system = new System();
  beforeAll(async () => system.open(await env()));
  afterAll(() => system.close());
  return system;
}
