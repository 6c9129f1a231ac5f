import { randomUUID } from 'node:crypto';
import { EventEmitter, once } from 'node:events';
import { createServer } from 'node:http';
import { json } from 'node:stream/consumers';
import { setTimeout as sleep } from 'node:timers/promises';
import type { NewTask } from '../../contracts/task.ts';
import { listen } from '../../lib/system/ports.ts';
import { FILE, makeRepository, NEVER_ANSWERED, type Service, withService } from './service.ts';
import { compared, median, repeat, timed } from './timing.ts';

const [STUCK, ROUNDS] = [200, 15];
const CONFIG = 'limits: { modelCalls: 2 }\nnotifications: [{ urlEnv: HOOK, on: [done] }]\n';

type Times = Record<'a push' | 'a cancel' | 'a notification', number>;

async function start({ api, repo }: Service, request: Partial<NewTask>, description = ''): Promise<string> {
  const issue = { title: randomUUID(), description };
  return (await api.start({ repo, issue, files: [FILE], review: ['code'], ...request })).task.id;
}

/** Times the short steps of tasks at their code gate, once `crowd` has run. */
async function timeShortSteps(
  service: Service,
  hook: EventEmitter,
  crowd: () => Promise<string[]>,
): Promise<Times> {
  const { api } = service;
  const ready = await repeat(2 * ROUNDS, 2, async () => (await api.task(await start(service, {}), 120)).id);
  const stuck = await crowd();

  const rounds = await repeat(ROUNDS, 1, async () => {
    const [approved = '', cancelled = ''] = ready.splice(0, 2);
    const push = await timed(async () => {
      await api.send(approved, 'approve', { revision: 3 });
      if ((await api.task(approved, 120)).outcome !== 'branched')
        throw new Error(`${approved} was not pushed.`);
    });
    await sleep(300);
    const [notification, cancel] = await Promise.all([
      timed(() => once(hook, cancelled)),
      timed(() => api.send(cancelled, 'cancel', {})),
    ]);
    await sleep(300);
    return [push, cancel, notification];
  });
  await repeat(stuck.length, 4, (index) => api.send(stuck[index] ?? '', 'cancel', {}));

  const [push = 0, cancel = 0, notification = 0] = [0, 1, 2].map((column) =>
    median(rounds.map((row) => row[column] ?? 0)),
  );
  return { 'a push': push, 'a cancel': cancel, 'a notification': notification };
}

/** Starts the tasks, and waits until each has had this event. */
async function crowdOf(
  service: Service,
  request: Partial<NewTask>,
  description: string,
  event: RegExp,
): Promise<string[]> {
  return repeat(STUCK, 6, async () => {
    const id = await start(service, request, description);
    while (!(await service.api.events(id)).some(({ text }) => event.test(text))) await sleep(200);
    return id;
  });
}

export async function measureStuck(): Promise<object> {
  const hook = new EventEmitter();
  const server = createServer(async (request, response) => {
    hook.emit(((await json(request)) as { task: { id: string } }).task.id);
    response.end();
  });
  const env = { HOOK: `http://127.0.0.1:${await listen(server, 0, '127.0.0.1')}` };

  const measure = async (service: Service): Promise<object> => {
    const repo = `${service.repo}-slow`;
    await makeRepository(repo, 'setup: [sleep 3600]\n');
    const time = (crowd: () => Promise<string[]>): Promise<Times> => timeShortSteps(service, hook, crowd);

    await time(async () => []);
    const idle = await time(async () => []);
    const crowded = {
      'a slow model': await time(() => crowdOf(service, {}, NEVER_ANSWERED, /^Revision 1 .*approved/)),
      'one slow set-up': await time(() =>
        crowdOf(service, { repo }, '', /^(Setting the repository up|Waiting for the set-up)/),
      ),
    };
    return Object.fromEntries(
      Object.entries(crowded).flatMap(([cause, times]) =>
        (Object.keys(idle) as (keyof Times)[]).map((step) => [
          `${step} with ${STUCK} tasks stuck on ${cause}, against none (ms)`,
          compared(times[step], idle[step], '2 or less'),
        ]),
      ),
    );
  };
  return withService(measure, CONFIG, env).finally(() => server.close());
}
