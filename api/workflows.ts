import { randomUUID } from 'node:crypto';
import {
  Client,
  Connection,
  defaultPayloadConverter,
  isGrpcServiceError,
  WorkflowExecutionAlreadyStartedError,
  WorkflowNotFoundError,
} from '@temporalio/client';
import { inlineText } from '../contracts/markdown.ts';
import {
  CONNECTION_WORKFLOW_TYPE,
  EVALUATION_WORKFLOW_TYPE,
  GROUP_WORKFLOW_TYPE,
  WORKFLOW_TYPE,
} from '../contracts/temporal.ts';
import { shorten } from '../contracts/wording.ts';
import type { Settings } from '../lib/config/settings.ts';
import { temporalConnection } from '../lib/config/temporal.ts';
import type { Store } from '../lib/store/store.ts';
import type { TaskRecord } from '../lib/store/tasks.ts';
import { sha256 } from '../lib/system/hash.ts';
import { startInputOf } from '../lib/tasks/dispatch.ts';

const DEADLINE_MS = 5_000;
const GRPC_NOT_FOUND = 5;

/** All that the API asks of Temporal. It connects lazily, so the API answers while Temporal is down. */
export class Workflows {
  private readonly connection: Connection;
  private readonly client: Client;

  constructor(
    private readonly settings: Settings,
    private readonly store: Store,
  ) {
    const channelArgs = { 'grpc.max_reconnect_backoff_ms': 1_000 };
    this.connection = Connection.lazy({ ...temporalConnection(settings), channelArgs });
    this.client = new Client({ connection: this.connection, namespace: settings.env.TEMPORAL_NAMESPACE });
  }

  async start(task: TaskRecord): Promise<void> {
    const input = await startInputOf(this.store, task);
    try {
      await this.withDeadline(() =>
        this.client.workflow.start(WORKFLOW_TYPE, {
          workflowId: task.id,
          workflowIdReusePolicy: 'REJECT_DUPLICATE',
          taskQueue: this.settings.env.HULA_TASK_QUEUE,
          staticSummary: inlineText(shorten(task.progress.title, 80)),
          args: [input],
        }),
      );
    } catch (error) {
      if (!(error instanceof WorkflowExecutionAlreadyStartedError)) throw error;
    }
  }

  async startEvaluation(id: string): Promise<void> {
    await this.withDeadline(() =>
      this.client.workflow.start(EVALUATION_WORKFLOW_TYPE, {
        workflowId: id,
        workflowIdConflictPolicy: 'USE_EXISTING',
        taskQueue: this.settings.env.HULA_TASK_QUEUE,
      }),
    );
  }

  /** False if the workflow is closed. Temporal stores one signal for each id, however often it is sent. */
  async signal(
    taskId: string,
    signalName: string,
    payload: object,
    id: string = randomUUID(),
  ): Promise<boolean> {
    const { namespace, identity } = this.client.options;
    const signalled = this.withDeadline(() =>
      this.client.workflowService.signalWorkflowExecution({
        namespace,
        identity,
        workflowExecution: { workflowId: taskId },
        signalName,
        input: { payloads: [defaultPayloadConverter.toPayload(payload)] },
        requestId: sha256(id),
      }),
    );
    return (await unlessNotFound(signalled)) !== undefined;
  }

  /** Starts the connection's workflow if it is not running. With no hint, it polls. */
  async wakeConnection(name: string, hint: object = {}): Promise<void> {
    const taskQueue = this.settings.env.HULA_TASK_QUEUE;
    await this.withDeadline(() =>
      this.client.workflow.signalWithStart(CONNECTION_WORKFLOW_TYPE, {
        workflowId: `connection.${taskQueue}.${name}`,
        taskQueue,
        staticSummary: `Watches the connection ${name}`,
        args: [name],
        signal: 'wake',
        signalArgs: [hint],
      }),
    );
  }

  /** Starts the group's workflow if it is not running. */
  async signalGroup(id: string, signal = 'wake', payload: object = {}): Promise<void> {
    await this.withDeadline(() =>
      this.client.workflow.signalWithStart(GROUP_WORKFLOW_TYPE, {
        workflowId: id,
        taskQueue: this.settings.env.HULA_TASK_QUEUE,
        signal,
        signalArgs: [payload],
      }),
    );
  }

  async isRunning(taskId: string): Promise<boolean> {
    const description = await unlessNotFound(
      this.withDeadline(() => this.client.workflow.getHandle(taskId).describe()),
    );
    return description?.status.name === 'RUNNING';
  }

  /** Runs that were ended from outside, and so could not record it themselves. */
  async listEndedAbnormally(since: Date): Promise<{ workflowId: string; runId: string }[]> {
    const query = [
      `WorkflowType = '${WORKFLOW_TYPE}'`,
      `TaskQueue = ${JSON.stringify(this.settings.env.HULA_TASK_QUEUE)}`,
      "ExecutionStatus IN ('Terminated', 'TimedOut', 'Failed')",
      `CloseTime > '${since.toISOString()}'`,
    ].join(' AND ');

    return this.withDeadline(async () => {
      const runs = [];
      for await (const { workflowId, runId } of this.client.workflow.list({ query }))
        runs.push({ workflowId, runId });
      return runs;
    });
  }

  async countWorkers(): Promise<number> {
    const { TEMPORAL_NAMESPACE: namespace, HULA_TASK_QUEUE: name } = this.settings.env;
    const queue = await this.withDeadline(() =>
      this.client.workflowService.describeTaskQueue({ namespace, taskQueue: { name } }),
    );
    return queue.pollers.length;
  }

  close(): Promise<void> {
    return this.connection.close();
  }

  private withDeadline<T>(call: () => Promise<T>): Promise<T> {
    return this.client.withDeadline(Date.now() + DEADLINE_MS, call);
  }
}

async function unlessNotFound<T>(call: Promise<T>): Promise<T | undefined> {
  try {
    return await call;
  } catch (error) {
    if (
      error instanceof WorkflowNotFoundError ||
      (isGrpcServiceError(error) && error.code === GRPC_NOT_FOUND)
    )
      return undefined;
    throw error;
  }
}
