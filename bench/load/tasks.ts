import { randomUUID } from 'node:crypto';
import { withBareWorkflow } from './bare.ts';
import { type Service, withService } from './service.ts';
import { compared, median, repeat, timed } from './timing.ts';

const [WARM_UP, ROUNDS] = [10, 20];
const [AT_ONCE, TOGETHER, BATCHES] = [12, 60, 3];

/** Takes a task through its three gates to a branch. Gives the time from each decision to the state that shows it. */
async function runTask({ api, repo }: Service): Promise<number[]> {
  const { id } = (await api.start({ repo, issue: { title: 'Fix the greeting', description: randomUUID() } }))
    .task;
  const reactions: number[] = [];
  let task = await api.task(id, 120);
  while (task.status === 'review') {
    const { revision } = task;
    reactions.push(await timed(() => api.send(id, 'approve', { revision })));
    do task = await api.task(id, 120);
    while (task.status === 'review' && task.revision === revision);
  }
  if (task.outcome !== 'branched' || task.code?.stopReason !== 'passed')
    throw new Error(`The task went wrong: ${JSON.stringify(task)}`);
  return reactions;
}

export function measureTasks(): Promise<object> {
  return withService((service) =>
    withBareWorkflow(service.running.temporalAddress, async (runBare) => {
      const sideOf = (run: () => Promise<number[]>) => ({
        run,
        times: [] as number[],
        reactions: [] as number[],
        perSecond: [] as number[],
      });
      const [ours, bare] = [sideOf(() => runTask(service)), sideOf(runBare)];

      for (const { run } of [ours, bare]) await repeat(WARM_UP, 2, run);
      // In turn, so that both meet the same machine.
      for (let round = 0; round < ROUNDS; round++)
        for (const { run, times, reactions } of [ours, bare])
          times.push(await timed(async () => reactions.push(...(await run()))));
      for (let batch = 0; batch < BATCHES; batch++)
        for (const { run, perSecond } of [ours, bare])
          perSecond.push((1000 * TOGETHER) / (await timed(() => repeat(TOGETHER, AT_ONCE, run))));

      return {
        'a whole task, against a bare workflow (ms)': compared(
          median(ours.times),
          median(bare.times),
          '3 or less',
        ),
        [`tasks a second, ${AT_ONCE} at once`]: compared(
          median(ours.perSecond),
          median(bare.perSecond),
          '0.33 or more',
        ),
        'decision to state, against signal to activity (ms)': compared(
          median(ours.reactions),
          median(bare.reactions),
          '3 or less',
        ),
      };
    }),
  );
}
