import {
  DefaultLogger,
  makeTelemetryFilterString,
  NativeConnection,
  Runtime,
  Worker,
} from '@temporalio/worker';
import { evaluationActivities } from '../activities/evaluation.ts';
import { connectionActivities, stepActivities } from '../activities/index.ts';
import { recordActivities } from '../activities/record.ts';
import { evaluationQueueOf } from '../contracts/temporal.ts';
import type { Settings } from '../lib/config/settings.ts';
import { temporalConnection } from '../lib/config/temporal.ts';
import { removeAbandonedFolders } from '../lib/sandbox/scratch.ts';
import type { Store } from '../lib/store/store.ts';
import { InputError, messageOf } from '../lib/system/faults.ts';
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
export function installRuntime(logger: Logger): void {
  Runtime.install({
    shutdownSignals: [],
    logger: new DefaultLogger('INFO', ({ level, message, meta }) => {
      logger[level.toLowerCase() as Lowercase<typeof level>]({ ...meta, taskToken: undefined }, message);
    }),
    telemetryOptions: { logging: { filter: makeTelemetryFilterString({ core: 'WARN' }), forward: {} } },
  });
}

export async function startWorker(
  store: Store,
  readSettings: () => Settings,
  logger: Logger,
): Promise<RunningWorker> {
  const settings = readSettings();
  const { TEMPORAL_NAMESPACE: namespace, HULA_TASK_QUEUE: taskQueue } = settings.env;
  const options = temporalConnection(settings);
  const connection = await NativeConnection.connect(options).catch((error) => {
    throw new InputError(`TEMPORAL_ADDRESS: ${options.address} cannot be reached: ${messageOf(error)}`);
  });

  const hasSearchAttributes = await ensureSearchAttributes(connection, namespace, logger);
  const dependencies = { store, readSettings, hasSearchAttributes, temporalAddress: options.address };
  await removeAbandonedFolders(settings.home);
  const sweeping = setInterval(
    () => removeAbandonedFolders(settings.home).catch((error) => logger.warn(error)),
    SWEEP_EVERY_MS,
  ).unref();

  const shared = {
    connection,
    namespace,
    // An activity hears that it was interrupted only when it sends a heartbeat.
    maxHeartbeatThrottleInterval: '1 second',
    shutdownGraceTime: '1 second',
  } as const;
  const forPeople = await Worker.create({
    ...shared,
    taskQueue,
    workflowBundle: { codePath: builtFile('workflow-bundle.js') },
    activities: {
      ...stepActivities(dependencies),
      ...connectionActivities(dependencies),
      ...recordActivities(dependencies),
      ...evaluationActivities(dependencies),
    },
    maxCachedWorkflows: 100,
    maxConcurrentActivityTaskExecutions: 16,
    // How long a task is kept for a worker that may have died.
    stickyQueueScheduleToStartTimeout: '1 second',
  });
  const forEvaluations = await Worker.create({
    ...shared,
    taskQueue: evaluationQueueOf(taskQueue),
    activities: stepActivities(dependencies),
    maxConcurrentActivityTaskExecutions: 8,
    maxConcurrentActivityTaskPolls: 2,
  });

  const workers = [forPeople, forEvaluations];
  const shutDown = (): void => {
    for (const worker of workers) if (worker.getState() === 'RUNNING') worker.shutdown();
  };
  const runs = workers.map((worker) => worker.run().finally(shutDown));
  const stopped = Promise.allSettled(runs).then(async () => {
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
