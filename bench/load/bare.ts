import { randomUUID } from 'node:crypto';
import { EventEmitter, on } from 'node:events';
import { Context } from '@temporalio/activity';
import { Client, Connection } from '@temporalio/client';
import { DefaultLogger, NativeConnection, Runtime, Worker } from '@temporalio/worker';
import { builtFile } from '../../lib/system/installation.ts';
import { timed } from './timing.ts';

const TASK_QUEUE = 'bare';
const WAITS_AFTER = [3, 5, 8];

/**
 * Gives `work` two functions. One runs a bare workflow to its end, and gives the time from each signal to the next
 * activity. The other gives the time that two empty activities take in a running workflow.
 */
export async function withBareWorkflow<T>(
  address: string,
  work: (run: () => Promise<number[]>, timeStep: () => Promise<number>) => Promise<T>,
): Promise<T> {
  Runtime.install({ logger: new DefaultLogger('ERROR') });
  const activities = new EventEmitter().setMaxListeners(0);
  const [native, connection] = [
    await NativeConnection.connect({ address }),
    await Connection.connect({ address }),
  ];
  const worker = await Worker.create({
    connection: native,
    taskQueue: TASK_QUEUE,
    workflowsPath: builtFile('bench/load/bare-workflow.js'),
    activities: {
      nothing: async () => void activities.emit(Context.current().info.workflowExecution?.workflowId ?? ''),
    },
  });

  async function run(): Promise<number[]> {
    const workflowId = randomUUID();
    const started = on(activities, workflowId);
    const handle = await new Client({ connection }).workflow.start('bareWorkflow', {
      workflowId,
      taskQueue: TASK_QUEUE,
    });
    const reactions: number[] = [];
    for (let done = 0; done < 10; done++) {
      if (WAITS_AFTER.includes(done))
        reactions.push(await timed(() => Promise.all([handle.signal('go'), started.next()])));
      else await started.next();
    }
    await Promise.all([handle.result(), started.return?.()]);
    return reactions;
  }

  async function timeStep(): Promise<number> {
    const workflowId = randomUUID();
    const times: number[] = [];
    activities.on(workflowId, () => times.push(performance.now()));
    await new Client({ connection }).workflow.execute('bareStep', { workflowId, taskQueue: TASK_QUEUE });
    activities.removeAllListeners(workflowId);
    return Math.max(...times) - Math.min(...times);
  }
  return worker
    .runUntil(() => work(run, timeStep))
    .finally(() => Promise.all([native.close(), connection.close()]));
}
