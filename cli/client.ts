import type { z } from 'zod';
import { API_PATH, problemSchema, type ServiceStatus } from '../contracts/api.ts';
import { type Attachment, BINARY_TYPE, type NamedAttachment } from '../contracts/attachments.ts';
import type { CommandInput, CommandName } from '../contracts/commands.ts';
import type { Revision, RevisionHead } from '../contracts/content.ts';
import type { Evaluation, newEvaluationSchema, Prediction } from '../contracts/evaluation.ts';
import type { TaskEvent } from '../contracts/events.ts';
import type { DiffQuery, Thread } from '../contracts/review.ts';
import type { newTaskSchema, Task, TaskPage } from '../contracts/task.ts';
import { TOKEN_EXPIRED } from '../contracts/users.ts';
import { demoHomeOf, readRunningStack } from '../lib/config/running-stack.ts';
import { storedAdminToken } from '../lib/config/secrets.ts';
import { loadSettings, localUrl, type Settings } from '../lib/config/settings.ts';
import { InputError, rootMessageOf } from '../lib/system/errors.ts';
import { command } from './terminal.ts';

/** Whatever holds the port may never answer. */
const STATUS_TIMEOUT_MS = 20_000;

export class ApiUnreachable extends InputError {}

export class ApiClient {
  constructor(
    readonly url: string,
    private readonly token: string | undefined,
  ) {}

  async start(newTask: z.input<typeof newTaskSchema>): Promise<{ task: Task; isNew: boolean }> {
    const response = await this.request('/tasks', newTask);
    return { task: (await response.json()) as Task, isNew: response.status === 201 };
  }

  async send<Name extends CommandName>(
    id: string,
    name: Name,
    body: CommandInput<Name>,
  ): Promise<{ task: Task; isProcessed: boolean }> {
    const response = await this.request(`${taskPath(id)}/${name}`, body);
    return { task: (await response.json()) as Task, isProcessed: response.status === 200 };
  }

  raisePullRequest(id: string): Promise<Task> {
    return this.json(`${taskPath(id)}/pull-request`, {});
  }

  list(filter: Record<string, string | undefined>): Promise<TaskPage> {
    const given = Object.entries(filter).filter((entry): entry is [string, string] => entry[1] !== undefined);
    return this.json(`/tasks?${new URLSearchParams(given)}`);
  }

  task(id: string, waitSeconds = 0): Promise<Task> {
    return this.json(`${taskPath(id)}?wait=${waitSeconds}`);
  }

  async events(id: string, after = 0): Promise<TaskEvent[]> {
    return (await this.json<{ events: TaskEvent[] }>(`${taskPath(id)}/events?after=${after}`)).events;
  }

  async revisions(id: string): Promise<RevisionHead[]> {
    return (await this.json<{ revisions: RevisionHead[] }>(`${taskPath(id)}/revisions`)).revisions;
  }

  revision(id: string, number: number): Promise<Revision> {
    return this.json(`${taskPath(id)}/revisions/${number}`);
  }

  diff(id: string, options: DiffQuery = {}): Promise<Buffer> {
    const query = new URLSearchParams(
      Object.entries(options).map(([name, value]): [string, string] => [name, `${value}`]),
    );
    return this.bytes(`${taskPath(id)}/diff?${query}`);
  }

  async comments(id: string): Promise<Thread[]> {
    return (await this.json<{ comments: Thread[] }>(`${taskPath(id)}/comments`)).comments;
  }

  upload(name: string, bytes: Buffer): Promise<Attachment> {
    return this.json(`/attachments?${new URLSearchParams({ name })}`, bytes);
  }

  async attachments(id: string): Promise<NamedAttachment[]> {
    return (await this.json<{ attachments: NamedAttachment[] }>(`${taskPath(id)}/attachments`)).attachments;
  }

  blob(hash: string): Promise<Buffer> {
    return this.bytes(`/blobs/${hash}`);
  }

  startEvaluation(wanted: z.input<typeof newEvaluationSchema>): Promise<Evaluation> {
    return this.json('/evaluations', wanted);
  }

  cancelEvaluation(id: string): Promise<Evaluation> {
    return this.json(`${evaluationPath(id)}/cancel`, {});
  }

  evaluation(id: string): Promise<Evaluation> {
    return this.json(evaluationPath(id));
  }

  async evaluations(): Promise<Evaluation[]> {
    return (await this.json<{ evaluations: Evaluation[] }>('/evaluations')).evaluations;
  }

  async predictions(id: string): Promise<Prediction[]> {
    return (await this.json<{ predictions: Prediction[] }>(`${evaluationPath(id)}/predictions`)).predictions;
  }

  async status(): Promise<ServiceStatus> {
    const response = await this.request('/status', undefined, 'GET', AbortSignal.timeout(STATUS_TIMEOUT_MS));
    return (await response.json()) as ServiceStatus;
  }

  async json<T>(path: string, body?: object, method?: string): Promise<T> {
    return (await (await this.request(path, body, method)).json()) as T;
  }

  async remove(path: string): Promise<void> {
    await this.request(path, undefined, 'DELETE');
  }

  private async bytes(path: string): Promise<Buffer> {
    return Buffer.from(await (await this.request(path)).arrayBuffer());
  }

  async request(
    path: string,
    body?: object,
    method = body ? 'POST' : 'GET',
    signal?: AbortSignal,
  ): Promise<Response> {
    const response = await fetch(this.url + API_PATH + path, {
      method,
      signal,
      headers: {
        'content-type': Buffer.isBuffer(body) ? BINARY_TYPE : 'application/json',
        ...(this.token && { authorization: `Bearer ${this.token}` }),
      },
      body: Buffer.isBuffer(body) ? new Uint8Array(body) : body && JSON.stringify(body),
    }).catch((error) => {
      const advice = `Start it with \`${command('up')}\`, or set HULA_URL.`;
      throw new ApiUnreachable(`HULA does not answer at ${this.url} (${rootMessageOf(error)}). ${advice}`);
    });
    if (response.ok) return response;

    const { data: problem } = problemSchema.safeParse(await response.json().catch(() => undefined));
    if (!problem)
      throw new ApiUnreachable(
        `${this.url} answered ${response.status}, and not as HULA does. Check HULA_URL.`,
      );
    if (problem.detail.startsWith(TOKEN_EXPIRED)) throw new InputError(`HULA_TOKEN: ${problem.detail}`);
    if (problem.code === 'unauthorized')
      throw new InputError(`HULA_TOKEN: ${this.url} wants a token that it knows.`);
    // The CLI has no flag for a command's id.
    const detail = problem.detail.replace(/Send it again with "id".*/, 'Check before you send it again.');
    throw new InputError(detail, problem.code);
  }
}

function taskPath(id: string): string {
  return `/tasks/${encodeURIComponent(id)}`;
}

function evaluationPath(id: string): string {
  return `/evaluations/${encodeURIComponent(id)}`;
}

/** A client for HULA_URL, or else for the service that runs on this machine. */
export function connect(settings: Settings = loadSettings()): ApiClient {
  const running = readRunningStack(settings.home) ?? readRunningStack(demoHomeOf(settings.home));
  const url = settings.env.HULA_URL ?? running?.url ?? localUrl(settings);

  // The stored token is this machine's. A stray .env must not send it to another.
  const isOurs =
    ['127.0.0.1', 'localhost', '[::1]'].includes(new URL(url).hostname) ||
    [running?.url, running?.publicUrl].includes(url);
  return new ApiClient(url, settings.env.HULA_TOKEN ?? (isOurs ? storedAdminToken(settings) : undefined));
}
