import { join } from 'node:path';
import Sqlite from 'libsql';
import { addCounts, type Counts } from '../../lib/store/tallies.ts';
import { type Service, withService } from './service.ts';
import { compared, median, repeat, timed } from './timing.ts';

const [FEW, MANY] = [10_000, 100_000];
const [REPOSITORIES, MODELS, DAYS, ONE_OPEN_IN] = [20, 2, 365, 50];
const READS = [
  '/tasks',
  '/tasks?turn=mine&order=priority',
  '/tasks?status=working&queued=false&order=priority',
  '/tasks?turn=mine&order=longest-wait',
  '/tasks?status=done&outcome=branched',
  '/tasks?repo=/repo-7',
  '/tasks?repo=/nowhere',
  '/tasks?requester=nobody',
  '/tasks?outcome=expired',
  '/tasks?status=blocked',
  '/tasks?search=greeting',
  '/tasks?search=nowhere',
  '/repositories',
  '/insights',
  '/insights?by=month&repo=/repo-7',
  '/insights?by=week',
];

type Row = Record<string, unknown>;

/** Copies one real task's rows, spread over a year, repositories and models. Running so many would take a day. */
function multiply(file: string, template: string, from: number, to: number): void {
  const database = new Sqlite(file);
  database.exec('PRAGMA busy_timeout = 10000');
  const rowsOf = (table: string, key: string) =>
    database.prepare(`SELECT * FROM ${table} WHERE ${key} = ?`).all([template]) as Row[];
  const [[task], calls, [tally]] = [
    rowsOf('tasks', 'id'),
    rowsOf('model_calls', 'task_id'),
    rowsOf('task_tallies', 'task_id'),
  ];
  const statements = new Map<string, Sqlite.Statement<unknown[]>>();
  const put = (table: string, row: Row): void => {
    const text = `INSERT OR REPLACE INTO ${table} (${Object.keys(row)}) VALUES (${Object.keys(row).map(() => '?')})`;
    if (!statements.has(text)) statements.set(text, database.prepare(text));
    statements.get(text)?.run(Object.values(row));
  };

  const sums = new Map<string, Counts>();
  const counts = JSON.parse(String(tally?.counts));
  database.exec('BEGIN');
  for (let index = 0; index < to; index++) {
    const time = new Date(Date.UTC(2025, 0, 1 + (index % DAYS), 0, 0, index / DAYS)).toISOString();
    const [id, repo, model] = [
      `copy-${index}`,
      `/repo-${index % REPOSITORIES}`,
      `model-${Math.floor(index / 7) % MODELS}`,
    ];
    for (const [span, day] of [
      ['day', time.slice(0, 10)],
      ['month', `${time.slice(0, 8)}01`],
    ]) {
      const key = JSON.stringify({ span, day, repo, model, strategy: tally?.strategy });
      sums.set(key, addCounts(sums.get(key) ?? {}, counts));
    }
    if (index < from) continue;

    const open = index % ONE_OPEN_IN === 0 && { status: 'review', stage: 'plan', outcome: null };
    put('tasks', {
      ...task,
      ...open,
      id,
      repo,
      repo_identity: repo,
      created_at: time,
      waiting_since: time,
      search_text: `${id} fix the greeting ${repo}`,
    });
    for (const call of calls) put('model_calls', { ...call, task_id: id, created_at: time });
  }
  for (const [key, sum] of sums) put('tallies', { ...JSON.parse(key), counts: JSON.stringify(sum) });
  database.exec('COMMIT');
  database.close();
}

async function finishedTask({ api, repo }: Service): Promise<string> {
  const { id } = (await api.start({ repo, issue: { title: 'Fix the greeting' } })).task;
  for (let task = await api.task(id, 120); task.status === 'review'; task = await api.task(id, 120))
    await api.send(id, 'approve', { revision: task.revision });
  await api.json('/insights');
  return id;
}

export function measureReads(): Promise<object> {
  return withService(async (service) => {
    const template = await finishedTask(service);
    const timeAt = async (from: number, to: number): Promise<number[]> => {
      await service.stop();
      multiply(join(service.settings.home, 'hula.db'), template, from, to);
      await service.start();
      return repeat(READS.length, 1, async (read) =>
        median(await repeat(21, 1, () => timed(() => service.api.json(READS[read] ?? '')))),
      );
    };

    const [few, many] = [await timeAt(0, FEW), await timeAt(FEW, MANY)];
    return Object.fromEntries(
      READS.map((path, index) => [`${path} (ms)`, compared(many[index] ?? 0, few[index] ?? 0, '2 or less')]),
    );
  });
}
