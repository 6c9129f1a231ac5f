import { readdirSync, readFileSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import { Client, Connection } from '@temporalio/client';
import { killProcess } from '../../lib/system/programs.ts';
import { FILE, type Service, withService } from './service.ts';
import { compared, median, repeat, timed } from './timing.ts';

const [FEW, MANY, DECISIONS] = [200, 2_000, 30];
const IDLE_SECONDS = 20;
const TICKS_PER_SECOND = 100;
const PARTS = { worker: 'main.js\0worker', API: 'main.js\0api', Temporal: 'start-dev' };

function readProcess(pid: string, file: string): string {
  try {
    return readFileSync(`/proc/${pid}/${file}`, 'utf8');
  } catch {
    return '';
  }
}

/** Among this process's own descendants, the innermost with these words in its command. */
function findPart(words: string, parent = String(process.pid)): string | undefined {
  const children = readdirSync('/proc').filter((pid) =>
    readProcess(pid, 'status').includes(`\nPPid:\t${parent}\n`),
  );
  const inner = children.map((child) => findPart(words, child)).find(Boolean);
  return inner ?? children.find((pid) => readProcess(pid, 'cmdline').includes(words));
}

function ticksOf(words: string): number {
  const fields = readProcess(findPart(words) ?? '', 'stat')
    .replace(/.*\) /s, '')
    .split(' ');
  return Number(fields[11]) + Number(fields[12]);
}

function peakMegabytes(): number {
  return Math.round(
    Number(/VmHWM:\s*(\d+)/.exec(readProcess(findPart(PARTS.worker) ?? '', 'status'))?.[1]) / 1024,
  );
}

/** Kills every part at once, and waits until `hula up` has them running again. */
async function crash(service: Service): Promise<void> {
  for (const pid of Object.values(PARTS).map((words) => findPart(words))) if (pid) killProcess(Number(pid));
  do await sleep(2_000);
  while (!(await service.api.status().catch(() => undefined))?.workers);
}

export function measureWaiting(): Promise<object> {
  return withService(async (service) => {
    const { api, repo } = service;
    const waiting: string[] = [];
    let started = 0;

    const fillTo = (size: number) =>
      repeat(size - waiting.length, 12, async () => {
        const { task } = await api.start({ repo, issue: { title: `Issue ${started++}` }, files: [FILE] });
        await api.task(task.id, 120);
        waiting.push(task.id);
      });
    // The oldest, which no worker has in its cache any more.
    const decide = async (): Promise<number> => {
      const times = await repeat(DECISIONS, 1, async () => {
        const id = waiting.shift() ?? '';
        const time = await timed(() => api.send(id, 'approve', { revision: 1 }));
        await api.task(id, 120);
        await api.send(id, 'cancel', {});
        return time;
      });
      return median(times);
    };

    await fillTo(FEW);
    const withFew = await decide();
    await fillTo(MANY + DECISIONS);
    const withMany = await decide();

    await sleep(5_000);
    const before = Object.values(PARTS).map(ticksOf);
    await sleep(IDLE_SECONDS * 1000);
    const idle = Object.entries(PARTS).map(([name, words], index) => {
      const seconds = (ticksOf(words) - (before[index] ?? 0)) / TICKS_PER_SECOND;
      return [
        `idle ${name} (% of a core)`,
        { measured: Number(((100 * seconds) / IDLE_SECONDS).toFixed(1)) },
      ];
    });
    const memory = peakMegabytes();

    await crash(service);
    const connection = await Connection.connect({ address: service.running.temporalAddress });
    const client = new Client({ connection });
    // A query makes a worker replay the whole history.
    const states = await repeat(MANY, 12, (index) =>
      client.workflow.getHandle(waiting[index] ?? '').query<{ status: string }>('state'),
    );
    await connection.close();

    return {
      [`a decision with ${MANY} waiting, against ${FEW} (ms)`]: compared(withMany, withFew, '1.5 or less'),
      "the worker's peak memory (MB)": { measured: memory, aim: 'under 500' },
      ...Object.fromEntries(idle),
      'still waiting after every part was killed': {
        measured: states.filter(({ status }) => status === 'review').length,
        aim: String(MANY),
      },
      'its peak memory after replaying them all (MB)': { measured: peakMegabytes(), aim: 'under 500' },
    };
  });
}
