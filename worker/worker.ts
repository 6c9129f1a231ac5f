import {
  DefaultLogger,
  makeTelemetryFilterString,
  NativeConnection,
  Runtime,
  Worker,
  type WorkerInterceptors,
} from '@temporalio/worker';
import {
  connectionActivities,
  evaluationActivities,
  groupActivities,
  recordActivities,
  stepActivities,
} from '../activities/index.ts';
import { toMilliseconds } from '../contracts/fields.ts';
import { queueOf } from '../contracts/step-kinds.ts';
import { backgroundQueueOf, evaluationQueueOf, taskIdOf } from '../contracts/temporal.ts';
import { keepingLastGood, type Settings } from '../lib/config/settings.ts';
import { temporalConnection } from '../lib/config/temporal.ts';
import { removeAgentWorkspaces } from '../lib/environment/agent/shell.ts';
import { pruneCaches } from '../lib/environment/caches.ts';
import { useGitLauncher } from '../lib/git/run.ts';
import type { Store } from '../lib/store/store.ts';
import { InputError, messageOf } from '../lib/system/errors.ts';
import { builtFile } from '../lib/system/installation.ts';
import type { Logger } from '../lib/system/log.ts';
import { ensureSearchAttributes } from './namespace.ts';

const SWEEP_EVERY_MS = 3_600_000;

export interface RunningWorker {
  /** Settles when the worker has stopped, for whatever reason. */
  stopped: Promise<void>;
  stop(): Promise<void>;
}

/** Once a process, before its first worker. */
export function installRuntime(logger: Logger, metricsAddress?: string): void {
  Runtime.install({
    shutdownSignals: [],
    logger: new DefaultLogger('INFO', ({ level, message, meta }) => {
      const taskId = meta?.workflowId && taskIdOf(meta.workflowId, meta.workflowType);
      logger[level.toLowerCase() as Lowercase<typeof level>](
        { taskId, ...meta, taskToken: undefined },
        message,
      );
    }),
    telemetryOptions: {
      logging: { filter: makeTelemetryFilterString({ core: 'WARN' }), forward: {} },
      metrics: metricsAddress ? { prometheus: { bindAddress: metricsAddress } } : undefined,
    },
  });
}

export async function startWorker(
  store: Store,
  readSettings: () => Settings,
  logger: Logger,
  interceptors?: WorkerInterceptors,
): Promise<RunningWorker> {
  useGitLauncher();
  const settings = readSettings();
  const { TEMPORAL_NAMESPACE: namespace, HULA_TASK_QUEUE: taskQueue } = settings.env;
  const options = temporalConnection(settings);
  const connection = await NativeConnection.connect(options).catch((error) => {
    throw new InputError(`TEMPORAL_ADDRESS: ${options.address} cannot be reached: ${messageOf(error)}`);
  });

  const hasSearchAttributes = await ensureSearchAttributes(connection, namespace, logger);
  const dependencies = {
    store,
    readSettings,
    latestSettings: keepingLastGood(readSettings),
    hasSearchAttributes,
    temporalAddress: options.address,
  };
  const sweep = (): Promise<void> => pruneCaches(settings).catch((error) => logger.warn(error));
  await sweep();
  const sweeping = setInterval(sweep, SWEEP_EVERY_MS).unref();

  const shared = {
    connection,
    namespace,
    // An activity hears that it was interrupted only when it sends a heartbeat.
    maxHeartbeatThrottleInterval: '1 second',
    shutdownGraceTime: toMilliseconds(settings.env.HULA_SHUTDOWN_GRACE),
    interceptors,
  } as const;
  const slots = settings.env.HULA_WORKER_SLOTS;
  const steps = stepActivities(dependencies);
  const main = await Worker.create({
    ...shared,
    taskQueue,
    workflowBundle: { codePath: builtFile('workflow-bundle.js') },
    activities: {
      // All kinds, since format 1 scheduled them all here.
      ...steps,
      ...connectionActivities(dependencies),
      ...recordActivities(dependencies),
      ...groupActivities(dependencies),
      ...evaluationActivities(dependencies),
    },
    // Each takes about a quarter of a megabyte. One that has dropped out is replayed.
    maxCachedWorkflows: Math.max(2 * slots, 256),
    maxConcurrentWorkflowTaskExecutions: Math.max(slots, 16),
    maxConcurrentActivityTaskExecutions: Math.max(slots, 16),
    // How long a task is kept for a worker that may have died.
    stickyQueueScheduleToStartTimeout: '1 second',
  });
  const pool = (queue: string, size: number): Promise<Worker> =>
    Worker.create({
      ...shared,
      taskQueue: queue,
      activities: steps,
      maxConcurrentActivityTaskExecutions: size,
    });
  const pools = await Promise.all([
    ...(['repository', 'model', 'commands'] as const).map((kind) => pool(queueOf(taskQueue, kind), slots)),
    pool(evaluationQueueOf(taskQueue), Math.ceil(slots / 2)),
    pool(backgroundQueueOf(taskQueue), Math.ceil(slots / 8)),
  ]);

  const workers = [main, ...pools];
  const shutDown = (): void => {
    for (const worker of workers) if (worker.getState() === 'RUNNING') worker.shutdown();
  };
  const runs = workers.map((worker) => worker.run().finally(shutDown));
  const stopped = Promise.allSettled(runs).then(async () => {
    await removeAgentWorkspaces(settings.home);
    await connection.close();
    await Promise.all(runs);
  });
  return {
    stopped,
    async stop() {
      clearInterval(sweeping);
      shutDown();
      await stopped;
    },
  };
}
